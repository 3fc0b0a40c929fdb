//! The catalogue of metrics, and the intervals and tests that derive from it.

mod call;
mod catalogue;
mod function;
mod metric;
mod options;
mod output;
pub mod parameters;
mod score_list;
mod twins;

pub use call::Call;
pub use catalogue::{FAMILIES, OTHERS, Other};
pub use function::{Function, Twin, find, functions};
pub use metric::{Direction, Formula, Group, Interval, Metric, Term, Test, Trait};
pub use options::{Constant, Options};
pub use output::{Column, ColumnKind, Output, Shape};
pub use parameters::{Kind, Parameter, Role};
pub use score_list::{Rank, ScoreList};
pub use twins::normal_quantile;
