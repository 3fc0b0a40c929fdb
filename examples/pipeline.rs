//! A release gate: score predictions that are already in memory, and fail if recall may be low.
//!
//!     cargo run --release --example pipeline

use std::error::Error;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Float32Array, RecordBatch};
use arrow::datatypes::Float64Type;
use evalql::{Session, Table};

const LEAST_RECALL: f64 = 0.6;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // Synthetic: a model whose score leans towards the truth.
    let truth = |row: u16| row.is_multiple_of(3);
    let score = |row: u16| f32::from(row % 70) / 100.0 + if truth(row) { 0.3 } else { 0.0 };
    let batch = RecordBatch::try_from_iter([
        (
            "score",
            Arc::new((0..3000).map(score).collect::<Float32Array>()) as ArrayRef,
        ),
        (
            "y",
            Arc::new(
                (0..3000)
                    .map(|row| Some(truth(row)))
                    .collect::<BooleanArray>(),
            ),
        ),
    ])?;

    let session = Session::new()?;
    session.register_table(
        "run",
        Table {
            schema: batch.schema(),
            batches: vec![batch],
        },
    )?;
    session.set_parameter("threshold", 0.5);
    let result = session
        .sql("SELECT recall_ci(score, y, threshold => $threshold).low FROM run")
        .await?;

    let low = result.batches[0]
        .column(0)
        .as_primitive::<Float64Type>()
        .iter()
        .next()
        .flatten();
    match low {
        Some(low) if low >= LEAST_RECALL => println!("recall is at least {low:.3}: ship it"),
        _ => return Err(format!("recall may be under {LEAST_RECALL}").into()),
    }
    Ok(())
}
