//! Runs the `.slt` files: scikit-learn's frozen answers, and cases worked out by hand.

use async_trait::async_trait;
use evalql::Session;
use itertools::Itertools;
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType, Normalizer, Runner};

use super::{Leaf, leaves, samples};

struct Database(Session);

#[async_trait]
impl AsyncDB for Database {
    type Error = evalql::Error;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> evalql::Result<DBOutput<DefaultColumnType>> {
        let table = self.0.sql(sql).await?;
        if table.schema.fields().is_empty() {
            return Ok(DBOutput::StatementComplete(0));
        }
        let word = |leaf| match leaf {
            Leaf::Null => "NULL".into(),
            Leaf::Number(number) => number.to_string(),
            Leaf::Text(text) => text,
        };
        let rows = table
            .batches
            .iter()
            .flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1)));
        let rows = rows.map(|row| row.columns().iter().flat_map(leaves).map(word).collect());
        Ok(DBOutput::Rows {
            types: Vec::new(),
            rows: rows.collect(),
        })
    }

    async fn shutdown(&mut self) {}
}

/// Words must be equal, and numbers within 1e-9.
fn agree(_: Normalizer, found: &[Vec<String>], expected: &[String]) -> bool {
    let close = |a: &str, b: &str| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => a == b || (a - b).abs() <= 1e-9 * b.abs().clamp(1.0, f64::MAX),
        _ => a == b,
    };
    let same_row = |(found, expected): (&Vec<String>, &String)| {
        let pairs = found
            .iter()
            .flat_map(|cell| cell.split_whitespace())
            .zip_longest(expected.split_whitespace());
        pairs
            .into_iter()
            .all(|pair| pair.both().is_some_and(|(a, b)| close(a, b)))
    };
    found.len() == expected.len() && found.iter().zip(expected).all(same_row)
}

async fn run_all(pattern: &str) {
    let paths = glob::glob(pattern)
        .unwrap()
        .map(Result::unwrap)
        .collect_vec();
    assert!(!paths.is_empty());
    let mut failures = Vec::new();
    for path in paths {
        let mut runner = Runner::new(|| async { Ok(Database(samples().await)) });
        runner.with_validator(agree);
        for record in sqllogictest::parse_file(&path).unwrap() {
            failures.extend(runner.run_async(record).await.err());
        }
    }
    assert!(failures.is_empty(), "{}", failures.iter().format("\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn scikit_learn_agrees() {
    run_all("tests/sklearn/*.slt").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn worked_cases() {
    run_all("tests/sql/*.slt").await;
}
