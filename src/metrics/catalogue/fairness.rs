//! Gaps between groups, under Fairlearn's names.

use super::prelude::*;
use crate::metrics::Group;
use crate::metrics::twins::{normal_quantile, wilson};

const REFERENCE: Parameter = Parameter {
    name: "reference",
    kind: Kind::Label,
    help: "the group that ratios are taken to (the largest)",
};

const DIFFERENCE: fn(f64, f64) -> f64 = |lowest, highest| highest - lowest;
const RATIO: fn(f64, f64) -> f64 = |lowest, highest| lowest / highest;

const RATIO_GAP: Metric = Metric {
    arguments: &[&PRED, &TRUTH, &GROUP],
    interval: Some(Interval::Simultaneous),
    ..Metric::PLAIN
};

const DIFFERENCE_GAP: Metric = Metric {
    better: Lower,
    ..RATIO_GAP
};

/// The rates of `fairness_report`, in the order of its columns.
const REPORTED: [Rate; 6] = [
    |c| [c.support(), c.fp + c.tn],
    SELECTION,
    TPR,
    FNR,
    FPR,
    PRECISION,
];

macro_rules! report_columns {
    ($($rate:literal),*) => {
        &[
            Column("group", ColumnKind::Group),
            Column("n", ColumnKind::Count),
            $(
                Column($rate, Real),
                Column(concat!($rate, "_low"), Real),
                Column(concat!($rate, "_high"), Real),
                Column(concat!($rate, "_ratio"), Real),
            )*
        ]
    };
}

pub const METRICS: &[Metric] = &[
    Metric {
        name: "demographic_parity_diff",
        known_as: &["demographic_parity_difference"],
        arguments: &[&PRED, &GROUP],
        formula: Formula::Gap(&[SELECTION], DIFFERENCE),
        help: "The highest selection rate of any group minus the lowest.",
        example: "SELECT demographic_parity_diff(p, sex) FROM preds",
        ..DIFFERENCE_GAP
    },
    Metric {
        name: "demographic_parity_ratio",
        arguments: &[&PRED, &GROUP],
        formula: Formula::Gap(&[SELECTION], RATIO),
        help: "The lowest selection rate over the highest: the ratio of the four-fifths rule.",
        example: "SELECT demographic_parity_ratio(p, struct(sex, class)) FROM preds",
        ..RATIO_GAP
    },
    Metric {
        name: "equal_opportunity_diff",
        known_as: &["equal_opportunity_difference"],
        formula: Formula::Gap(&[TPR], DIFFERENCE),
        help: "The highest TPR of any group minus the lowest.",
        example: "SELECT equal_opportunity_diff(p, y, sex) FROM preds",
        ..DIFFERENCE_GAP
    },
    Metric {
        name: "equal_opportunity_ratio",
        formula: Formula::Gap(&[TPR], RATIO),
        help: "The lowest TPR of any group over the highest.",
        example: "SELECT equal_opportunity_ratio(p, y, sex) FROM preds",
        ..RATIO_GAP
    },
    Metric {
        name: "equalized_odds_diff",
        known_as: &["equalized_odds_difference"],
        formula: Formula::Gap(&[TPR, FPR], DIFFERENCE),
        help: "The larger of the differences in TPR and in FPR; NULL if either is.",
        example: "SELECT equalized_odds_diff(p, y, sex) FROM preds",
        ..DIFFERENCE_GAP
    },
    Metric {
        name: "equalized_odds_ratio",
        formula: Formula::Gap(&[TPR, FPR], RATIO),
        help: "The smaller of the ratios of TPR and of FPR; NULL if either is.",
        example: "SELECT equalized_odds_ratio(p, y, sex) FROM preds",
        ..RATIO_GAP
    },
    Metric {
        name: "predictive_parity_diff",
        formula: Formula::Gap(&[PRECISION], DIFFERENCE),
        help: "The highest precision of any group minus the lowest.",
        example: "SELECT predictive_parity_diff(p, y, sex) FROM preds",
        ..DIFFERENCE_GAP
    },
    Metric {
        name: "predictive_parity_ratio",
        formula: Formula::Gap(&[PRECISION], RATIO),
        help: "The lowest precision of any group over the highest.",
        example: "SELECT predictive_parity_ratio(p, y, sex) FROM preds",
        ..RATIO_GAP
    },
    Metric {
        name: "fairness_report",
        options: &[&REFERENCE, &LEVEL],
        formula: Formula::GroupRows(
            report_columns!(
                "base_rate",
                "selection_rate",
                "tpr",
                "fnr",
                "fpr",
                "precision"
            ),
            report,
        ),
        interval: None,
        help: "Each group's rates, with their Wilson intervals and their ratios to a reference \
               group.",
        example: "SELECT fairness_report(p, y, sex).* FROM preds",
        ..RATIO_GAP
    },
];

fn report(groups: &[Group], options: &Options, out: &mut Output) {
    let size = |group: &Group| group.outcomes.total();
    let reference = match options.label(&REFERENCE) {
        Some(label) => groups.iter().find(|group| *group.label == label),
        None => groups.iter().reduce(|a, b| {
            if size(b) > size(a) * (1.0 + MARGIN) {
                b
            } else {
                a
            }
        }),
    };
    let z = normal_quantile(options.number(&LEVEL));
    for group in groups {
        out.push([group.id.into(), size(group)]);
        for rate in REPORTED {
            let split = rate(&group.outcomes);
            let [low, high] = if group.fractional {
                [f64::NAN; 2]
            } else {
                wilson(split, z)
            };
            let base = reference
                .map(|group| share(rate(&group.outcomes)))
                .filter(|&b| b > 0.0);
            out.push([
                share(split),
                low,
                high,
                share(split) / base.unwrap_or(f64::NAN),
            ]);
        }
    }
}
