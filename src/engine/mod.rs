//! The catalogue as DataFusion functions.
//!
//! [`plan`] turns each call into one generic aggregate and fuses those that can share a summary.
//! At run time [`decode`] reads Arrow columns, [`feeds`] puts the rows into summaries, and
//! [`accumulator`] keeps a summary for each group. [`operator`] adds spilling for a `Session`.

mod accumulator;
mod decode;
mod feeds;
mod lookup;
pub mod operator;
mod plan;
mod results;
mod scalars;
mod sliding;
mod spec;
mod ungrouped;
mod witness;

use std::fmt::Display;
use std::sync::Arc;

use arrow::error::ArrowError;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::FunctionRegistry;
use datafusion::prelude::SessionContext;

pub use plan::metric;

use crate::summary;

/// Adds every metric to a context of your own, for SQL and for the DataFrame API.
///
/// Options go in a trailing struct, and memory is accounted to the context's pool. Named
/// options, safe file reading and spilling come with a [`Session`](crate::Session).
///
/// ```
/// # #[tokio::main] async fn main() -> datafusion::error::Result<()> {
/// let context = datafusion::prelude::SessionContext::new();
/// evalql::register(&context)?;
/// let sql = "SELECT f1(p, y, {weight: w}) FROM (VALUES (1, 1, 3), (0, 1, 2)) t(p, y, w)";
/// let table = context.sql(sql).await?.to_string().await?;
/// assert!(table.contains("0.75"));
/// # Ok(()) }
/// ```
pub fn register(context: &SessionContext) -> Result<()> {
    plan::aggregates().for_each(|function| context.register_udaf(function));
    scalars::functions().for_each(|function| context.register_udf(function));
    let binder = Arc::new(plan::Binder);
    context
        .state_ref()
        .write()
        .register_function_rewrite(binder)?;
    context.add_analyzer_rule(Arc::new(plan::GroupedByTruth));
    context.add_optimizer_rule(Arc::new(plan::Fuse));
    Ok(())
}

impl From<ArrowError> for summary::Error {
    fn from(error: ArrowError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Names the function at fault.
fn blame(function: impl Display, error: summary::Error) -> DataFusionError {
    let message = format!("{function}: {error}");
    match error {
        summary::Error::TooLarge(_) => DataFusionError::ResourcesExhausted(message),
        _ => DataFusionError::Execution(message),
    }
}
