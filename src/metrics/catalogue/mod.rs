//! Every metric, one entry each, in a file for each family.

mod fairness;
mod labels;
mod numbers;
mod others;
mod probabilities;
mod retrieval;
mod scores;
mod top_k;
mod verification;

pub use others::{OTHERS, Other};

use super::Metric;

pub struct Family {
    pub title: &'static str,
    pub metrics: &'static [Metric],
}

pub static FAMILIES: &[Family] = &[
    Family {
        title: "Predicted labels",
        metrics: labels::METRICS,
    },
    Family {
        title: "Scores",
        metrics: scores::METRICS,
    },
    Family {
        title: "Verification",
        metrics: verification::METRICS,
    },
    Family {
        title: "A score for each class",
        metrics: top_k::METRICS,
    },
    Family {
        title: "Probabilities",
        metrics: probabilities::METRICS,
    },
    Family {
        title: "Predicted numbers",
        metrics: numbers::METRICS,
    },
    Family {
        title: "Search results",
        metrics: retrieval::METRICS,
    },
    Family {
        title: "Fairness",
        metrics: fairness::METRICS,
    },
];

/// What entries are written with.
mod prelude {
    pub(super) use crate::metrics::ColumnKind::{self, Real};
    pub(super) use crate::metrics::Direction::{Higher, Lower, Neither};
    pub(super) use crate::metrics::metric::{NON_NEGATIVE, Rate, UNBOUNDED, UNIT, rowwise, share};
    pub(super) use crate::metrics::parameters::*;
    pub(super) use crate::metrics::{
        Column, Formula, Interval, Metric, Options, Output, Term, Test, Trait,
    };
    pub(super) use crate::summary::{MARGIN, Point, Result, Roc};

    pub(super) const TPR: Rate = |c| [c.tp, c.fn_];
    pub(super) const FNR: Rate = |c| [c.fn_, c.tp];
    pub(super) const FPR: Rate = |c| [c.fp, c.tn];
    pub(super) const PRECISION: Rate = |c| [c.tp, c.fp];
    pub(super) const SELECTION: Rate = |c| [c.tp + c.fp, c.fn_ + c.tn];
}
