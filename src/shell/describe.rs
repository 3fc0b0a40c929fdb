//! What a table holds, column by column.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow::compute::concat;
use arrow::datatypes::{DataType, Field, Schema};
use itertools::Itertools;

use super::engine::Engine;
use super::failure::Outcome;
use super::output::{DIGITS, cells};
use crate::arrays::{is_text, item_type, unpacked};
use crate::quoting::quoted_name;

/// A type as SQL knows it, whichever of Arrow's layouts holds it.
pub fn type_name(kind: &DataType) -> String {
    match item_type(kind) {
        Some(item) => format!("List({})", type_name(item)),
        None if is_text(kind) => "Text".into(),
        None => unpacked(kind).to_string(),
    }
}

/// The titles of the statistics, and their SQL for one column.
fn statistics(field: &Field) -> [(&'static str, String); 5] {
    let (name, kind) = (quoted_name(field.name()), field.data_type());
    let when = |applies: bool, sql: String, kind: &str| match applies {
        true => sql,
        false => format!("CAST(NULL AS {kind})"),
    };
    let is_plain = !kind.is_nested() && !kind.is_null();
    [
        ("nulls", format!("count(*) - count({name})")),
        (
            "distinct",
            when(is_plain, format!("count(DISTINCT {name})"), "BIGINT"),
        ),
        ("min", when(is_plain, format!("min({name})"), "TEXT")),
        ("max", when(is_plain, format!("max({name})"), "TEXT")),
        (
            "mean",
            when(
                kind.is_numeric(),
                format!("avg(CAST({name} AS DOUBLE))"),
                "DOUBLE",
            ),
        ),
    ]
}

/// A row for each column of a table, from one scan.
pub fn summary(engine: &Engine, table: &str, schema: &Schema) -> Outcome<RecordBatch> {
    let statistics = schema
        .fields()
        .iter()
        .map(|it| statistics(it))
        .collect_vec();
    let calls = statistics.iter().flatten().enumerate();
    let calls = calls
        .map(|(index, (_, sql))| format!("{sql} AS s{index}"))
        .join(", ");
    let row = engine
        .query(&format!("SELECT {calls} FROM {}", quoted_name(table)))?
        .concat()?;

    let about = |text: fn(&Field) -> String| -> ArrayRef {
        Arc::new(StringArray::from_iter_values(
            schema.fields().iter().map(|it| text(it)),
        ))
    };
    let mut columns = vec![
        ("column", about(|field| field.name().clone())),
        ("type", about(|field| type_name(field.data_type()))),
    ];
    for (index, (title, _)) in statistics[0].iter().enumerate() {
        let values = row
            .columns()
            .iter()
            .skip(index)
            .step_by(statistics[0].len());
        let column: ArrayRef = if ["min", "max"].contains(title) {
            // These have the type of their column, so only text can hold them all.
            let texts = values
                .map(|value| cells::texts(value, Some(cells::enough_digits(value, DIGITS)?)))
                .flatten_ok();
            Arc::new(texts.collect::<Result<StringArray, _>>()?)
        } else {
            concat(&values.map(|it| it as &dyn Array).collect_vec())?
        };
        columns.push((title, column));
    }
    Ok(RecordBatch::try_from_iter(columns)?)
}
