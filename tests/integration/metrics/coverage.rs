//! Intervals cover the truth, and tests keep their size, on models whose metrics are known exactly.
//!
//! `cargo test --release full_simulation -- --ignored --nocapture` prints the table in the manual.

use std::f64::consts::{PI, SQRT_2};
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, RecordBatch};
use evalql::Session;
use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::{Leaf, leaves, query, register};

const ROWS: usize = 1000;
const PREVALENCE: f64 = 0.3;
/// Negatives score N(0, 1), and positives N(GAP, 1).
const GAP: f64 = 1.5;
const CUT: f64 = 0.75;
/// The chance that the prediction among `CLASSES` even classes is copied from the truth.
const SKILL: f64 = 0.7;
const CLASSES: f64 = 5.0;

/// Two equally good models with correlated scores, and a group that neither depends on.
fn trials(count: usize) -> RecordBatch {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let names = [
        "trial", "y", "a", "b", "region", "cy", "ca", "cb", "xa", "xb",
    ];
    let mut columns = names.map(|_| Vec::new());
    for trial in (0..count).flat_map(|trial| [trial as f64; ROWS]) {
        let y = f64::from(random.random_bool(PREVALENCE));
        let shared: f64 = random.sample(StandardNormal);
        let [xa, xb] =
            [(); 2].map(|()| (shared + random.sample::<f64, _>(StandardNormal)) / SQRT_2);
        let [region, cy] = [3.0, CLASSES].map(|values| random.random_range(0.0..values).floor());
        let [ca, cb] = [(); 2].map(|()| {
            if random.random_bool(SKILL) {
                cy
            } else {
                random.random_range(0.0..CLASSES).floor()
            }
        });
        let row = [
            trial,
            y,
            xa + GAP * y,
            xb + GAP * y,
            region,
            cy,
            ca,
            cb,
            xa,
            xb,
        ];
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, value)| column.push(value));
    }
    let columns = columns.map(|values| Arc::new(Float64Array::from(values)) as ArrayRef);
    RecordBatch::try_from_iter(names.into_iter().zip(columns)).unwrap()
}

/// Each call with its true value. The model's own columns are written `@`, for a test to double.
fn truths() -> Vec<(&'static str, &'static str, f64)> {
    let normal = Normal::standard();
    let tpr = |cut: f64| normal.cdf(GAP - cut);
    let fpr = |cut: f64| normal.cdf(-cut);
    let cuts = || (-800..1000).map(|step| f64::from(step) / 100.0);
    let precision =
        |cut| PREVALENCE * tpr(cut) / (PREVALENCE * tpr(cut) + (1.0 - PREVALENCE) * fpr(cut));
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        let at = |s: f64| {
            PREVALENCE * normal.pdf(s - GAP) * term(s, 1.0)
                + (1.0 - PREVALENCE) * normal.pdf(s) * term(s, 0.0)
        };
        cuts().map(at).sum::<f64>() / 100.0
    };
    let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
    let [tp, fp] = [PREVALENCE * tpr(CUT), (1.0 - PREVALENCE) * fpr(CUT)];
    let [fn_, tn] = [PREVALENCE - tp, 1.0 - PREVALENCE - fp];
    let partial = cuts()
        .filter(|&cut| fpr(cut) < 0.5)
        .map(|cut| tpr(cut) * normal.pdf(cut))
        .sum::<f64>()
        / 100.0
        + tpr(0.0) * normal.pdf(0.0) / 200.0;
    let lowest_cost = cuts()
        .map(|cut| 1.0 - tpr(cut) + fpr(cut) * 4.0)
        .fold(1.0, f64::min);
    let cut_at_precision = cuts().find(|&cut| precision(cut) >= 0.7).unwrap();
    vec![
        ("accuracy", "@ > 0.75, y", tp + tn),
        ("precision", "@ > 0.75, y", precision(CUT)),
        ("tar", "@, y, 0.75", tpr(CUT)),
        ("auc", "@, y", normal.cdf(GAP / SQRT_2)),
        (
            "log_loss",
            "1 / (1 + exp(-@)), y",
            mean(&|s, y| -(1.0 - (y - sigmoid(s)).abs()).ln()),
        ),
        (
            "brier",
            "1 / (1 + exp(-@)), y",
            mean(&|s, y| (y - sigmoid(s)).powi(2)),
        ),
        ("mae", "x@, 0", (2.0 / PI).sqrt()),
        ("rmse", "x@, 0", 1.0),
        ("top_k_acc", "[0.75, @], y, 1", tp + tn),
        ("f1", "@ > 0.75, y", 2.0 * tp / (2.0 * tp + fp + fn_)),
        (
            "mcc",
            "@ > 0.75, y",
            (tp * tn - fp * fn_) / ((tp + fp) * (tp + fn_) * (tn + fp) * (tn + fn_)).sqrt(),
        ),
        ("f1", "c@, cy, 'macro'", SKILL + (1.0 - SKILL) / CLASSES),
        ("cohen_kappa", "c@, cy", SKILL),
        (
            "auc",
            "@, y, max_fpr => 0.5",
            (1.0 + (partial - 0.125) / 0.375) / 2.0,
        ),
        (
            "average_precision",
            "@, y",
            mean(&|s, y| y * precision(s)) / PREVALENCE,
        ),
        ("tar_at_far", "@, y, 0.05", tpr(-normal.inverse_cdf(0.05))),
        (
            "far_at_frr",
            "@, y, 0.1",
            fpr(GAP + normal.inverse_cdf(0.1)),
        ),
        ("eer", "@, y", fpr(GAP / 2.0)),
        ("min_dcf", "@, y, 0.2", lowest_cost),
        (
            "precision_at_recall",
            "@, y, 0.8",
            precision(GAP - normal.inverse_cdf(0.8)),
        ),
        (
            "recall_at_precision",
            "@, y, 0.7",
            tpr(cut_at_precision - 0.005),
        ),
        ("demographic_parity_diff", "@ > 0.75, region", 0.0),
        ("equalized_odds_ratio", "@ > 0.75, y, region", 1.0),
        (
            "equal_opportunity_diff",
            "@ > region / 2, y, region",
            tpr(0.0) - tpr(1.0),
        ),
    ]
}

/// Checks every method against `covers` and `rejects`, and prints the table.
async fn simulate(count: usize, resamples: usize, covers: [f64; 2], rejects: f64) {
    let session = Session::new().unwrap();
    register(&session, &trials(count), 8192);
    let share = async |name: String, arguments: String, condition: String| {
        let function = evalql::metrics::find(&name)?;
        let draws = function
            .options()
            .iter()
            .any(|option| option.name == "resamples");
        let options = if draws {
            format!(", resamples => {resamples}")
        } else {
            String::new()
        };
        let per_trial = format!("SELECT {name}({arguments}{options}).* FROM t GROUP BY trial");
        let sql = format!("SELECT avg(coalesce({condition}, false)) FROM ({per_trial})");
        let Leaf::Number(share) = leaves(query(&session, &sql).await.column(0))[0] else {
            panic!("{sql}")
        };
        Some(share)
    };
    let mut failures = Vec::new();
    for (name, arguments, truth) in truths() {
        let (model, rest) = arguments.rsplit_once('@').unwrap();
        let (end, rest) = rest.split_at(rest.find(", ").unwrap());
        let [a, b] = ["a", "b"].map(|column| format!("{model}{column}{end}"));
        let covered = share(
            format!("{name}_ci"),
            format!("{a}{rest}"),
            format!("low <= {truth} AND {truth} <= high"),
        );
        let covered = covered.await.unwrap();
        let rejected = share(
            format!("{name}_test"),
            format!("{a}, {b}{rest}"),
            "p_value < 0.05".into(),
        )
        .await;
        let most = if rest.contains("region") {
            1.0
        } else {
            covers[1]
        };
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        println!(
            "| `{name}({a}{rest})` | {} | {} |",
            percent(covered),
            rejected.map(percent).unwrap_or_default()
        );
        if !(covers[0]..=most).contains(&covered) || rejected.is_some_and(|share| share > rejects) {
            failures.push(name);
        }
    }
    assert!(failures.is_empty(), "{}", failures.iter().join(", "));
}

#[tokio::test(flavor = "multi_thread")]
async fn quick_simulation() {
    simulate(100, 100, [0.85, 1.0], 0.13).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn full_simulation() {
    simulate(1000, 1000, [0.92, 0.98], 0.07).await;
}
