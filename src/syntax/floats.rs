//! Comparing floats as their author means.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Float32Type, Float64Type};
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{
    Between, BinaryExpr, ColumnarValue, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature,
};
use datafusion::prelude::{Expr, cast};

use super::ONE_ARGUMENT;

/// A number beside a Float32 is read as one, so that a score of 0.7 is `>= 0.7`. Every NaN is above
/// every number, where Arrow puts those with a sign bit, such as that of `0.0 / 0.0`, below.
#[derive(Debug)]
pub struct FloatComparisons;

impl FunctionRewrite for FloatComparisons {
    fn name(&self) -> &str {
        "float_comparisons"
    }

    fn rewrite(
        &self,
        mut expr: Expr,
        schema: &DFSchema,
        _: &ConfigOptions,
    ) -> Result<Transformed<Expr>> {
        let Some((sides, is_ordering)) = compared(&mut expr) else {
            return Ok(Transformed::no(expr));
        };
        let kind = |side: &Expr| side.get_type(schema).unwrap_or(DataType::Null);
        let is_narrow = sides.iter().any(|side| kind(side) == DataType::Float32);
        let mut is_changed = false;
        for side in sides {
            *side = match &*side {
                Expr::Literal(ScalarValue::Float64(Some(number)), _)
                    if is_narrow && (*number == 0.0 || (*number as f32).is_normal()) =>
                {
                    cast(side.clone(), DataType::Float32)
                }
                Expr::Literal(..) => continue,
                _ if is_ordering && kind(side).is_floating() => {
                    ScalarUDF::from(NanAbove).call(vec![side.clone()])
                }
                _ => continue,
            };
            is_changed = true;
        }
        Ok(Transformed::new_transformed(expr, is_changed))
    }
}

/// What a comparison compares, and whether it does so by order.
fn compared(expr: &mut Expr) -> Option<(Vec<&mut Expr>, bool)> {
    use Operator::*;
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
            Lt | LtEq | Gt | GtEq => Some((vec![left, right], true)),
            Eq | NotEq | IsDistinctFrom | IsNotDistinctFrom => Some((vec![left, right], false)),
            _ => None,
        },
        Expr::Between(Between {
            expr, low, high, ..
        }) => Some((vec![expr, low, high], true)),
        Expr::InList(InList { expr, list, .. }) => {
            Some((list.iter_mut().chain([&mut **expr]).collect(), false))
        }
        _ => None,
    }
}

/// Returns its argument, with no sign on a NaN.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct NanAbove;

impl ScalarUDFImpl for NanAbove {
    fn name(&self) -> &str {
        "evalql_nan_above"
    }

    fn signature(&self) -> &Signature {
        &ONE_ARGUMENT
    }

    fn schema_name(&self, arguments: &[Expr]) -> Result<String> {
        Ok(arguments[0].schema_name().to_string())
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let floats = call.args[0].to_array(call.number_rows)?;
        Ok(ColumnarValue::Array(match floats.data_type() {
            DataType::Float32 => with_nan::<Float32Type>(floats, f32::is_nan, f32::NAN),
            DataType::Float64 => with_nan::<Float64Type>(floats, f64::is_nan, f64::NAN),
            _ => floats,
        }))
    }
}

fn with_nan<T: ArrowPrimitiveType>(
    floats: ArrayRef,
    is_nan: impl Fn(T::Native) -> bool,
    nan: T::Native,
) -> ArrayRef {
    let numbers = floats.as_primitive::<T>();
    // Unlike `any`, this vectorises.
    let values = numbers.values().iter();
    match values.fold(false, |found, &number| found | is_nan(number)) {
        true => Arc::new(numbers.unary::<_, T>(|number| if is_nan(number) { nan } else { number })),
        false => floats,
    }
}
