//! What the operator computes, and how an input batch becomes keys and values.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::error::{DataFusionError, Result};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::aggregates::{AggregateExec, PhysicalGroupBy, evaluate_group_by};
use itertools::Itertools;

use super::evaluate::{as_declared, evaluate};
use crate::arrays::unpacked;
use crate::engine::plan::Bound;
use crate::engine::spec::Recipe;
use crate::summary;

#[derive(Debug)]
pub struct Aggregation {
    pub group_by: PhysicalGroupBy,
    /// The keys' types, without dictionaries.
    pub key_schema: SchemaRef,
    /// The distinct expressions among all arguments and filters.
    pub inputs: Vec<Arc<dyn PhysicalExpr>>,
    pub input_types: Vec<DataType>,
    pub aggregates: Vec<Aggregate>,
    input_schema: SchemaRef,
    pub schema: SchemaRef,
}

#[derive(Debug)]
pub struct Aggregate {
    pub expr: Arc<AggregateFunctionExpr>,
    /// Present for a metric.
    pub recipe: Option<Recipe>,
    pub arguments: Vec<Argument>,
    pub filter: Option<Argument>,
    pub state_types: Vec<DataType>,
}

#[derive(Debug)]
pub enum Argument {
    /// An index into [`Aggregation::inputs`].
    Input(usize),
    Constant(ScalarValue),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Values are the inputs.
    Rows,
    /// Values are every aggregate's partial state.
    States,
}

/// Rows or partial results, each with its group's key.
pub struct Part {
    pub form: Form,
    pub keys: Vec<ArrayRef>,
    pub values: Vec<ArrayRef>,
    pub len: usize,
    /// Its grouping set, if the query has them and all its rows are of one.
    pub set: Option<usize>,
}

impl Aggregation {
    pub fn new(partial: &AggregateExec, schema: SchemaRef) -> Result<Self> {
        let input = partial.input_schema();
        let mut inputs = Vec::new();
        let mut argument = |expr: &Arc<dyn PhysicalExpr>| match expr.downcast_ref::<Literal>() {
            Some(literal) => Argument::Constant(literal.value().clone()),
            None => Argument::Input(
                inputs
                    .iter()
                    .position(|known| known == expr && !is_volatile(expr))
                    .unwrap_or_else(|| {
                        inputs.push(Arc::clone(expr));
                        inputs.len() - 1
                    }),
            ),
        };
        let mut aggregates = Vec::new();
        for (expr, filter) in partial.aggr_expr().iter().zip(partial.filter_expr()) {
            let arguments = expr.expressions();
            let types: Vec<_> = arguments
                .iter()
                .map(|a| a.data_type(&input))
                .try_collect()?;
            let recipe = Bound::is(expr.fun())
                .then(|| Recipe::new(&types))
                .transpose()?;
            let used = recipe
                .as_ref()
                .map_or(arguments.len(), |recipe| recipe.spec.columns.len());
            aggregates.push(Aggregate {
                arguments: arguments[..used].iter().map(&mut argument).collect(),
                filter: filter.as_ref().map(&mut argument),
                state_types: expr
                    .state_fields()?
                    .iter()
                    .map(|f| f.data_type().clone())
                    .collect(),
                expr: Arc::clone(expr),
                recipe,
            });
        }
        let group_by = partial.group_expr().clone();
        let keys = schema.fields().iter().take(group_by.num_group_exprs());
        let keys = keys.map(|key| Field::new(key.name(), unpacked(key.data_type()).clone(), true));
        Ok(Self {
            key_schema: Arc::new(Schema::new(keys.collect_vec())),
            input_types: inputs
                .iter()
                .map(|expr| expr.data_type(&input))
                .try_collect()?,
            group_by,
            inputs,
            aggregates,
            input_schema: input,
            schema,
        })
    }

    fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        self.aggregates
            .iter()
            .flat_map(|aggregate| &aggregate.recipe)
    }

    /// Whether partial results would be as large as the rows themselves.
    pub fn holds_rows(&self) -> bool {
        self.recipes()
            .any(|recipe| recipe.spec.summary.holds_rows())
    }

    pub fn blame(&self, error: summary::Error) -> DataFusionError {
        let calls = self.recipes().flat_map(|recipe| &recipe.spec.calls);
        crate::engine::blame(
            calls.map(|call| call.function.name()).unique().join(", "),
            error,
        )
    }

    /// The batch's rows, once for each grouping set.
    pub fn parts(&self, batch: &RecordBatch) -> Result<impl Iterator<Item = Part>> {
        let len = batch.num_rows();
        let values = self
            .inputs
            .iter()
            .map(|expr| evaluate(expr, batch, &self.input_schema));
        let values: Vec<_> = values.try_collect()?;
        let sets = match self.key_schema.fields().is_empty() {
            true => vec![Vec::new()],
            false => {
                let keys = self.group_by.expr().iter().map(|(key, _)| key);
                evaluate_group_by(
                    &self.group_by,
                    &as_declared(keys, batch, &self.input_schema)?,
                )?
            }
        };
        let has_sets = self.group_by.has_grouping_set();
        Ok(sets.into_iter().enumerate().map(move |(set, keys)| Part {
            set: has_sets.then_some(set),
            form: Form::Rows,
            keys,
            values: values.clone(),
            len,
        }))
    }

    /// The keys of the groups that exist even with no rows: those of the empty grouping sets.
    pub fn standing_keys(&self) -> Result<Vec<Vec<ArrayRef>>> {
        if self.key_schema.fields().is_empty() {
            return Ok(vec![Vec::new()]);
        }
        if !self.group_by.has_grouping_set() {
            return Ok(Vec::new());
        }
        let (nulls, sets) = (self.group_by.null_expr(), self.group_by.groups());
        let all_null = PhysicalGroupBy::new(nulls.to_vec(), nulls.to_vec(), sets.to_vec(), true);
        let one_row = RecordBatchOptions::new().with_row_count(Some(1));
        let row =
            RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &one_row)?;
        let keys = evaluate_group_by(&all_null, &row)?.into_iter().zip(sets);
        Ok(keys
            .filter(|(_, is_null)| is_null.iter().all(|&null| null))
            .map(|(keys, _)| keys)
            .collect())
    }
}
