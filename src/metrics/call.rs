//! A function with its constants, applied to the views that its formula reads.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::metric::{Range, Rate, Trait, share};
use super::parameters::{AVERAGE, CLASS_AVERAGE, MAX_FPR, MIN_ROWS, PENALTY};
use super::{Formula, Function, Group, Interval, Options, Output, Twin, find};
use crate::summary::{Bin, Confusion, Moments, Outcomes, Result, Retrieval, Roc, Total};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    pub function: Named,
    pub options: Options,
    /// Whether the first argument is a list.
    pub listed: bool,
}

// An alias, or serde would try to borrow the function from its input.
type Named = &'static Function;

fn write_name<S: Serializer>(function: &Named, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(function.name())
}

fn read_name<'de, D: Deserializer<'de>>(input: D) -> Result<Named, D::Error> {
    let name = String::deserialize(input)?;
    find(&name).ok_or_else(|| de::Error::custom(format!("unknown function {name}")))
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.function, other.function) && self.options == other.options
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.options.to_string().as_str() {
            "" => f.write_str(self.function.name()),
            options => write!(f, "{}({options})", self.function.name()),
        }
    }
}

/// What a call needs of its summary.
impl Call {
    pub fn formula(&self) -> &'static Formula {
        &self.function.metric.formula
    }

    /// Whether predicted labels must be of two classes.
    pub fn is_binary(&self) -> bool {
        !self.function.metric.is(Trait::AnyLabels) && self.average().is_none()
    }

    /// Whether the totals of each class are too little, and every confusion cell is needed.
    pub fn needs_cells(&self) -> bool {
        self.options.has(&PENALTY)
            || self.interval() == Some(Interval::Bootstrap)
            || self.function.metric.is(Trait::Cellwise)
    }

    pub fn needs_spread(&self) -> bool {
        self.function.twin.is_some() || matches!(self.formula(), Formula::Moments(..))
    }

    /// The average over classes, if one is asked for.
    pub fn average(&self) -> Option<&str> {
        self.options
            .choice(&AVERAGE)
            .filter(|&average| average != "binary")
    }

    /// Whether options have made it something that its closed-form twins do not cover.
    pub(super) fn outgrows_closed_form(&self) -> bool {
        self.average().is_some() || self.options.has(&MAX_FPR)
    }

    pub(super) fn interval(&self) -> Option<Interval> {
        match self.function.twin? {
            Twin::Interval(_) if self.outgrows_closed_form() => Some(Interval::Bootstrap),
            Twin::Interval(method) => Some(method),
            Twin::Test(_) => None,
        }
    }

    pub(super) fn range(&self) -> Range {
        let metric = self.function.metric;
        metric
            .list_range
            .filter(|_| self.listed)
            .unwrap_or(metric.range)
    }
}

/// The result for one group. The engine picks the view by the kind of formula.
impl Call {
    pub fn read_confusion(&self, confusion: &Confusion, out: &mut Output) -> Result<()> {
        match (self.formula(), self.function.twin) {
            (Formula::ConfusionRows(_, rows), _) => rows(confusion, out),
            (_, None) => out.push([self.of_confusion(confusion)]),
            (_, Some(_)) => out.push(self.confusion_interval(confusion, out.workspace)?),
        }
        Ok(())
    }

    pub fn read_roc(&self, roc: &Roc, out: &mut Output) -> Result<()> {
        match (self.formula(), self.function.twin) {
            (Formula::RocRows(_, rows), _) => rows(roc, &self.options, out)?,
            (_, None) => out.push([self.of_roc(roc)]),
            (_, Some(_)) => out.push(self.roc_interval(roc, out.workspace)?),
        }
        Ok(())
    }

    /// Averages [`of_roc`](Self::of_roc) over classes, each given with its support.
    pub fn read_classes(&self, classes: impl Iterator<Item = (f64, f64)>, out: &mut Output) {
        let weighted = self.options.choice(&CLASS_AVERAGE) == Some("weighted");
        out.push([mean(classes.map(|(value, support)| {
            (value, if weighted { support } else { 1.0 })
        }))]);
    }

    pub fn read_retrieval(&self, retrieval: &Retrieval, out: &mut Output) {
        if let Formula::Retrieval(formula) = self.formula() {
            out.push([self.within_range(formula(retrieval, &self.options))]);
        }
    }

    /// Reads the moments of each term or, for a test, of each model's term and their difference.
    pub fn read_moments(&self, moments: &[Moments], out: &mut Output) {
        match (self.formula(), self.function.twin) {
            (Formula::Moments(_, formula), _) => out.push([formula(moments)]),
            (_, None) => out.push([self.of_mean(moments[0].mean())]),
            (_, Some(Twin::Interval(_))) => out.push(self.mean_interval(&moments[0])),
            (_, Some(Twin::Test(_))) => out.push(self.mean_test(moments)),
        }
    }

    pub fn read_bins(&self, bins: &[Bin], out: &mut Output) {
        match self.formula() {
            Formula::Bins(formula) => out.push([formula(bins)]),
            Formula::BinRows(_, rows) => rows(bins, &self.options, out),
            _ => {}
        }
    }

    /// Reads groups that are sorted by label.
    pub fn read_groups(&self, groups: &[Group], out: &mut Output) {
        let fewest = self.options.number(&MIN_ROWS) * (1.0 - crate::summary::MARGIN);
        let large = groups
            .iter()
            .filter(|group| group.outcomes.total() >= fewest);
        let groups: Vec<Group> = large.copied().collect();
        match (self.formula(), self.function.twin) {
            (Formula::GroupRows(_, rows), _) => rows(&groups, &self.options, out),
            (Formula::Gap(rates, gap), None) => out.push([self.of_groups(&groups, rates, *gap)]),
            (Formula::Gap(rates, gap), _) => out.push(self.gap_interval(&groups, rates, *gap)),
            _ => {}
        }
    }
}

/// The metric's own number, which twins compute too.
impl Call {
    pub(super) fn of_confusion(&self, confusion: &Confusion) -> f64 {
        self.within_range(match self.formula() {
            Formula::Count(count) => count(&confusion.positive()),
            Formula::Share(rate, undefined) => averaged(confusion, &self.options, rate, *undefined),
            Formula::Confusion(formula) => formula(confusion, &self.options),
            _ => f64::NAN,
        })
    }

    pub fn of_roc(&self, roc: &Roc) -> f64 {
        match self.formula() {
            Formula::Roc(formula) => self.within_range(formula(roc, &self.options)),
            _ => f64::NAN,
        }
    }

    pub(super) fn of_mean(&self, mean: f64) -> f64 {
        self.within_range(match self.formula() {
            Formula::RootMean(_) => mean.sqrt(),
            _ => mean,
        })
    }

    pub(super) fn of_groups(
        &self,
        groups: &[Group],
        rates: &[Rate],
        gap: fn(f64, f64) -> f64,
    ) -> f64 {
        self.worst(rates.iter().map(|rate| {
            let shares = groups.iter().map(|group| share(rate(&group.outcomes)));
            match itertools::Itertools::minmax(shares.filter(|share| !share.is_nan())) {
                itertools::MinMaxResult::MinMax(lowest, highest) => gap(lowest, highest),
                _ => f64::NAN,
            }
        }))
    }

    /// The worst of several values, which is undefined if any is.
    pub(super) fn worst(&self, values: impl Iterator<Item = f64>) -> f64 {
        let lower_is_better = self.function.metric.better == super::Direction::Lower;
        let worse = |a: f64, b: f64| {
            if a.is_nan() || (a > b) == lower_is_better && !b.is_nan() {
                a
            } else {
                b
            }
        };
        values.reduce(worse).unwrap_or(f64::NAN)
    }

    /// Takes off what rounding has put beyond the range.
    fn within_range(&self, value: f64) -> f64 {
        let (lowest, highest) = self.range();
        value.clamp(lowest, highest)
    }
}

/// A rate for the positive class, or its average over the classes.
pub(super) fn averaged(
    confusion: &Confusion,
    options: &Options,
    rate: impl Fn(&Outcomes) -> [f64; 2],
    undefined: f64,
) -> f64 {
    let classes = confusion.classes().map(|class| class.outcomes);
    let term = |outcomes: &Outcomes| Some(share(rate(outcomes))).filter(|t| !t.is_nan());
    let term = |outcomes: &Outcomes| term(outcomes).unwrap_or(undefined);
    match options.choice(&AVERAGE) {
        Some("macro") => mean(classes.map(|outcomes| (term(&outcomes), 1.0))),
        Some("weighted") => mean(classes.map(|outcomes| (term(&outcomes), outcomes.support()))),
        Some("micro") => classes
            .reduce(|a, b| a + b)
            .map_or(f64::NAN, |all| term(&all)),
        _ => share(rate(&confusion.positive())),
    }
}

/// The mean of values, each given with its weight.
pub(super) fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut sum, mut total) = (Total::default(), Total::default());
    for (value, weight) in values {
        sum += value * weight;
        total += weight;
    }
    sum.get() / total.get()
}
