//! A task's error reaches the client as it would read locally. Ballista passes on only its `Debug`
//! text, inside messages of its own.

use std::fmt;

use arrow::error::ArrowError;
use ballista_core::error::BallistaError;
use datafusion::common::exec_datafusion_err;
use datafusion::error::DataFusionError;
use evalql::internals::{Unreadable, is_unreadable, message};
use serde::{Deserialize, Serialize};

const MARK: &str = "evalql says ";

#[derive(Serialize, Deserialize)]
struct Report {
    message: String,
    /// Whether wider types might cure it.
    is_unreadable: bool,
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{MARK}{}",
            serde_json::to_string(self).map_err(|_| fmt::Error)?
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Report {}

/// An error in the form that [`receive`] can read.
pub fn send(error: DataFusionError) -> DataFusionError {
    report(&error).map_or(error, |report| DataFusionError::External(Box::new(report)))
}

/// Nothing, for the errors that Ballista must see as they are in order to run the task again.
fn report(error: &DataFusionError) -> Option<Report> {
    match error.find_root() {
        DataFusionError::IoError(_) => None,
        DataFusionError::External(own) if own.is::<BallistaError>() => match own.downcast_ref()? {
            BallistaError::DataFusionError(cause) => report(cause),
            BallistaError::ArrowError(cause) => report(&match **cause {
                ArrowError::DivideByZero => ArrowError::DivideByZero.into(),
                _ => DataFusionError::Execution(cause.to_string()),
            }),
            _ => None,
        },
        root => Some(Report {
            message: message(root),
            is_unreadable: is_unreadable(root),
        }),
    }
}

/// The error behind the scheduler's message about a failed job.
pub fn receive(message: &str) -> DataFusionError {
    let report = message.split_once(MARK).and_then(|(_, json)| {
        Report::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()
    });
    match report {
        Some(report) if report.is_unreadable => {
            DataFusionError::External(Box::new(Unreadable(report.message)))
        }
        Some(report) => DataFusionError::Execution(report.message),
        None => exec_datafusion_err!("the cluster failed: {}", message.trim()),
    }
}
