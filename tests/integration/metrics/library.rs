//! The library in a caller's own context.

use std::sync::Arc;

use arrow::util::pretty::pretty_format_batches;
use datafusion::execution::memory_pool::GreedyMemoryPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::*;
use evalql::metric;

use super::{Leaf, leaves, query, samples};

const ROWS: &str = "SELECT * FROM (VALUES (1, 1, 3), (0, 1, 2), (1, 0, 4)) t(p, y, w)";

#[tokio::test]
async fn the_dataframe_api_takes_options() {
    let context = SessionContext::new();
    evalql::register(&context).unwrap();
    let recall = |options| metric("recall", [col("p"), col("y")], options).unwrap();
    let metrics = vec![recall(vec![]), recall(vec![("weight", col("w"))])];
    let frame = context
        .sql(ROWS)
        .await
        .unwrap()
        .aggregate(vec![], metrics)
        .unwrap();
    let result = frame.collect().await.unwrap().remove(0);
    assert_eq!(
        result.columns().iter().flat_map(leaves).collect::<Vec<_>>(),
        [0.5, 0.6].map(Leaf::Number)
    );
}

#[tokio::test]
async fn a_metric_needs_registering() {
    let f1 = metric("f1", [col("p"), col("y")], []).unwrap();
    let frame = SessionContext::new()
        .sql(ROWS)
        .await
        .unwrap()
        .aggregate(vec![], vec![f1])
        .unwrap();
    assert!(
        frame
            .collect()
            .await
            .unwrap_err()
            .to_string()
            .contains("evalql::register")
    );
}

#[tokio::test]
async fn scores_are_accounted_to_the_callers_pool() {
    let runtime =
        RuntimeEnvBuilder::new().with_memory_pool(Arc::new(GreedyMemoryPool::new(1 << 20)));
    let context =
        SessionContext::new_with_config_rt(SessionConfig::new(), runtime.build_arc().unwrap());
    evalql::register(&context).unwrap();
    let run = async |call| {
        context
            .sql(&format!("SELECT {call} FROM range(400000)"))
            .await?
            .collect()
            .await
    };
    assert!(run("f1(value % 2, value % 2)").await.is_ok());
    assert!(
        run("auc(value, value % 2)")
            .await
            .unwrap_err()
            .to_string()
            .contains("Resources exhausted")
    );
}

#[tokio::test]
async fn explain_shows_one_summary_for_the_same_columns() {
    let sql = "EXPLAIN SELECT auc(score, y), f1(p, y), eer(score, y), accuracy(p, y) FROM preds";
    let plan = pretty_format_batches(&[query(&samples().await, sql).await])
        .unwrap()
        .to_string();
    assert!(
        plan.contains("[auc, eer](preds.score, preds.y)") && plan.contains("[f1, accuracy]("),
        "{plan}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_long_curve_stays_together() {
    let session = evalql::Session::builder().threads(4).build().unwrap();
    let sql =
        "SELECT value % 3 AS g, roc_curve(sin(value), value % 2).* FROM range(200000) GROUP BY g";
    let groups = leaves(query(&session, sql).await.column(0));
    assert_eq!(groups.chunk_by(|a, b| a == b).count(), 3);
}

#[tokio::test]
async fn headers_are_what_was_typed() {
    let sql = "SELECT Class, f1(p, y, weight => age), auc_ci(score, y).*, f1_ci(p, y).*, count(*) AS N \
               FROM preds GROUP BY class";
    let schema = query(&samples().await, sql).await.schema();
    let names: Vec<_> = schema.fields().iter().map(|field| field.name()).collect();
    assert_eq!(
        names,
        [
            "class",
            "f1(p, y, weight => age)",
            "value",
            "low",
            "high",
            "value_2",
            "low_2",
            "high_2",
            "N"
        ]
    );
}
