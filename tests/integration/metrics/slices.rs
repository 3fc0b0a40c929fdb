//! `worst_slices` finds what was planted, and little else.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::Int64Type;
use evalql::Session;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{assert_same, query, register};

const COLUMNS: &str = "['Region', 'device', 'age', 'is new']";

/// A model that errs on a tenth of the rows, and on four tenths where `is_weak` a region and age.
fn session(seed: u64, rows: usize, is_weak: impl Fn(Option<&str>, f32) -> bool) -> Session {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let regions = [Some("north"), Some("south"), Some("it's \"east\""), None];
    let regions: Vec<_> = (0..rows)
        .map(|_| regions[random.random_range(0..4)])
        .collect();
    let ages: Vec<f32> = (0..rows).map(|_| random.random_range(20.0..60.0)).collect();
    let truths: Vec<_> = (0..rows).map(|_| random.random_bool(0.3)).collect();
    let errs = |row: usize| {
        if is_weak(regions[row], ages[row]) {
            0.4
        } else {
            0.1
        }
    };
    let preds: Vec<_> = (0..rows)
        .map(|row| truths[row] ^ random.random_bool(errs(row)))
        .collect();
    let columns: [(&str, ArrayRef); 6] = [
        (
            "device",
            Arc::new(Int64Array::from_iter_values(
                (0..rows).map(|_| random.random_range(0..5)),
            )),
        ),
        (
            "is new",
            Arc::new(BooleanArray::from_iter(
                (0..rows).map(|_| Some(random.random_bool(0.5))),
            )),
        ),
        ("Region", Arc::new(StringArray::from(regions))),
        ("age", Arc::new(Float32Array::from(ages))),
        ("p", Arc::new(BooleanArray::from(preds))),
        ("y", Arc::new(BooleanArray::from(truths))),
    ];
    let session = Session::new().unwrap();
    register(
        &session,
        &RecordBatch::try_from_iter(columns).unwrap(),
        8192,
    );
    session
}

async fn flagged(session: &Session, metric: &str) -> Vec<String> {
    let sql = format!(
        "SELECT slice FROM worst_slices('t', '{metric}', {COLUMNS}, min_rows => 3) WHERE worse"
    );
    let slices = query(session, &sql).await;
    slices
        .column(0)
        .as_string::<i32>()
        .iter()
        .flatten()
        .map(String::from)
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_planted_pair_comes_first() {
    let session = session(0, 8000, |region, age| region.is_none() && age < 30.0);
    for metric in [
        "f1(p, y, resamples => 200)",
        "accuracy(p, y)",
        "fpr(p, y)",
        "auc(p, y)",
    ] {
        assert_eq!(
            flagged(&session, metric).await[0],
            "\"Region\" IS NULL AND age < 30",
            "{metric}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn parts_of_a_weak_slice_only_restate_it() {
    let session = session(1, 8000, |region, _| region == Some("north"));
    assert_eq!(
        flagged(&session, "accuracy(p, y)").await,
        ["\"Region\" = 'north'"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn noise_is_seldom_flagged() {
    for metric in ["accuracy(p, y)", "f1(p, y, resamples => 100)"] {
        let mut alarms = 0;
        for seed in 0..100 {
            alarms += usize::from(
                !flagged(&session(seed, 1000, |_, _| false), metric)
                    .await
                    .is_empty(),
            );
        }
        println!("{metric}: {alarms} alarms in 100 runs");
        assert!(alarms <= 10, "{metric}: {alarms} alarms");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_slice_pastes_into_where() {
    let session = session(2, 600, |_, _| false);
    let sql = format!(
        "SELECT rows, value, slice FROM worst_slices('t', 'accuracy(p, y)', {COLUMNS}, depth => 3)"
    );
    let slices = query(&session, &sql).await;
    assert!(
        slices.num_rows() > 15
            && slices
                .column(0)
                .as_primitive::<Int64Type>()
                .values()
                .iter()
                .all(|&n| n >= 30)
    );
    for (row, slice) in slices
        .column(2)
        .as_string::<i32>()
        .iter()
        .flatten()
        .enumerate()
    {
        let pasted = query(
            &session,
            &format!("SELECT count(*), avg(p = y) FROM t WHERE {slice}"),
        )
        .await;
        assert_same(
            &pasted,
            &slices.slice(row, 1).project(&[0, 1]).unwrap(),
            slice,
        );
    }
}
