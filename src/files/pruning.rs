//! Parquet's bounds leave out NaN, which SQL puts above every number. Skipping rows by the bounds
//! of a float would therefore drop the NaNs that a filter keeps.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, FileSource, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{conjunction, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

use crate::arrays::unpacked;

/// Leaves a scan only the conditions that hold no float. It must run after the stock rules.
#[derive(Debug)]
pub struct KeepNan;

impl PhysicalOptimizerRule for KeepNan {
    fn name(&self) -> &str {
        "keep_nan"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mend = |plan: Arc<dyn ExecutionPlan>| {
            Ok(mended(&*plan).map_or(Transformed::no(plan), Transformed::yes))
        };
        plan.transform_up(mend).data()
    }
}

fn mended(plan: &dyn ExecutionPlan) -> Option<Arc<dyn ExecutionPlan>> {
    let scan = plan.downcast_ref::<DataSourceExec>()?;
    let (config, source) = scan.downcast_to_file_source::<ParquetSource>()?;
    // With this setting, no filter above the scan applies the conditions again.
    if source.table_parquet_options().global.pushdown_filters {
        return None;
    }
    let (filter, schema) = (source.filter()?, source.table_schema().table_schema());
    let is_bounded = |name: &str| {
        let kind = schema
            .field_with_name(name)
            .map(|field| unpacked(field.data_type()));
        kind.is_ok_and(|kind| !kind.is_floating() && !kind.is_nested())
    };
    let mut conditions = split_conjunction(&filter);
    conditions.retain(|it| {
        collect_columns(it)
            .iter()
            .all(|column| is_bounded(column.name()))
    });
    let source = source.with_predicate(conjunction(conditions.into_iter().cloned()));
    let config = FileScanConfigBuilder::from(config.clone()).with_source(Arc::new(source));
    Some(Arc::new(
        scan.clone().with_data_source(Arc::new(config.build())),
    ))
}
