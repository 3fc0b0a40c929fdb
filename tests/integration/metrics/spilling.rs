//! A memory limit far below the data changes no answer.

use std::time::Duration;

use evalql::Session;
use evalql::metrics::Shape;
use itertools::Itertools;

use super::calls::{self, Call, select_list};
use super::{assert_same, query, register};

/// The Float32 scores alone take twice this.
const LIMIT: usize = 64 << 10;
const ROWS: usize = 36_000;

/// Intervals by resampling, tests of scores and whole curves need all their points at once.
fn is_bounded(call: &Call) -> bool {
    let is_curve = matches!(call.function.shape(), Shape::Rows(_)) && call.takes("max_points");
    let is_delong = call.sql().starts_with("auc_ci") && !call.sql().contains("max_fpr");
    let resamples_scores =
        call.takes("resamples") && !call.function.metric.formula.reads_predictions();
    (!is_curve || call.sql().contains("max_points")) && (is_delong || !resamples_scores)
}

async fn assert_limit_changes_nothing(rows: usize, groups: i64, calls: &[Call]) {
    let rows = calls::rows(groups as u64, rows, groups);
    let key = if groups > 1 { "g" } else { "0" };
    let grouping = if groups > 1 { "GROUP BY g" } else { "" };
    let sql = format!(
        "SELECT {key} AS key, count(*), avg(x), {} FROM t {grouping}",
        select_list(calls, "")
    );
    let mut results = Vec::new();
    for limit in [usize::MAX >> 1, LIMIT] {
        let session = Session::builder()
            .threads(2)
            .memory_limit(limit)
            .build()
            .unwrap();
        register(&session, &rows, 1000);
        let result =
            futures::TryStreamExt::try_collect::<Vec<_>>(session.stream(&sql).await.unwrap())
                .await
                .unwrap();
        let result = arrow::compute::concat_batches(&result[0].schema(), &result).unwrap();
        let order = arrow::compute::sort_to_indices(result.column(0), None, None).unwrap();
        results.push(arrow::compute::take_record_batch(&result, &order).unwrap());
        assert_eq!(session.context().runtime_env().memory_pool.reserved(), 0);
    }
    assert_same(&results[0], &results[1], &format!("{groups} groups"));
}

fn bounded_calls() -> Vec<Call> {
    calls::all().into_iter().filter(is_bounded).collect()
}

/// Float64 scores with no ties, and weighted ones.
fn other_entries() -> Vec<Call> {
    let of_scores = bounded_calls()
        .into_iter()
        .filter(|call| call.arguments[0] == "s" && call.function.twin.is_none());
    let distinct = |mut call: Call| {
        call.arguments[0] = "s_b";
        call
    };
    let distinct = of_scores.map(distinct).collect_vec();
    let weighted = distinct.iter().filter(|call| call.takes("weight"));
    weighted
        .map(|call| call.clone().with("weight", "fraction"))
        .chain(distinct.clone())
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn one_huge_group() {
    for calls in [bounded_calls(), other_entries()].concat().chunks(12) {
        assert_limit_changes_nothing(ROWS, 1, calls).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_few_groups() {
    for calls in other_entries().chunks(12) {
        assert_limit_changes_nothing(ROWS, 3, calls).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn many_groups() {
    let calls = bounded_calls()
        .into_iter()
        .filter(|call| call.function.twin.is_none())
        .collect_vec();
    for calls in calls.chunks(16) {
        assert_limit_changes_nothing(4000, 1500, calls).await;
    }
}

/// Even with no limit these are dealt into buckets. Each group's two rows rank rightly or not.
#[tokio::test(flavor = "multi_thread")]
async fn more_groups_than_fit_the_cache() {
    let sql = "SELECT count(*), avg(a) FROM (
                 SELECT auc(value % 2 * (value // 2 % 4 - 0.5), value % 2) AS a
                 FROM range(80000) GROUP BY CAST(value // 2 AS VARCHAR))";
    let expected = query(&Session::new().unwrap(), "SELECT 40000, 0.75").await;
    assert_same(&expected, &query(&Session::new().unwrap(), sql).await, "");
}

/// Integers wait in buckets in the fewest bytes that their batch needs, which here goes up and down.
#[tokio::test(flavor = "multi_thread")]
async fn integers_of_every_width_come_back_from_buckets() {
    let session = Session::builder().threads(1).build().unwrap();
    let edge = "((1 << (7 + 8 * (value // 8192 % 5))) - value // 40960 % 2) * (1 - 2 * (value // 81920 % 2))";
    let sql = |aggregate| {
        format!(
            "SELECT count(*), sum(key), sum(total), max(a) FROM (
               SELECT key, sum(n) AS total, {aggregate} AS a
               FROM (SELECT value % 30000 * (value // 8192 % 3) AS key, {edge} AS n FROM range(200000)) GROUP BY key)"
        )
    };
    assert_same(
        &query(&session, &sql("1")).await,
        &query(&session, &sql("reciprocal_rank(n, n = n)")).await,
        "",
    );
}

/// Enough rows that those in buckets are condensed on the way. Each group has 256 of them, and
/// a quarter of those are true positives.
#[tokio::test(flavor = "multi_thread")]
async fn counts_of_many_groups() {
    let session = Session::builder().threads(1).build().unwrap();
    let sql = "SELECT count(*), min(hits), max(hits), max(n) FROM (
                 SELECT tp(value // 70000 % 2 = 1, value // 140000 % 2 = 1) AS hits, count(*) AS n
                 FROM range(70000 * 256) GROUP BY value % 70000)";
    assert_same(
        &query(&session, "SELECT 70000, 64, 64, 256").await,
        &query(&session, sql).await,
        "",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_fit_is_refused_with_the_remedy() {
    let session = Session::builder().memory_limit(LIMIT).build().unwrap();
    register(&session, &calls::rows(0, ROWS, 1), 1000);
    let error = session
        .sql("SELECT roc_curve(s_b, y) FROM t")
        .await
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("roc_curve") && error.contains("max_points"),
        "{error}"
    );
    assert_eq!(
        query(&session, "SELECT auc(s_b, y) FROM t")
            .await
            .num_rows(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn sorts_spill_too() {
    let session = Session::builder()
        .threads(1)
        .memory_limit(24 << 20)
        .build()
        .unwrap();
    let sql = "SELECT value FROM range(3000000) ORDER BY value % 1000, value OFFSET 2999999";
    assert_same(
        &query(&session, "SELECT 2999999").await,
        &query(&session, sql).await,
        "",
    );
}

/// The session has one thread for metrics, so the last query ends only if the first has stopped.
#[tokio::test(flavor = "multi_thread")]
async fn dropping_a_query_stops_its_work() {
    let session = Session::builder().threads(1).build().unwrap();
    let endless = "SELECT eer_ci(sin(value), value % 2, resamples => 1000000) FROM range(100000) GROUP BY value % 7";
    assert!(
        tokio::time::timeout(Duration::from_millis(500), session.sql(endless))
            .await
            .is_err()
    );
    assert_eq!(
        query(&session, "SELECT auc(value, value % 2) FROM range(4)")
            .await
            .num_rows(),
        1
    );
}
