//! DeLong's variance of the AUC, which comes from each row's share of the pairs that it wins.

use super::Estimate;
use crate::summary::{Paired, Point, Roc, Total};

/// The share of the other class that a row between two points is rightly ranked against.
fn placement(roc: &Roc, before: Point, after: Point, positive: bool) -> f64 {
    match positive {
        true => 1.0 - (before.fp + after.fp) / (2.0 * roc.negatives),
        false => (before.tp + after.tp) / (2.0 * roc.positives),
    }
}

/// What turns a class's squared deviations into its part of the variance.
fn scale(roc: &Roc, positive: bool) -> f64 {
    let rows = if positive {
        roc.positives
    } else {
        roc.negatives
    };
    1.0 / (rows * (rows - 1.0))
}

pub(super) fn auc(roc: &Roc, auc: f64) -> Estimate {
    let scales = [false, true].map(|positive| scale(roc, positive));
    let variance = roc.sum(|a, b| {
        let squared = |positive| (placement(roc, a, b, positive) - auc).powi(2);
        (b.fp - a.fp) * squared(false) * scales[0] + (b.tp - a.tp) * squared(true) * scales[1]
    });
    Estimate::normal(auc, variance)
}

pub(super) fn difference(
    paired: &Paired,
    roc: &Roc,
    points: &[Vec<Point>; 2],
    diff: f64,
) -> Estimate {
    let terms = paired.rows.iter().map(|row| {
        let [a, b] = [0, 1].map(|model| {
            let (points, index) = (&points[model], row.points[model] as usize);
            placement(roc, points[index - 1], points[index], row.positive)
        });
        row.weight * (a - b - diff).powi(2) * scale(roc, row.positive)
    });
    Estimate::normal(diff, terms.sum::<Total>().get())
}
