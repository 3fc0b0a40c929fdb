//! The files in a plan.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::datasource::{TableProvider, source_as_provider};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan, WindowFunctionDefinition};
use datafusion::physical_plan::ExecutionPlan;

use super::scan::TextScan;
use super::table::FileTable;

pub fn as_file_table(table: Arc<dyn TableProvider>) -> Option<Arc<FileTable>> {
    (table as Arc<dyn std::any::Any + Send + Sync>)
        .downcast()
        .ok()
}

pub fn scanned(scan: &TableScan) -> Option<Arc<FileTable>> {
    as_file_table(source_as_provider(&scan.source).ok()?)
}

/// Each table of files that a plan scans, with the columns that it takes.
pub fn tables(plan: &LogicalPlan) -> Result<Vec<(Arc<FileTable>, Vec<usize>)>> {
    let mut tables = Vec::new();
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node
            && let Some(table) = scanned(scan)
        {
            let all = || (0..table.schema().fields().len()).collect();
            tables.push((table.clone(), scan.projection.clone().unwrap_or_else(all)));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(tables)
}

/// Whether a query merely lists a table of files, or numbers its rows with no `ORDER BY`.
/// Users expect the order of the files then, which threads would lose.
pub fn needs_file_order(plan: &LogicalPlan) -> Result<bool> {
    use LogicalPlan::{Limit, Projection, SubqueryAlias, TableScan, Window};
    let counts_rows = |call: &Expr| {
        call.exists(|part| Ok(matches!(part, Expr::WindowFunction(call) if call.params.order_by.is_empty() && matches!(call.fun, WindowFunctionDefinition::WindowUDF(_)))))
            .unwrap_or(false)
    };
    let does_more = plan.exists(|node| {
        Ok(!matches!(
            node,
            Limit(_) | Projection(_) | SubqueryAlias(_) | TableScan(_)
        ))
    })?;
    let numbers = plan.exists(|node| {
        Ok(matches!(node, Window(window) if window.window_expr.iter().any(counts_rows)))
    })?;
    Ok((numbers || !does_more) && !tables(plan)?.is_empty())
}

fn leaves(plan: &Arc<dyn ExecutionPlan>) -> Vec<&Arc<dyn ExecutionPlan>> {
    match plan.children() {
        children if children.is_empty() => vec![plan],
        children => children.into_iter().flat_map(leaves).collect(),
    }
}

fn source(leaf: &Arc<dyn ExecutionPlan>) -> Option<&dyn DataSource> {
    Some(
        leaf.downcast_ref::<DataSourceExec>()?
            .data_source()
            .as_ref(),
    )
}

/// Whether a running plan could yet meet a cell that does not fit its column's type.
pub fn may_misfit(plan: &Arc<dyn ExecutionPlan>) -> bool {
    let mut scans = leaves(plan)
        .into_iter()
        .filter_map(|leaf| source(leaf)?.downcast_ref::<TextScan>());
    scans.any(|scan| !scan.is_finished())
}

/// How much of its input a running plan has read, from 0 to 1, if that is known.
pub fn share_read(plan: &Arc<dyn ExecutionPlan>) -> Option<f64> {
    let share = |leaf| match source(leaf)?.downcast_ref::<TextScan>() {
        Some(scan) => Some(scan.share_read()),
        None => {
            let rows = *source(leaf)?
                .partition_statistics(None)
                .ok()?
                .num_rows
                .get_value()?;
            Some(leaf.metrics()?.output_rows()? as f64 / rows.max(1) as f64)
        }
    };
    let shares: Vec<f64> = leaves(plan)
        .into_iter()
        .filter_map(share)
        .map(|share: f64| share.min(1.0))
        .collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}
