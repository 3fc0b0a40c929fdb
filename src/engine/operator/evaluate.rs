//! Expressions over batches whose columns may be in other layouts than the plan declares.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::Schema;
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use itertools::Itertools;

use crate::arrays::{strict_cast, unpacked};

/// A value for each row, in whichever layout costs least.
pub fn evaluate(
    expr: &Arc<dyn PhysicalExpr>,
    batch: &RecordBatch,
    declared: &Schema,
) -> Result<ArrayRef> {
    if let Some(values) = on_entries(expr, batch, declared) {
        return Ok(values);
    }
    let batch = as_declared([expr], batch, declared)?;
    expr.evaluate(&batch)?.into_array_of_size(batch.num_rows())
}

/// The batch, with the columns that these expressions compute with in their declared types.
pub fn as_declared<'a>(
    exprs: impl IntoIterator<Item = &'a Arc<dyn PhysicalExpr>>,
    batch: &RecordBatch,
    declared: &Schema,
) -> Result<RecordBatch> {
    let computed = exprs.into_iter().filter(|expr| !expr.is::<Column>());
    let used = computed
        .flat_map(collect_columns)
        .map(|column| column.index());
    let differs =
        |&index: &usize| batch.column(index).data_type() != declared.field(index).data_type();
    let used = used.filter(differs).collect_vec();
    if used.is_empty() {
        return Ok(batch.clone());
    }
    let mut columns = batch.columns().to_vec();
    for index in used {
        columns[index] = strict_cast(&columns[index], declared.field(index).data_type())?;
    }
    Ok(unnamed_batch(columns)?)
}

pub fn unnamed_batch(
    columns: impl IntoIterator<Item = ArrayRef>,
) -> arrow::error::Result<RecordBatch> {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|column| ("", column, true)))
}

/// Works out an expression of one dictionary once for each entry. An error may be about an entry
/// that no row uses, so it only means that this way is closed.
fn on_entries(
    expr: &Arc<dyn PhysicalExpr>,
    batch: &RecordBatch,
    declared: &Schema,
) -> Option<ArrayRef> {
    let index = collect_columns(expr)
        .into_iter()
        .exactly_one()
        .ok()?
        .index();
    let column = batch.column(index).as_any_dictionary_opt()?;
    let entries = column.values().len();
    if expr.is::<Column>()
        || is_volatile(expr)
        || column.null_count() > 0
        || 4 * entries > column.len()
    {
        return None;
    }
    let values = strict_cast(column.values(), declared.field(index).data_type()).ok()?;
    let values = expr
        .evaluate(&unnamed_batch(vec![values; batch.num_columns()]).ok()?)
        .ok()?;
    let values = values.into_array_of_size(entries).ok()?;
    let is_flat =
        values.data_type() == unpacked(values.data_type()) && !values.data_type().is_nested();
    is_flat.then(|| column.with_values(values))
}
