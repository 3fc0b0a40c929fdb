//! The error that a [`Session`](crate::Session) returns.

use std::fmt;

use datafusion::error::DataFusionError;

/// The result of a [`Session`](crate::Session) call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed statement. It displays as its cause alone, without the engine's wrapping.
#[derive(Debug)]
pub struct Error(DataFusionError);

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.find_root().message())
    }
}

impl std::error::Error for Error {}
