//! More than fits in one message, or in an executor's memory.

use serde_json::json;

use crate::harness::{Cluster, Ladder, rows};

#[tokio::test(flavor = "multi_thread")]
async fn auc_of_80_mb_of_scores() {
    let cluster = Cluster::start(2);
    let ladder = Ladder::new(5_000_000, "parquet").await;
    for is_grouped in [false, true] {
        ladder.check(&cluster.session(), is_grouped).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_row_of_a_split_csv_counts_once() {
    let cluster = Cluster::start(2);
    let (session, ladder) = (cluster.session(), Ladder::new(250_000, "csv").await);
    for is_grouped in [false, true] {
        ladder.check(&session, is_grouped).await.unwrap();
    }
    let sql = format!(
        "SELECT count(y) AS n FROM (SELECT y FROM '{0}' UNION ALL SELECT g FROM '{0}')",
        ladder.path
    );
    assert_eq!(
        rows(&session, &sql).await.unwrap(),
        [json!({"n": 1_000_000})]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_cell_widens_its_column() {
    let cluster = Cluster::start(2);
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, format!("x,y\n{}0.5,1\n", "1,0\n".repeat(1_000_000))).unwrap();
    let sql = format!("SELECT sum(x) AS x FROM '{}'", file.path().display());
    assert_eq!(
        rows(&cluster.session(), &sql).await.unwrap(),
        [json!({"x": 1_000_000.5})]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_of_one_huge_row_arrives() {
    let cluster = Cluster::start(1);
    let ladder = Ladder::new(5, "parquet").await;
    let sql = format!(
        "SELECT arrow_cast(repeat('x', 40000000 + max(y)), 'LargeUtf8') FROM '{}'",
        ladder.path
    );
    let table = cluster.session().sql(&sql).await.unwrap();
    let text = arrow::array::AsArray::as_string::<i64>(table.batches[0].column(0));
    assert_eq!(text.value(0).len(), 40_000_001);
}
