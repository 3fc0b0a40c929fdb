//! Verification, where a genuine pair is a positive and an impostor a negative.

use itertools::Itertools;

use super::prelude::*;
use super::scores::RANKING;
use crate::metrics::Constant;

const FAR: Parameter = Parameter {
    name: "far",
    kind: Kind::Number(FRACTION, None),
    help: "the false-accept rate to allow",
};

const FARS: Parameter = Parameter {
    name: "fars",
    kind: Kind::Numbers(FRACTION),
    help: "a list of false-accept rates",
};

const FRR: Parameter = Parameter {
    name: "frr",
    kind: Kind::Number(FRACTION, None),
    help: "the false-reject rate to allow",
};

/// No threshold lies on the line between two points.
const POINT_METHOD: Parameter = Parameter {
    kind: Kind::Choice(&["at_most", "nearest"]),
    help: "'at_most' (the default) never exceeds the FAR; 'nearest' takes the closest FAR",
    ..METHOD
};

const P_TARGET: Parameter = Parameter {
    name: "p_target",
    kind: Kind::Number(INNER_FRACTION, None),
    help: "the prior probability of a genuine pair",
};

const C_MISS: Parameter = Parameter {
    name: "c_miss",
    kind: Kind::Number(ABOVE_ZERO, Some(1.0)),
    help: "the cost of a false reject (1)",
};

const C_FA: Parameter = Parameter {
    name: "c_fa",
    help: "the cost of a false accept (1)",
    ..C_MISS
};

const AT_THRESHOLD: Metric = Metric {
    arguments: &[&SCORE, &TRUTH, &THRESHOLD],
    interval: Some(Interval::Wilson),
    ..Metric::PLAIN
};

const ERROR_RATE: Metric = Metric {
    better: Lower,
    interval: Some(Interval::Bootstrap),
    ..RANKING
};

const AT_FAR: Metric = Metric {
    arguments: &[&SCORE, &TRUTH, &FAR],
    options: &[&METHOD],
    ..ERROR_RATE
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "tar",
        formula: Formula::Share(TPR, 0.0),
        help: "The true-accept rate: the share of genuine pairs at or above `threshold`.",
        example: "SELECT tar(score, same, 0.8) FROM pairs",
        ..AT_THRESHOLD
    },
    Metric {
        name: "far",
        formula: Formula::Share(FPR, 1.0),
        better: Lower,
        help: "The false-accept rate: the share of impostors at or above `threshold`.",
        example: "SELECT far(score, same, 0.8) FROM pairs",
        ..AT_THRESHOLD
    },
    Metric {
        name: "frr",
        formula: Formula::Share(FNR, 1.0),
        better: Lower,
        help: "The false-reject rate: the share of genuine pairs below `threshold`.",
        example: "SELECT frr(score, same, 0.8) FROM pairs",
        ..AT_THRESHOLD
    },
    Metric {
        name: "tar_at_far",
        formula: Formula::Roc(|roc, options| roc.tpr(at_far(roc, options.number(&FAR), options))),
        better: Higher,
        test: Some(Test::Bootstrap),
        help: "TAR at the last ROC point whose FAR is at most `far`.",
        example: "SELECT tar_at_far(score, same, 0.01) FROM pairs",
        ..AT_FAR
    },
    Metric {
        name: "frr_at_far",
        formula: Formula::Roc(|roc, options| roc.fnr(at_far(roc, options.number(&FAR), options))),
        help: "1 − `tar_at_far`.",
        example: "SELECT frr_at_far(score, same, 0.01) FROM pairs",
        ..AT_FAR
    },
    Metric {
        name: "threshold_at_far",
        options: &[&POINT_METHOD],
        formula: Formula::Roc(|roc, options| {
            threshold(roc, at_far(roc, options.number(&FAR), options))
        }),
        range: UNBOUNDED,
        better: Neither,
        interval: None,
        help: "The threshold at which `tar` equals `tar_at_far`.",
        example: "SELECT threshold_at_far(score, same, 0.01) FROM pairs",
        ..AT_FAR
    },
    Metric {
        name: "operating_points",
        arguments: &[&SCORE, &TRUTH, &FARS],
        options: &[&POINT_METHOD],
        formula: Formula::RocRows(
            &[
                Column("target_far", Real),
                Column("threshold", Real),
                Column("tar", Real),
                Column("far", Real),
                Column("false_accepts", ColumnKind::Count),
                Column("impostors", ColumnKind::Count),
            ],
            |roc, options, out| {
                let targets = options.list(&FARS).iter().filter_map(Constant::number);
                for target in targets.sorted_by(f64::total_cmp) {
                    let point = at_far(roc, target, options);
                    let (tar, far) = (roc.tpr(point), roc.fpr(point));
                    out.push([
                        target,
                        threshold(roc, point),
                        tar,
                        far,
                        point.fp,
                        roc.negatives,
                    ]);
                }
                Ok(())
            },
        ),
        help: "`tar_at_far` and its threshold at several FARs. The counts show when a target is \
               finer than the data.",
        example: "SELECT operating_points(score, same, [0.001, 0.01, 0.1]).* FROM pairs",
        ..RANKING
    },
    Metric {
        name: "far_at_frr",
        arguments: &[&SCORE, &TRUTH, &FRR],
        formula: Formula::Roc(|roc, options| {
            let allowed = options.number(&FRR) + MARGIN;
            let within = |point| roc.fnr(point) <= allowed;
            match within(Point::ORIGIN) {
                true => roc.fpr(Point::ORIGIN),
                false => roc
                    .crossing(within)
                    .1
                    .map_or(f64::NAN, |point| roc.fpr(point)),
            }
        }),
        help: "FAR at the first ROC point whose FRR is at most `frr`.",
        example: "SELECT far_at_frr(score, same, 0.1) FROM pairs",
        ..ERROR_RATE
    },
    Metric {
        name: "eer",
        formula: Formula::Roc(|roc, _| {
            let excess = |point| roc.fpr(point) - roc.fnr(point);
            let (a, Some(b)) = roc.crossing(|point| excess(point) >= 0.0) else {
                return f64::NAN;
            };
            roc.fpr(between(a, b, excess(a) / (excess(a) - excess(b))))
        }),
        test: Some(Test::Bootstrap),
        help: "The equal error rate: where the ROC, drawn with straight lines, crosses FAR = FRR.",
        example: "SELECT eer(score, same) FROM pairs",
        ..ERROR_RATE
    },
    Metric {
        name: "min_dcf",
        arguments: &[&SCORE, &TRUTH, &P_TARGET],
        options: &[&C_MISS, &C_FA],
        formula: Formula::Roc(|roc, options| {
            let prior = options.number(&P_TARGET);
            let miss = options.number(&C_MISS) * prior;
            let accept = options.number(&C_FA) * (1.0 - prior);
            let lowest = -roc.max(|point| -(miss * roc.fnr(point) + accept * roc.fpr(point)));
            // Rejecting everything costs `miss`, which the range caps this at.
            lowest / miss.min(accept)
        }),
        help: "The lowest detection cost at any threshold, over that of the better blind choice.",
        example: "SELECT min_dcf(score, same, 0.05) FROM pairs",
        ..ERROR_RATE
    },
];

/// The point that `method` takes for `far`. Its counts are NaN unless both classes occur.
fn at_far(roc: &Roc, far: f64, options: &Options) -> Point {
    if !roc.has_both_classes() {
        return Point {
            key: 0,
            tp: f64::NAN,
            fp: f64::NAN,
        };
    }
    let around = |far: f64| roc.crossing(|point| roc.fpr(point) > far + MARGIN);
    let (within, beyond) = around(far);
    let Some(beyond) = beyond else { return within };
    let (short, over) = ((far - roc.fpr(within)).max(0.0), roc.fpr(beyond) - far);
    match options.choice(&METHOD) {
        Some("nearest") if over <= short + MARGIN => around(roc.fpr(beyond)).0,
        Some("interpolate") => between(within, beyond, short / (short + over)),
        _ => within,
    }
}

/// The threshold that accepts just what `point` does. None rejects a score of +inf.
fn threshold(roc: &Roc, point: Point) -> f64 {
    let top_score = || {
        roc.crossing(|p| p.tp + p.fp > 0.0)
            .1
            .map(|top| roc.threshold(top))
    };
    let unreachable = point.tp + point.fp == 0.0 && top_score() == Some(f64::INFINITY);
    if point.tp.is_nan() || unreachable {
        f64::NAN
    } else {
        roc.threshold(point)
    }
}

fn between(a: Point, b: Point, fraction: f64) -> Point {
    Point {
        tp: a.tp + fraction * (b.tp - a.tp),
        fp: a.fp + fraction * (b.fp - a.fp),
        ..a
    }
}
