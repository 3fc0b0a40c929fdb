//! DataFusion believes that the keys of a `GROUP BY` still tell rows apart after `unnest`. It
//! then drops the other keys of an `ORDER BY` or a `GROUP BY`, and a `DISTINCT` altogether.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::datatypes::DataType;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::{
    ColumnarValue, LogicalPlan, Projection, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};
use datafusion::prelude::Expr;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::TableFactor;

use crate::syntax::ONE_ARGUMENT;

/// Plans a statement with no such belief.
pub async fn plan(statement: Statement, mut state: SessionState) -> Result<LogicalPlan> {
    state.register_relation_planner(Arc::new(EachRelation::default()))?;
    hide_keys(state.statement_to_plan(statement).await?)
}

fn hide_keys(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut is_changed = false;
    let plan = plan.transform_up_with_subqueries(|mut node| {
        if let LogicalPlan::Unnest(unnest) = &mut node
            && !unnest.input.schema().functional_dependencies().is_empty()
        {
            unnest.input = Arc::new(without_keys(unnest.input.clone())?);
            is_changed = true;
        }
        Ok(match is_changed {
            true => Transformed::yes(node.recompute_schema()?),
            false => Transformed::no(node),
        })
    })?;
    Ok(plan.data)
}

fn without_keys(input: Arc<LogicalPlan>) -> Result<LogicalPlan> {
    let keys = input.schema().functional_dependencies();
    let is_key = |index| keys.iter().any(|key| key.source_indices.contains(&index));
    let columns = input.schema().columns().into_iter().enumerate();
    let columns = columns.map(|(index, column)| match is_key(index) {
        true => ScalarUDF::from(Repeated)
            .call(vec![Expr::Column(column.clone())])
            .alias_qualified(column.relation, column.name),
        false => Expr::Column(column),
    });
    Projection::try_new(columns.collect(), input).map(LogicalPlan::Projection)
}

/// The planner acts on the belief as it goes, so each table in `FROM` is mended before its use.
#[derive(Debug, Default)]
struct EachRelation {
    /// Handing a table back to the planner brings it here once more.
    is_handed_back: AtomicBool,
}

impl RelationPlanner for EachRelation {
    fn plan_relation(
        &self,
        relation: TableFactor,
        planner: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        if self.is_handed_back.fetch_not(Ordering::Relaxed) {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        }
        let planned = PlannedRelation::new(hide_keys(planner.plan(relation)?)?, None);
        Ok(RelationPlanning::Planned(Box::new(planned)))
    }
}

/// Returns its argument. A computed column is no key.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Repeated;

impl ScalarUDFImpl for Repeated {
    fn name(&self) -> &str {
        "evalql_repeated"
    }

    fn signature(&self) -> &Signature {
        &ONE_ARGUMENT
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(call.args.remove(0))
    }
}
