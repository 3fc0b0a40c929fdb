//! The metrics, through the library.

mod abuse;
mod calls;
mod coverage;
mod documents;
mod laws;
mod library;
mod logic;
mod parquet;
mod reference;
mod slices;
mod spilling;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::{DataType, Float64Type};
use arrow::util::display::array_value_to_string;
use evalql::{Session, Table};

const SAMPLES: [&str; 6] = [
    "preds.csv",
    "progression.csv",
    "search.csv",
    "pairs.csv",
    "digits.parquet",
    "embeddings.parquet",
];

/// A session with the sample tables.
async fn samples() -> Session {
    let session = Session::new().unwrap();
    for file in SAMPLES {
        let (name, path) = (
            file.split('.').next().unwrap(),
            format!("examples/data/{file}"),
        );
        session.register_file(name, &path).await.unwrap();
    }
    session
}

/// Makes `rows` the table `t`, in batches of `batch_size`.
fn register(session: &Session, rows: &RecordBatch, batch_size: usize) {
    let starts = (0..rows.num_rows()).step_by(batch_size);
    let batches = starts.map(|start| rows.slice(start, batch_size.min(rows.num_rows() - start)));
    let table = Table {
        schema: rows.schema(),
        batches: batches.collect(),
    };
    session.register_table("t", table).unwrap();
}

async fn query(session: &Session, sql: &str) -> RecordBatch {
    let table = session
        .sql(sql)
        .await
        .unwrap_or_else(|error| panic!("{sql}\n{error}"));
    concat_batches(&table.schema, &table.batches).unwrap()
}

/// A value inside a result, however nested.
#[derive(Clone, Debug)]
enum Leaf {
    Null,
    Number(f64),
    Text(String),
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Number(a), Self::Number(b)) => {
                a == b || (a - b).abs() <= 1e-12 * a.abs().max(1.0)
            }
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => false,
        }
    }
}

fn leaves(column: &ArrayRef) -> Vec<Leaf> {
    let of_row = |row| match column.data_type() {
        _ if column
            .logical_nulls()
            .is_some_and(|nulls| nulls.is_null(row)) =>
        {
            vec![Leaf::Null]
        }
        DataType::List(_) => leaves(&column.as_list::<i32>().value(row)),
        DataType::Struct(_) => column
            .slice(row, 1)
            .as_struct()
            .columns()
            .iter()
            .flat_map(leaves)
            .collect(),
        kind if kind.is_numeric() => {
            let number = cast(&column.slice(row, 1), &DataType::Float64).unwrap();
            vec![Leaf::Number(number.as_primitive::<Float64Type>().value(0))]
        }
        _ => vec![Leaf::Text(array_value_to_string(column, row).unwrap())],
    };
    (0..column.len()).flat_map(of_row).collect()
}

#[track_caller]
fn assert_same(expected: &RecordBatch, found: &RecordBatch, context: &str) {
    assert_eq!(expected.num_columns(), found.num_columns(), "{context}");
    for (index, field) in found.schema().fields().iter().enumerate() {
        let [expected, found] = [expected, found].map(|result| leaves(result.column(index)));
        assert_eq!(expected, found, "{}: {context}", field.name());
    }
}
