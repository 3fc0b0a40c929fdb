//! Metrics for each slice, with the DataFrame API in a context of your own.
//!
//!     cargo run --release --example slices

use datafusion::error::Result;
use datafusion::prelude::*;
use evalql::metric;

#[tokio::main]
async fn main() -> Result<()> {
    let context = SessionContext::new();
    evalql::register(&context)?;

    let metrics = vec![
        metric("auc", [col("score"), col("y")], [])?.alias("auc"),
        metric("f1_ci", [col("score"), col("y")], [("threshold", lit(0.4))])?.alias("f1"),
    ];
    let preds = context
        .read_csv("examples/data/preds.csv", CsvReadOptions::new())
        .await?;
    let by_slice = preds.aggregate(vec![col("class"), col("sex")], metrics)?;
    by_slice.sort_by(vec![col("auc")])?.show().await
}
