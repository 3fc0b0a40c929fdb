//! Model-evaluation metrics as SQL aggregates on Apache DataFusion.
//!
//! A [`Session`] is ready to use: it reads files safely, takes named options, and spills to
//! disk rather than run out of memory.
//!
//! ```
//! # #[tokio::main] async fn main() -> evalql::Result<()> {
//! let session = evalql::Session::new()?;
//! session.register_file("preds", "examples/data/preds.csv").await?;
//! let table = session.sql("SELECT class, f1(p, y) FROM preds GROUP BY class").await?;
//! assert_eq!(table.schema.field(1).name(), "f1(p, y)");
//! # Ok(()) }
//! ```
//!
//! To add the metrics to a `SessionContext` of your own, call [`register`], and use them from
//! SQL or through [`metric`].

mod arrays;
mod engine;
mod error;
mod files;
#[doc(hidden)]
pub mod metrics;
mod naming;
mod quoting;
mod session;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod shell;
mod summary;
mod syntax;

pub use engine::{metric, register};
pub use error::{Error, Place, Result};
pub use session::{Session, SessionBuilder, Table};

/// What `evalql-cluster` needs in order to run a plan in other processes.
#[doc(hidden)]
pub mod internals {
    pub use crate::engine::operator::UseMetricsExec;
    pub use crate::error::message;
    pub use crate::files::{KeepNan, TextScan, Unreadable, is_unreadable};
}
