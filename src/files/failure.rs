//! The error for a file that cannot be read.

use std::fmt::{self, Display};
use std::io;

use datafusion::error::DataFusionError;
use itertools::Itertools;

/// A file that cannot be read, at least with what is known of it so far.
#[derive(Debug)]
pub struct Unreadable(pub String);

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}

pub fn unreadable(place: impl Display, cause: impl Display) -> DataFusionError {
    DataFusionError::External(Box::new(Unreadable(format!("{place}: {cause}"))))
}

pub fn is_unreadable(error: &DataFusionError) -> bool {
    matches!(error.find_root(), DataFusionError::External(cause) if cause.is::<Unreadable>())
}

pub fn io_failure(name: &str, error: io::Error) -> DataFusionError {
    match error.kind() {
        io::ErrorKind::NotFound => unreadable(name, "no such file or folder"),
        io::ErrorKind::PermissionDenied => unreadable(name, "permission denied"),
        io::ErrorKind::UnexpectedEof => unreadable(name, "the file is cut short"),
        _ => unreadable(name, error),
    }
}

/// Refuses a file whose columns are not those of the `first`, in whatever order.
pub fn check_same_columns<'a>(
    (first, expected): (&str, impl Iterator<Item = &'a String>),
    (name, found): (&str, impl Iterator<Item = &'a String>),
) -> Result<(), DataFusionError> {
    let (expected, found) = (
        expected.sorted().collect_vec(),
        found.sorted().collect_vec(),
    );
    if expected == found {
        return Ok(());
    }
    let only_in = |file: &str, own: &[&String], other: &[&String]| {
        let mut columns = own
            .iter()
            .filter(|column| other.binary_search(column).is_err());
        let shown = columns.by_ref().take(10).join(", ");
        let more = if columns.next().is_some() {
            ", …"
        } else {
            ""
        };
        (!shown.is_empty()).then(|| format!("only {file} has {shown}{more}"))
    };
    let differences = [
        only_in(first, &expected, &found),
        only_in(name, &found, &expected),
    ];
    let differences = differences.into_iter().flatten().join("; ");
    Err(unreadable(
        name,
        format!("the columns differ from those of {first}: {differences}"),
    ))
}
