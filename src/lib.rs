//! Model-evaluation metrics as SQL aggregates on Apache DataFusion.

mod error;
mod files;
mod session;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod shell;
mod syntax;

pub use error::{Error, Place, Result};
pub use session::{Session, SessionBuilder, Table};
