//! `WHERE`, applied while labels are still in their dictionaries.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take_arrays;
use arrow::datatypes::{DataType, Int32Type, SchemaRef};
use datafusion::datasource::physical_plan::parquet::{ParquetAccessPlan, RowGroupAccessPlanFilter};
use datafusion::datasource::physical_plan::{FileSource, ParquetFileMetrics, ParquetSource};
use datafusion::error::Result;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExpr, split_conjunction};
use datafusion::physical_optimizer::pruning::{PruningPredicate, PruningPredicateBuilder};
use datafusion::physical_plan::filter::FilterExec;
use itertools::Itertools;

use super::row_group::is_same_kind;
use crate::arrays::{passing, positions, strict_cast};
use crate::engine::operator::evaluate::{evaluate, unnamed_batch};

pub struct Filter {
    conditions: Vec<Arc<dyn PhysicalExpr>>,
    declared: SchemaRef,
    /// The columns that go on.
    projection: Vec<usize>,
    /// What a row group's bounds must allow.
    bounds: Option<Arc<PruningPredicate>>,
}

impl Filter {
    pub fn new(exec: &FilterExec, source: &ParquetSource) -> Self {
        let declared = exec.input().schema();
        let all = || (0..declared.fields().len()).collect();
        let bounds = PruningPredicateBuilder::new()
            .with_file_schema(Arc::clone(source.table_schema().table_schema()));
        Self {
            conditions: split_conjunction(exec.predicate())
                .into_iter()
                .cloned()
                .collect(),
            projection: exec.projection().as_deref().map_or_else(all, Vec::from),
            bounds: source.filter().and_then(|filter| bounds.build(filter)),
            declared,
        }
    }

    /// The row groups of a file that may hold rows that pass.
    pub fn row_groups(&self, footer: &ArrowReaderMetadata) -> Vec<usize> {
        let (own, groups) = (footer.schema(), footer.metadata().row_groups());
        let mut wanted = RowGroupAccessPlanFilter::new(ParquetAccessPlan::new_all(groups.len()));
        // The bounds of a column that is cast, as from text to numbers, are no bounds on the result.
        let holds = |bounds: &&Arc<PruningPredicate>| {
            collect_columns(bounds.orig_expr()).iter().all(|column| {
                let fields = [own, bounds.schema()].map(|it| it.field_with_name(column.name()));
                matches!(fields, [Ok(a), Ok(b)] if is_same_kind(a.data_type(), b.data_type()))
            })
        };
        if let Some(bounds) = self.bounds.as_ref().filter(holds) {
            let unseen = ParquetFileMetrics::new(0, "", &Default::default());
            wanted.prune_by_statistics(own, footer.parquet_schema(), groups, bounds, &unseen);
        }
        wanted.row_group_indexes().collect()
    }

    /// The rows that pass, if any do. Each condition sees only those that passed the ones before.
    pub fn apply(&self, mut batch: RecordBatch) -> Result<Option<RecordBatch>> {
        for (index, condition) in self.conditions.iter().enumerate() {
            let wanted = truths(&evaluate(condition, &batch, &self.declared)?)?;
            if index + 1 == self.conditions.len() {
                batch = batch.project(&self.projection)?;
            }
            batch = match wanted.count_set_bits() {
                0 => return Ok(None),
                all if all == batch.num_rows() => batch,
                _ => unnamed_batch(take_arrays(batch.columns(), &positions(&wanted), None)?)?,
            };
        }
        Ok(Some(batch))
    }
}

fn truths(values: &ArrayRef) -> Result<BooleanBuffer> {
    let Some(keyed) = values
        .as_dictionary_opt::<Int32Type>()
        .filter(|it| it.null_count() == 0)
    else {
        return Ok(passing(
            strict_cast(values, &DataType::Boolean)?.as_boolean(),
        ));
    };
    let entries = truths(keyed.values())?.iter().collect_vec();
    let keys = keyed.keys().values();
    Ok(
        match entries.iter().positions(|&passes| passes).exactly_one() {
            Ok(only) => BooleanBuffer::collect_bool(keys.len(), |row| keys[row] == only as i32),
            Err(_) => BooleanBuffer::collect_bool(keys.len(), |row| entries[keys[row] as usize]),
        },
    )
}
