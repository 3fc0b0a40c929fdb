//! What a catalogue entry holds.

use super::parameters::{self as p, Parameter};
use super::{Column, Options, Output, Rank, ScoreList};
use crate::summary::{Bin, Confusion, Label, LabelId, Moments, Outcomes, Result, Retrieval, Roc};

/// The lowest and highest value.
pub type Range = (f64, f64);

pub const UNIT: Range = (0.0, 1.0);
pub const NON_NEGATIVE: Range = (0.0, f64::INFINITY);
pub const UNBOUNDED: Range = (f64::NEG_INFINITY, f64::INFINITY);

/// One metric. Registration, twins, help, completion, the reference and the laws all read this.
#[derive(Debug)]
pub struct Metric {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// Its names in scikit-learn and Fairlearn, for which ours is suggested.
    pub known_as: &'static [&'static str],
    pub arguments: &'static [&'static Parameter],
    /// An option that may also follow the arguments by position.
    pub optional: Option<&'static Parameter>,
    /// Its options, beyond those of [`Formula::options`].
    pub options: &'static [&'static Parameter],
    pub formula: Formula,
    pub range: Range,
    /// Present if the first argument may be a list with a score for each class: the range then.
    pub list_range: Option<Range>,
    pub better: Direction,
    /// The method of its `_ci` twin.
    pub interval: Option<Interval>,
    /// The method of its `_test` twin.
    pub test: Option<Test>,
    pub traits: &'static [Trait],
    pub help: &'static str,
    /// A query on the sample tables.
    pub example: &'static str,
}

impl Metric {
    /// What an entry has unless it, or its family, says otherwise.
    pub(super) const PLAIN: Self = Self {
        name: "",
        aliases: &[],
        known_as: &[],
        arguments: &[&p::PRED, &p::TRUTH],
        optional: None,
        options: &[],
        formula: Formula::Count(|_| f64::NAN),
        range: UNIT,
        list_range: None,
        better: Direction::Higher,
        interval: None,
        test: None,
        traits: &[],
        help: "",
        example: "",
    };

    pub fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Takes many classes with no option.
    AnyLabels,
    /// Means nothing within a group of one true class, which hides that class's false positives.
    NeedsFalsePositives,
    /// Reads single cells of the confusion matrix, not just the totals of each class.
    Cellwise,
    /// Is defined, as 0, in a group where `positive` never occurs.
    Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Higher,
    Lower,
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interval {
    Wilson,
    DeLong,
    RowVariance,
    Simultaneous,
    Bootstrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    McNemar,
    DeLong,
    Differences,
    Bootstrap,
}

/// Hits and misses, whose share of hits is a rate.
pub type Rate = fn(&Outcomes) -> [f64; 2];

/// A formula, by the view of a summary that it reads. NaN is its "undefined".
#[derive(Debug)]
pub enum Formula {
    /// One cell of a binary confusion matrix.
    Count(fn(&Outcomes) -> f64),
    /// A rate for one class, and what it counts as in an average where it is undefined.
    Share(Rate, f64),
    Confusion(fn(&Confusion, &Options) -> f64),
    ConfusionRows(&'static [Column], fn(&Confusion, &mut Output)),
    Roc(fn(&Roc, &Options) -> f64),
    RocRows(
        &'static [Column],
        fn(&Roc, &Options, &mut Output) -> Result<()>,
    ),
    Retrieval(fn(&Retrieval, &Options) -> f64),
    /// The mean of a term over the rows.
    Mean(Term),
    RootMean(Term),
    /// Any function of the moments of several terms.
    Moments(&'static [Term], fn(&[Moments]) -> f64),
    Bins(fn(&[Bin]) -> f64),
    BinRows(&'static [Column], fn(&[Bin], &Options, &mut Output)),
    /// The widest gap between groups in any of these rates, given the lowest and highest.
    Gap(&'static [Rate], fn(f64, f64) -> f64),
    GroupRows(&'static [Column], fn(&[Group], &Options, &mut Output)),
}

impl Formula {
    /// The options that every formula of this kind takes.
    pub fn options(&self) -> &'static [&'static Parameter] {
        match self {
            _ if self.reads_confusion() => {
                &[&p::POSITIVE, &p::THRESHOLD, &p::WEIGHT, &p::IGNORE_CASE]
            }
            Self::Gap(..) | Self::GroupRows(..) => &[
                &p::POSITIVE,
                &p::THRESHOLD,
                &p::WEIGHT,
                &p::MIN_ROWS,
                &p::IGNORE_CASE,
            ],
            Self::Retrieval(_) => &[],
            _ => match self.terms().first() {
                Some(Term::Numbers(_)) => &[&p::WEIGHT],
                Some(Term::Ranks(_)) => &[&p::RANKED, &p::WEIGHT, &p::IGNORE_CASE],
                _ => &[&p::POSITIVE, &p::WEIGHT, &p::IGNORE_CASE],
            },
        }
    }

    pub fn reads_confusion(&self) -> bool {
        matches!(
            self,
            Self::Count(_) | Self::Share(..) | Self::Confusion(_) | Self::ConfusionRows(..)
        )
    }

    /// Whether the model's output is a label, or becomes one at a threshold.
    pub fn reads_predictions(&self) -> bool {
        self.reads_confusion() || matches!(self, Self::Gap(..) | Self::GroupRows(..))
    }

    pub fn terms(&self) -> &[Term] {
        match self {
            Self::Mean(term) | Self::RootMean(term) => std::slice::from_ref(term),
            Self::Moments(terms, _) => terms,
            _ => &[],
        }
    }
}

/// A number for each row of a batch.
#[derive(Debug)]
pub enum Term {
    /// From the prediction minus the truth, and the truth.
    Numbers(Columnwise),
    /// From a probability and its 0 or 1, or else from a list of them and the true class.
    Probabilities(Columnwise, Option<fn(ScoreList, usize) -> f64>),
    /// From the true class's place among the scores.
    Ranks(fn(&[Rank], &Options) -> Vec<f64>),
}

/// The engine shows a term the one kind of input that it reads.
impl Term {
    pub fn of_columns(&self, outputs: &[f64], truths: &[f64]) -> Vec<f64> {
        match self {
            Self::Numbers(term) | Self::Probabilities(term, _) => term(outputs, truths),
            Self::Ranks(_) => Vec::new(),
        }
    }

    #[inline]
    pub fn of_list(&self, probabilities: ScoreList, truth: usize) -> f64 {
        match self {
            Self::Probabilities(_, Some(term)) => term(probabilities, truth),
            _ => f64::NAN,
        }
    }

    pub fn of_ranks(&self, ranks: &[Rank], options: &Options) -> Vec<f64> {
        match self {
            Self::Ranks(term) => term(ranks, options),
            _ => Vec::new(),
        }
    }
}

pub type Columnwise = fn(&[f64], &[f64]) -> Vec<f64>;

/// Makes a [`Columnwise`] of a function of one row, which is inlined and so vectorised.
macro_rules! rowwise {
    ($term:expr) => {
        |outputs, truths| $crate::metrics::metric::map_rows(outputs, truths, $term)
    };
}
pub(super) use rowwise;

#[multiversion::multiversion(targets = "simd")]
pub(super) fn map_rows<F: Fn(f64, f64) -> f64>(
    outputs: &[f64],
    truths: &[f64],
    term: F,
) -> Vec<f64> {
    let mut terms = vec![0.0; outputs.len()];
    for (slot, (&output, &truth)) in terms.iter_mut().zip(outputs.iter().zip(truths)) {
        *slot = term(output, truth);
    }
    terms
}

/// One group of a fairness metric.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub id: LabelId,
    pub label: &'a Label,
    pub outcomes: Outcomes,
    /// Whether any row, of any group, had a fractional weight.
    pub fractional: bool,
}

pub(super) fn share([hits, misses]: [f64; 2]) -> f64 {
    hits / (hits + misses)
}
