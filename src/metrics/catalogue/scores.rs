//! Metrics of how well scores rank positives above negatives.

use super::prelude::*;

const MAX_POINTS: Parameter = Parameter {
    name: "max_points",
    kind: Kind::Number(
        Domain(
            |n| n >= 2.0 && n.fract() == 0.0,
            "a whole number, 2 or more",
        ),
        None,
    ),
    help: "keeps at most this many true points, both ends among them",
};

const RECALL: Parameter = Parameter {
    name: "recall",
    kind: Kind::Number(FRACTION, None),
    help: "the least recall to accept",
};

const LEAST_PRECISION: Parameter = Parameter {
    name: "precision",
    kind: Kind::Number(FRACTION, None),
    help: "the least precision to accept",
};

pub(super) const RANKING: Metric = Metric {
    arguments: &[&SCORE, &TRUTH],
    ..Metric::PLAIN
};

const AREA: Metric = Metric {
    optional: Some(&CLASS_AVERAGE),
    list_range: Some(UNIT),
    ..RANKING
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "auc",
        aliases: &["roc_auc"],
        known_as: &["roc_auc_score"],
        options: &[&MAX_FPR],
        formula: Formula::Roc(|roc, options| match options.number(&MAX_FPR) {
            max_fpr if max_fpr < 1.0 => partial_auc(roc, max_fpr),
            _ => {
                roc.sum(|a, b| (b.fp - a.fp) * (a.tp + b.tp))
                    / (2.0 * roc.positives * roc.negatives)
            }
        }),
        interval: Some(Interval::DeLong),
        test: Some(Test::DeLong),
        help: "The area under the ROC: the chance that a positive outscores a negative, a tie \
               counting half. Given a list of scores, it averages each class in `truth` against \
               the rest.",
        example: "SELECT auc(score, y) FROM preds",
        ..AREA
    },
    Metric {
        name: "average_precision",
        aliases: &["pr_auc"],
        known_as: &["average_precision_score"],
        formula: Formula::Roc(|roc, _| {
            roc.sum(|a, b| (b.tp - a.tp) * b.precision()) / roc.positives
        }),
        interval: Some(Interval::Bootstrap),
        test: Some(Test::Bootstrap),
        help: "The step area under the precision-recall curve. Given a list of scores, it \
               averages each class in `truth` against the rest.",
        example: "SELECT average_precision(score, y) FROM preds",
        ..AREA
    },
    Metric {
        name: "ks",
        formula: Formula::Roc(|roc, _| roc.max(|point| (roc.tpr(point) - roc.fpr(point)).abs())),
        help: "The Kolmogorov-Smirnov statistic: the largest |TPR − FPR|.",
        example: "SELECT ks(score, y) FROM preds",
        ..RANKING
    },
    Metric {
        name: "precision_at_recall",
        arguments: &[&SCORE, &TRUTH, &RECALL],
        formula: Formula::Roc(|roc, options| {
            let least = options.number(&RECALL) - MARGIN;
            roc.max(|point| {
                if roc.tpr(point) >= least {
                    point.precision()
                } else {
                    f64::NAN
                }
            })
        }),
        interval: Some(Interval::Bootstrap),
        help: "The best precision among the thresholds that reach `recall`.",
        example: "SELECT precision_at_recall(score, y, 0.9) FROM preds",
        ..RANKING
    },
    Metric {
        name: "recall_at_precision",
        arguments: &[&SCORE, &TRUTH, &LEAST_PRECISION],
        formula: Formula::Roc(|roc, options| {
            let least = options.number(&LEAST_PRECISION) - MARGIN;
            roc.max(|point| {
                if point.precision() >= least {
                    roc.tpr(point)
                } else {
                    f64::NAN
                }
            })
        }),
        interval: Some(Interval::Bootstrap),
        help: "The best recall among the thresholds that reach `precision`; NULL if none does.",
        example: "SELECT recall_at_precision(score, y, 0.8) FROM preds",
        ..RANKING
    },
    Metric {
        name: "best_f1",
        formula: Formula::Roc(|roc, _| best_f1(roc)),
        help: "The highest F1 at any threshold.",
        example: "SELECT best_f1(score, y) FROM preds",
        ..RANKING
    },
    Metric {
        name: "best_f1_threshold",
        formula: Formula::Roc(|roc, _| {
            let tied = best_f1(roc) * (1.0 - 8.0 * f64::EPSILON);
            let best = roc.first(|point| f1(roc, point) >= tied);
            best.map_or(f64::NAN, |point| roc.threshold(point))
        }),
        range: UNBOUNDED,
        better: Neither,
        help: "The threshold with the highest F1; the highest one wins a tie.",
        example: "SELECT best_f1_threshold(score, y) FROM preds",
        ..RANKING
    },
    Metric {
        name: "roc_curve",
        known_as: &["det_curve"],
        options: &[&MAX_POINTS],
        formula: Formula::RocRows(
            &[
                Column("threshold", Real),
                Column("fpr", Real),
                Column("tpr", Real),
            ],
            |roc, options, out| {
                let row = |point| [roc.threshold(point), roc.fpr(point), roc.tpr(point)];
                out.push(row(Point::ORIGIN));
                curve(roc, options.number(&MAX_POINTS), false, row, out)
            },
        ),
        help: "The ROC, from (+inf, 0, 0) down through every distinct score.",
        example: "SELECT roc_curve(score, y, max_points => 10).* FROM preds",
        ..RANKING
    },
    Metric {
        name: "pr_curve",
        known_as: &["precision_recall_curve"],
        options: &[&MAX_POINTS],
        formula: Formula::RocRows(
            &[
                Column("threshold", Real),
                Column("precision", Real),
                Column("recall", Real),
            ],
            |roc, options, out| {
                let row = |point| [roc.threshold(point), point.precision(), roc.tpr(point)];
                curve(roc, options.number(&MAX_POINTS), true, row, out)
            },
        ),
        help: "Precision and recall at every distinct score, from the highest down.",
        example: "SELECT pr_curve(score, y, max_points => 10).* FROM preds",
        ..RANKING
    },
];

fn partial_auc(roc: &Roc, max_fpr: f64) -> f64 {
    let edge = max_fpr * roc.negatives;
    let area = roc.sum(|a, b| match b.fp.min(edge) - a.fp {
        width if width > 0.0 => width * (a.tp + (b.tp - a.tp) * width / (b.fp - a.fp) / 2.0),
        _ => 0.0,
    });
    let (mean_tpr, by_chance) = (area / (roc.positives * edge), max_fpr / 2.0);
    (1.0 + (mean_tpr - by_chance) / (1.0 - by_chance)) / 2.0
}

fn f1(roc: &Roc, point: Point) -> f64 {
    2.0 * point.tp / (roc.positives + point.tp + point.fp)
}

fn best_f1(roc: &Roc) -> f64 {
    if roc.positives > 0.0 {
        roc.max(|point| f1(roc, point))
    } else {
        f64::NAN
    }
}

/// Writes a row for each point past the origin. A curve of more than `most` points, counting
/// the origin unless it `starts_at_first_score`, keeps points spread along its length.
fn curve(
    roc: &Roc,
    most: f64,
    starts_at_first_score: bool,
    row: impl Fn(Point) -> [f64; 3] + Sync,
    out: &mut Output,
) -> Result<()> {
    let points = roc.count() + usize::from(!starts_at_first_score);
    out.make_room(points.min(most as usize))?;
    let stage = |point: Point| {
        // The fourth root saves points for low rates, which a log axis stretches. `min` drops
        // the NaN of an absent class.
        let rate = |rate: f64| (rate + MARGIN * f64::from(rate > 0.0)).min(1.0);
        let (tpr, fpr) = (rate(roc.tpr(point)), rate(roc.fpr(point)));
        ((tpr + fpr + fpr.sqrt().sqrt()) / 3.0 * (most - 1.0)) as i64
    };
    let last_key = roc.last_key();
    let rows = roc.select(|before, point| {
        let first = before.tp + before.fp == 0.0;
        let last = point.key == last_key;
        let new_stage = || stage(point) > stage(before) && stage(point) < most as i64 - 1;
        let keep = points as f64 <= most || last || (first && starts_at_first_score) || new_stage();
        keep.then(|| row(point))
    });
    out.push(rows.into_iter().flatten());
    Ok(())
}
