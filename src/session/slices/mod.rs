//! `worst_slices`: the parts of a table on which a model does worst.
//!
//! One query surveys the columns, and one with grouping sets scores every slice. Both run while
//! the statement is planned, which then reads the ranking as a table.

mod attribute;
mod calls;
mod ranking;
mod request;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::concat_batches;
use arrow::datatypes::{Float64Type, Int64Type};
use datafusion::common::plan_datafusion_err;
use datafusion::error::DataFusionError;
use datafusion::execution::SessionState;
use itertools::Itertools;

use self::attribute::Attribute;
use self::ranking::Slice;
use self::request::Request;
use crate::{Error, Result, Session};

const NAME: &str = "worst_slices";
/// The most combinations of columns, and of their values.
const MOST_SETS: usize = 2_000;
const MOST_SLICES: f64 = 200_000.0;

fn refusal(message: impl std::fmt::Display) -> Error {
    plan_datafusion_err!("{NAME}: {message}").into()
}

impl Session {
    async fn worst_slices(&self, request: &Request, state: &SessionState) -> Result<RecordBatch> {
        let table = request.table_sql(state);
        let schema = self
            .stream(&format!("SELECT * FROM {table} LIMIT 0"))
            .await?
            .schema();
        let attributes = request
            .columns
            .iter()
            .map(|name| Attribute::find(name, &schema));
        let mut attributes: Vec<_> = attributes.try_collect()?;
        let depths = 0..=request.depth.min(attributes.len());
        let sets = depths.flat_map(|depth| (0..attributes.len()).combinations(depth));
        let sets = sets.take(MOST_SETS + 1).collect_vec();
        if sets.len() > MOST_SETS {
            return Err(refusal(format!(
                "there are more than {MOST_SETS} combinations of columns; name fewer, or lower depth"
            )));
        }

        let surveys = attributes
            .iter()
            .enumerate()
            .map(|(index, a)| format!("{} AS s{index}", a.survey()));
        let survey = self
            .whole(format!("SELECT {} FROM {table}", surveys.format(", ")))
            .await?;
        attributes
            .iter_mut()
            .zip(survey.columns())
            .for_each(|(a, result)| a.learn(result));
        let values = |set: &Vec<usize>| {
            set.iter()
                .map(|&index| attributes[index].values)
                .product::<f64>()
        };
        if sets.iter().map(values).sum::<f64>() > MOST_SLICES {
            let widest = attributes
                .iter()
                .max_by(|a, b| a.values.total_cmp(&b.values));
            let widest = widest.map(|a| format!("{}, with about {} values", a.name, a.values));
            return Err(refusal(format!(
                "there could be more than {MOST_SLICES} slices; lower depth, or leave out {}",
                widest.unwrap_or_default()
            )));
        }

        let scored = self
            .whole(scoring_query(request, &table, &attributes, &sets))
            .await?;
        Ok(ranking::rank(
            read_slices(&scored, &attributes),
            request.metric.better,
        )?)
    }

    async fn whole(&self, sql: String) -> Result<RecordBatch> {
        let table = self.sql(&sql).await.map_err(refusal)?;
        Ok(concat_batches(&table.schema, &table.batches).map_err(DataFusionError::from)?)
    }
}

/// Its columns: rows, value, low and high, then for each attribute whether it is left out of the
/// slice, and its value as text.
fn scoring_query(
    request: &Request,
    table: &str,
    attributes: &[Attribute],
    sets: &[Vec<usize>],
) -> String {
    let ranges = attributes
        .iter()
        .filter_map(Attribute::range_column)
        .map(|column| format!(", {column}"));
    let keys = attributes.iter().map(Attribute::key).collect_vec();
    let shown = keys
        .iter()
        .map(|key| format!("grouping({key}) = 1, arrow_cast({key}, 'Utf8View')"));
    let sets = sets
        .iter()
        .map(|set| format!("({})", set.iter().map(|&index| &keys[index]).format(", ")));
    let overall = keys
        .iter()
        .map(|key| format!("grouping({key}) = 1"))
        .join(" AND ");
    format!(
        "SELECT count(*), {interval}\n.*, {shown} FROM (SELECT *{ranges} FROM {table}) \
         GROUP BY GROUPING SETS ({sets}) HAVING count(*) >= {min_rows} OR ({overall})",
        interval = request.interval,
        shown = shown.format(", "),
        ranges = ranges.format(""),
        sets = sets.format(", "),
        min_rows = request.min_rows,
    )
}

fn read_slices(scored: &RecordBatch, attributes: &[Attribute]) -> Vec<Slice> {
    let (numbers, keys) = scored.columns().split_at(4);
    let slice = |row: usize| {
        let number = |column: usize| {
            let column = numbers[column].as_primitive::<Float64Type>();
            column.is_valid(row).then(|| column.value(row))
        };
        let parts = attributes
            .iter()
            .zip(keys.chunks(2))
            .filter(|(_, key)| !key[0].as_boolean().value(row));
        let condition = |(attribute, key): (&Attribute, &[ArrayRef])| {
            attribute.condition(
                key[1]
                    .is_valid(row)
                    .then(|| key[1].as_string_view().value(row)),
            )
        };
        Some(Slice {
            conditions: parts.map(condition).collect(),
            rows: numbers[0].as_primitive::<Int64Type>().value(row),
            value: number(1)?,
            low: number(2),
            high: number(3),
        })
    };
    (0..scored.num_rows()).filter_map(slice).collect()
}
