//! From a call as the user wrote it to the one aggregate that runs.

mod arguments;
mod bind;
mod bound;
mod fuse;
mod guards;
mod names;
mod written;

use datafusion::error::DataFusionError;
use datafusion::logical_expr::AggregateUDF;

pub use bind::Binder;
pub use bound::Bound;
pub use fuse::Fuse;
pub use guards::GroupedByTruth;
pub use written::{ANY_ARGUMENTS, metric};

use crate::metrics::{Function, functions};
use crate::summary;

pub fn aggregates() -> impl Iterator<Item = AggregateUDF> {
    let written = functions()
        .iter()
        .map(|function| written::Written(function).into());
    written.chain([Bound::Metric, Bound::Count].map(AggregateUDF::from))
}

fn refusal(function: &Function, error: summary::Error) -> DataFusionError {
    DataFusionError::Plan(format!("{}: {error}", function.name()))
}
