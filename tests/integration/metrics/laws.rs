//! What holds for every function in the catalogue, on seeded random tables.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, sort_to_indices, take_record_batch};
use datafusion::datasource::MemTable;
use datafusion::prelude::{SessionConfig, SessionContext};
use evalql::Session;
use evalql::metrics::{Shape, Twin};
use itertools::Itertools;

use super::calls::{self, Call, select_list};
use super::{Leaf, assert_same, leaves, query, register};

/// Rows and groups: none, one, a few, and a group for nearly every row.
const SHAPES: [(usize, i64); 5] = [(0, 1), (1, 1), (12, 2), (150, 3), (40, 1000)];

fn tables() -> impl Iterator<Item = RecordBatch> {
    (0..)
        .zip(SHAPES)
        .map(|(seed, (rows, groups))| calls::rows(seed, rows, groups))
}

fn session(rows: &RecordBatch, threads: usize, batch_size: usize) -> Session {
    let session = Session::builder().threads(threads).build().unwrap();
    register(&session, rows, batch_size);
    session
}

fn by_group(calls: &[Call]) -> String {
    format!(
        "SELECT {} FROM t GROUP BY ROLLUP(g) ORDER BY grouping(g), g",
        select_list(calls, "")
    )
}

/// Every call, and those without twins again with fractional weights.
fn with_fractions() -> Vec<Call> {
    let weighable = calls::all()
        .into_iter()
        .filter(|call| call.takes("weight") && call.function.twin.is_none());
    calls::all()
        .into_iter()
        .chain(weighable.map(|call| call.with("weight", "fraction")))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn order_batches_and_threads_change_nothing() {
    let sql = by_group(&with_fractions());
    for rows in tables() {
        let expected = query(&session(&rows, 1, 8192), &sql).await;
        let backwards = UInt32Array::from_iter_values((0..rows.num_rows() as u32).rev());
        let by_score = sort_to_indices(rows.column_by_name("s").unwrap(), None, None).unwrap();
        for (order, threads, batch_size) in [(backwards, 3, 7), (by_score, 2, 32)] {
            let session = session(
                &take_record_batch(&rows, &order).unwrap(),
                threads,
                batch_size,
            );
            assert_same(
                &expected,
                &query(&session, &sql).await,
                &format!("{threads} threads"),
            );
        }
    }
}

/// DataFusion's own operators drive the accumulators here, in each of their modes.
#[tokio::test(flavor = "multi_thread")]
async fn a_context_of_ones_own_agrees() {
    let list = select_list(&with_fractions(), "");
    let queries = [
        format!("SELECT {list} FROM t"),
        format!("SELECT {list} FROM t GROUP BY g ORDER BY g"),
    ];
    for rows in tables().step_by(3) {
        let by_key = sort_to_indices(
            rows.column_by_name("g").unwrap(),
            Some(Default::default()),
            None,
        )
        .unwrap();
        let rows = take_record_batch(&rows, &by_key).unwrap();
        let ours = session(&rows, 1, 8192);
        let third = rows.num_rows() / 3;
        let parts = [
            (0, third),
            (third, third),
            (2 * third, rows.num_rows() - 2 * third),
        ];
        let parts = parts.map(|(start, length)| rows.slice(start, length));
        for (sql, is_sorted) in [
            (&queries[0], false),
            (&queries[1], false),
            (&queries[1], true),
        ] {
            let mut config = SessionConfig::new()
                .with_target_partitions(2)
                .with_batch_size(16);
            // The partial stage gives up at once, and passes rows on as states.
            config
                .options_mut()
                .execution
                .skip_partial_aggregation_probe_rows_threshold = 1;
            config
                .options_mut()
                .execution
                .skip_partial_aggregation_probe_ratio_threshold = 0.0;
            let context = SessionContext::new_with_config(config);
            evalql::register(&context).unwrap();
            let table = MemTable::try_new(
                rows.schema(),
                vec![parts[..2].to_vec(), parts[2..].to_vec()],
            )
            .unwrap();
            let order = is_sorted.then(|| vec![datafusion::prelude::col("g").sort(true, true)]);
            context
                .register_table(
                    "t",
                    Arc::new(table.with_sort_order(order.into_iter().collect())),
                )
                .unwrap();
            let frame = context.sql(sql).await.unwrap();
            let schema = Arc::clone(frame.schema().inner());
            let found = concat_batches(&schema, &frame.collect().await.unwrap()).unwrap();
            assert_same(&query(&ours, sql).await, &found, "own context");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_equals_its_rows_alone() {
    let (calls, session) = (calls::all(), session(&calls::rows(7, 150, 3), 2, 50));
    let list = |suffix| select_list(&calls, suffix);
    let expected = query(&session, &format!("SELECT {} FROM t WHERE g = 1", list(""))).await;
    for sql in [
        format!(
            "SELECT * EXCEPT (g) FROM (SELECT g, {} FROM t GROUP BY g) WHERE g + 0 * random() = 1",
            list("")
        ),
        format!("SELECT {} FROM t", list(" FILTER (WHERE g = 1)")),
        format!(
            "SELECT * EXCEPT (g) FROM (SELECT g, {} FROM t) WHERE g + 0 * random() = 1 LIMIT 1",
            list(" OVER (PARTITION BY g)")
        ),
    ] {
        assert_same(
            &expected,
            &query(&session, &sql).await,
            &sql[sql.len() - 50..],
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sharing_a_summary_changes_nothing() {
    let (calls, session) = (calls::all(), session(&calls::rows(8, 80, 2), 1, 8192));
    let together = query(&session, &by_group(&calls)).await;
    for (index, call) in calls.iter().enumerate() {
        let alone = query(&session, &by_group(std::slice::from_ref(call))).await;
        assert_same(&alone, &together.project(&[index]).unwrap(), "fused");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn whole_weights_equal_repeated_rows() {
    let calls = calls::all()
        .into_iter()
        .filter(|call| call.takes("weight"))
        .collect_vec();
    let weighted = calls
        .iter()
        .map(|call| call.clone().with("weight", "w"))
        .collect_vec();
    for rows in tables().skip(2) {
        let weights = leaves(rows.column_by_name("w").unwrap());
        let times = |weight: &Leaf| {
            if let Leaf::Number(times) = weight {
                *times as usize
            } else {
                0
            }
        };
        let repeats = (0..)
            .zip(&weights)
            .flat_map(|(row, weight)| vec![row; times(weight)]);
        let repeated = take_record_batch(&rows, &UInt32Array::from_iter_values(repeats)).unwrap();
        // A group whose rows all weigh nothing has no repeated rows to show for itself.
        let sql = by_group(&weighted).replace(" ORDER BY", " HAVING sum(w) > 0 ORDER BY");
        let expected = query(&session(&repeated, 2, 64), &by_group(&calls)).await;
        assert_same(
            &expected,
            &query(&session(&rows, 2, 64), &sql).await,
            "weighted",
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn results_stay_in_range_and_intervals_hold_them() {
    let calls = with_fractions();
    for rows in tables() {
        let results = query(&session(&rows, 2, 64), &by_group(&calls)).await;
        for (call, column) in calls.iter().zip(results.columns()) {
            let metric = call.function.metric;
            let (lowest, highest) = metric
                .list_range
                .filter(|_| call.listed)
                .unwrap_or(metric.range);
            for group in 0..column.len() {
                let numbers = leaves(&column.slice(group, 1))
                    .into_iter()
                    .filter_map(|leaf| match leaf {
                        Leaf::Number(number) => Some(number),
                        _ => None,
                    });
                let in_order = match (
                    call.function.twin,
                    call.function.shape(),
                    &numbers.collect_vec()[..],
                ) {
                    (_, _, numbers) if numbers.iter().any(|number| number.is_nan()) => false,
                    (None, Shape::Single(_), &[value]) => [lowest, value, highest].is_sorted(),
                    (Some(Twin::Interval(_)), _, &[value, low, high]) => {
                        [lowest, low, value, high, highest].is_sorted()
                    }
                    (Some(Twin::Test(_)), _, &[a, b, diff, low, high, p]) => {
                        [low, diff, high].is_sorted() && diff == a - b && (0.0..=1.0).contains(&p)
                    }
                    _ => true,
                };
                assert!(
                    in_order,
                    "{}: {:?}",
                    call.sql(),
                    leaves(&column.slice(group, 1))
                );
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn over_no_rows_counts_are_zero_and_the_rest_null() {
    let calls = calls::all();
    let results = query(&session(&calls::rows(0, 0, 1), 2, 64), &by_group(&calls)).await;
    for (call, column) in calls.iter().zip(results.columns()) {
        let is_count = ["tp", "fp", "fn", "tn"].contains(&call.function.name());
        assert_eq!(
            leaves(column),
            [if is_count {
                Leaf::Number(0.0)
            } else {
                Leaf::Null
            }],
            "{}",
            call.sql()
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sliding_frame_equals_its_rows_alone() {
    let slides = |call: &Call| {
        call.function.metric.formula.reads_predictions() && call.function.twin.is_none()
    };
    let calls = with_fractions().into_iter().filter(slides).collect_vec();
    let session = session(&calls::rows(9, 30, 1), 1, 8);
    let frames = select_list(
        &calls,
        " OVER (ORDER BY id ROWS BETWEEN 4 PRECEDING AND 2 FOLLOWING)",
    );
    let found = query(&session, &format!("SELECT {frames} FROM t ORDER BY id")).await;
    let joined = format!(
        "SELECT {} FROM t JOIN (SELECT id AS at FROM t) ON id BETWEEN at - 4 AND at + 2 GROUP BY at ORDER BY at",
        select_list(&calls, "")
    );
    assert_same(&query(&session, &joined).await, &found, "sliding");
}
