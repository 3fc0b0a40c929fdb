//! A metric as the user calls it. It knows its name and its type, and is bound before it runs.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use arrow::datatypes::DataType;
use datafusion::common::{plan_datafusion_err, plan_err};
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::named_struct;
use datafusion::logical_expr::expr::{AggregateFunctionParams, WindowFunctionParams};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::prelude::{Expr, lit};

use super::arguments::{checked_types, is_given, matched};
use super::{names, refusal};
use crate::engine::results::result_type;
use crate::metrics::parameters::POSITIVE;
use crate::metrics::{Function, find};

/// Any arguments pass, uncoerced, so that the messages are ours.
pub static ANY_ARGUMENTS: LazyLock<Signature> = LazyLock::new(|| {
    let any = vec![TypeSignature::VariadicAny, TypeSignature::Nullary];
    Signature::one_of(any, Volatility::Immutable)
});

/// A metric for the DataFrame API, in a context where [`register`](crate::register) has run.
///
/// ```
/// use datafusion::prelude::{col, lit};
///
/// let auc = evalql::metric("auc", [col("score"), col("y")], [])?;
/// let f1 = evalql::metric("f1", [col("p"), col("y")], [("average", lit("macro"))])?;
/// assert_eq!(f1.schema_name().to_string(), "f1(p, y, average => 'macro')");
/// # Ok::<(), datafusion::error::DataFusionError>(())
/// ```
pub fn metric<'a>(
    name: &str,
    arguments: impl IntoIterator<Item = Expr>,
    options: impl IntoIterator<Item = (&'a str, Expr)>,
) -> Result<Expr> {
    let function = find(name).ok_or_else(|| plan_datafusion_err!("no metric is named {name}"))?;
    let options: Vec<_> = options
        .into_iter()
        .flat_map(|(name, value)| [lit(name), value])
        .collect();
    let options = (!options.is_empty()).then(|| named_struct(options));
    let arguments = arguments.into_iter().chain(options).collect();
    Ok(AggregateUDF::from(Written(function)).call(arguments))
}

#[derive(Debug)]
pub struct Written(pub &'static Function);

impl PartialEq for Written {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Written {}

impl Hash for Written {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl AggregateUDFImpl for Written {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        &ANY_ARGUMENTS
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        let fields = |kind: &DataType| match kind {
            DataType::Struct(fields) => Some(
                fields
                    .iter()
                    .map(|f| (f.name().clone(), f.data_type().clone()))
                    .collect(),
            ),
            _ => None,
        };
        let kind = matched(self.0, arguments, fields).and_then(|matched| {
            let types = checked_types(self.0, &matched)?;
            Ok(result_type(self.0, &types, is_given(&matched, &POSITIVE)))
        });
        kind.map_err(|error| refusal(self.0, error))
    }

    fn schema_name(&self, call: &AggregateFunctionParams) -> Result<String> {
        Ok(names::call(self.name(), &call.args, call.filter.as_deref()))
    }

    fn window_function_schema_name(&self, call: &WindowFunctionParams) -> Result<String> {
        Ok(names::call(self.name(), &call.args, call.filter.as_deref()) + &names::window(call))
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        plan_err!(
            "{} needs a context in which evalql::register has run",
            self.name()
        )
    }
}
