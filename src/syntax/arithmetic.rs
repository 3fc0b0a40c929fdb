//! Rates written by hand: `/` keeps the fraction, and `sum` and `avg` take Booleans.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::logical_expr::planner::{
    ExprPlanner, PlannerResult, RawAggregateExpr, RawBinaryExpr, RawWindowExpr,
};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, ExprSchemable, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature,
};
use datafusion::prelude::{Expr, cast, lit, nullif, trunc};
use datafusion::sql::sqlparser::ast::BinaryOperator;

use super::ONE_ARGUMENT;

#[derive(Debug)]
pub struct Arithmetic;

impl ExprPlanner for Arithmetic {
    fn plan_binary_op(
        &self,
        mut expr: RawBinaryExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        // A parameter has no type yet.
        let is_whole = |side: &Expr| match side.get_type(schema) {
            Ok(DataType::Dictionary(_, kind)) => kind.is_integer(),
            kind => kind.is_ok_and(|kind| kind.is_integer() || kind.is_null()),
        };
        let are_whole = || is_whole(&expr.left) && is_whole(&expr.right);
        match expr.op {
            BinaryOperator::Divide if are_whole() => {
                expr.left = cast(expr.left, DataType::Float64);
                // A rate of no rows is undefined. A NaN would pass `>= 0.9`.
                expr.right = nullif(cast(expr.right, DataType::Float64), lit(0.0));
            }
            BinaryOperator::DuckIntegerDivide if are_whole() => expr.op = BinaryOperator::Divide,
            BinaryOperator::DuckIntegerDivide => {
                return Ok(PlannerResult::Planned(trunc(vec![expr.left / expr.right])));
            }
            _ => {}
        }
        Ok(PlannerResult::Original(expr))
    }

    fn plan_aggregate(
        &self,
        mut call: RawAggregateExpr,
    ) -> Result<PlannerResult<RawAggregateExpr>> {
        count_booleans(call.func.name(), &mut call.args);
        Ok(PlannerResult::Original(call))
    }

    fn plan_window(&self, mut call: RawWindowExpr) -> Result<PlannerResult<RawWindowExpr>> {
        count_booleans(call.func_def.name(), &mut call.args);
        Ok(PlannerResult::Original(call))
    }
}

fn count_booleans(function: &str, arguments: &mut [Expr]) {
    if let ("sum" | "avg", [argument]) = (function, arguments) {
        *argument = ScalarUDF::from(AsNumber).call(vec![std::mem::take(argument)]);
    }
}

/// Casts a Boolean to an integer. It is a function because planners of aggregates are shown no
/// types, and it leaves the plan as soon as they are known.
#[derive(Debug, PartialEq, Eq, Hash)]
struct AsNumber;

impl ScalarUDFImpl for AsNumber {
    fn name(&self) -> &str {
        "as_number"
    }

    fn signature(&self) -> &Signature {
        &ONE_ARGUMENT
    }

    fn schema_name(&self, arguments: &[Expr]) -> Result<String> {
        Ok(arguments[0].schema_name().to_string())
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(match &arguments[0] {
            // A column with nothing in it has no type.
            DataType::Boolean | DataType::Null => DataType::Int64,
            other => other.clone(),
        })
    }

    fn return_field_from_args(&self, call: ReturnFieldArgs) -> Result<FieldRef> {
        let field = (*call.arg_fields[0]).clone();
        let kind = self.return_type(std::slice::from_ref(field.data_type()))?;
        Ok(Arc::new(field.with_data_type(kind)))
    }

    fn simplify(
        &self,
        mut arguments: Vec<Expr>,
        context: &SimplifyContext,
    ) -> Result<ExprSimplifyResult> {
        let argument = arguments.remove(0);
        let kind = self.return_type(&[context.get_data_type(&argument)?])?;
        Ok(ExprSimplifyResult::Simplified(
            argument.cast_to(&kind, context.schema())?,
        ))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        call.args[0].cast_to(call.return_type(), None)
    }
}
