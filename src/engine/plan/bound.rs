//! The one aggregate that runs. Its last argument, a [`Spec`], says what it computes.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::expr::{AggregateFunctionParams, WindowFunctionParams};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature,
};
use datafusion::prelude::Expr;
use itertools::Itertools;

use super::names;
use super::written::ANY_ARGUMENTS;
use crate::engine::accumulator;
use crate::engine::sliding::Sliding;
use crate::engine::spec::{Recipe, Spec};
use crate::engine::ungrouped::Ungrouped;
use crate::metrics::{Formula, Role};
use crate::summary::Workspace;

/// The two differ only in what they tell DataFusion of their value over no rows, which it needs
/// to turn a correlated subquery into a join.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Metric,
    Count,
}

impl Bound {
    pub fn of(spec: &Spec) -> Self {
        match &spec.calls[..] {
            [call] if matches!(call.formula(), Formula::Count(_)) => Self::Count,
            _ => Self::Metric,
        }
    }

    pub fn is(aggregate: &AggregateUDF) -> bool {
        aggregate.inner().downcast_ref::<Self>().is_some()
    }
}

fn recipe(arguments: &AccumulatorArgs) -> Result<Recipe> {
    let types = arguments
        .expr_fields
        .iter()
        .map(|field| field.data_type().clone());
    Recipe::new(&types.collect_vec())
}

/// What `EXPLAIN` shows, such as `[auc, eer](t.score, t.y)`.
fn describe(arguments: &[Expr], filter: Option<&Expr>) -> Result<String> {
    let spec = Spec::from_arguments(arguments)?;
    let calls = format!("[{}]", spec.calls.iter().format(", "));
    let call = names::call(&calls, &arguments[..arguments.len() - 1], filter);
    // A third column could be either of these.
    let roles = [
        (Role::Threshold, " thresholded"),
        (Role::Weight, " weighted"),
    ];
    Ok(call
        + &roles
            .iter()
            .filter(|(role, _)| spec.has(*role))
            .map(|(_, word)| word)
            .join(""))
}

impl AggregateUDFImpl for Bound {
    fn name(&self) -> &str {
        match self {
            Self::Metric => "__evalql_metric",
            Self::Count => "__evalql_count",
        }
    }

    fn signature(&self) -> &Signature {
        &ANY_ARGUMENTS
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(Recipe::new(arguments)?.result_type())
    }

    fn default_value(&self, kind: &DataType) -> Result<ScalarValue> {
        match self {
            Self::Metric => kind.try_into(),
            Self::Count if kind.is_null() => Ok(0i64.into()),
            Self::Count => ScalarValue::new_zero(kind),
        }
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let name = format_state_name(arguments.name, "summary");
        Ok(vec![Arc::new(Field::new(
            name,
            DataType::LargeBinary,
            true,
        ))])
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Ungrouped::new(&recipe(&arguments)?)))
    }

    fn create_sliding_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Sliding::new(&recipe(&arguments)?)?))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(
        &self,
        arguments: AccumulatorArgs,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        let workspace = Arc::new(Workspace::private(Arc::default()));
        Ok(accumulator::start(&recipe(&arguments)?, workspace))
    }

    fn schema_name(&self, call: &AggregateFunctionParams) -> Result<String> {
        describe(&call.args, call.filter.as_deref())
    }

    fn human_display(&self, call: &AggregateFunctionParams) -> Result<String> {
        self.schema_name(call)
    }

    fn display_name(&self, call: &AggregateFunctionParams) -> Result<String> {
        self.schema_name(call)
    }

    fn window_function_schema_name(&self, call: &WindowFunctionParams) -> Result<String> {
        Ok(describe(&call.args, call.filter.as_deref())? + &names::window(call))
    }

    fn window_function_display_name(&self, call: &WindowFunctionParams) -> Result<String> {
        self.window_function_schema_name(call)
    }
}
