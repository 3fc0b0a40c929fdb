//! The ways in which a run ends badly, and how each is told.

use std::fmt::Display;
use std::io;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::parquet::errors::ParquetError;

use super::terminal::{self, Ink};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The session's own error, before it is set beside the SQL that caused it.
    Query(crate::Error),
    Failed(String),
    Usage(String),
    Check(String),
    Interrupted,
    /// Whoever read standard output has gone, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// A failure that concerns the file at `path`.
    pub fn of_file(path: &str, cause: impl Display) -> Self {
        Self::Failed(format!("{path}: {cause}"))
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Query(_) | Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::Check(_) => 3,
            Self::Interrupted => 130,
        }
    }

    pub fn print(&self) {
        let (title, message) = match self {
            Self::ClosedPipe => return,
            Self::Interrupted => return terminal::note("interrupted"),
            Self::Query(error) => ("error:", &error.to_string()),
            Self::Failed(message) | Self::Usage(message) => ("error:", message),
            Self::Check(message) => ("check failed:", message),
        };
        terminal::tell(Ink::ERROR, title, message);
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Query(error)
    }
}

impl From<DataFusionError> for Failure {
    fn from(error: DataFusionError) -> Self {
        Self::Query(error.into())
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(error.to_string()),
        }
    }
}
