//! Summaries of predicted labels, from the cheapest to the most detailed.

use foldhash::{HashMap, HashSet};

use super::tally::Tally;
use super::{LabelId, Reader, Result, Summary, Total, Writer};

/// The four cells of a binary problem.
#[derive(Debug, Default)]
pub struct Counts([Total; 4]);

impl Counts {
    /// Adds to a cell whose labels are 0 or 1.
    #[inline]
    pub fn add(&mut self, cell: Cell, weight: f64) {
        self.0[(2 * cell.truth + cell.pred) as usize & 3] += weight;
    }

    /// The cells that occur, given the negative labels of `pred` and `truth`.
    pub fn cells(&self, negatives: [LabelId; 2]) -> impl Iterator<Item = (Cell, f64)> {
        let [pred, truth] = negatives.map(|negative| [negative, 1]);
        let cell = move |index: usize| Cell::new(pred[index & 1], truth[index >> 1]);
        let weights = self.0.map(Total::get).into_iter().enumerate();
        weights
            .map(move |(index, weight)| (cell(index), weight))
            .filter(|(_, weight)| *weight > 0.0)
    }
}

impl Summary for Counts {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.value(self.0);
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        add_each(&mut self.0, input.value()?);
        Ok(())
    }

    fn heap_size(&self) -> usize {
        0
    }
}

/// The totals of each class.
#[derive(Debug, Default)]
pub struct Classes {
    /// The first rows as they came. A small group among many classes needs nothing more.
    first: Vec<(LabelId, LabelId, f64)>,
    /// False negatives, true positives, false positives, and a slot that spares a branch.
    totals: Tally<[Total; 4]>,
}

impl Classes {
    const FIRST_ROWS: usize = 32;

    #[inline]
    pub fn add(&mut self, pred: LabelId, truth: LabelId, weight: f64) {
        if self.first.len() < Self::FIRST_ROWS {
            return self.first.push((pred, truth, weight));
        }
        let [of_truth, of_pred] = Self::slots(pred, truth);
        self.totals.at(truth)[of_truth as usize] += weight;
        self.totals.at(pred)[of_pred as usize] += weight;
    }

    /// Where a row counts for its true class, and for its predicted one.
    #[inline]
    pub fn slots(pred: LabelId, truth: LabelId) -> [u32; 2] {
        let hit = u32::from(pred == truth);
        [hit, 2 + hit]
    }

    /// Adds unweighted rows that were counted by class and slot.
    pub fn add_counts(&mut self, counts: &[[u32; 4]]) {
        for (id, counts) in (0..).zip(counts).filter(|(_, counts)| **counts != [0; 4]) {
            for (total, &count) in self.totals.at(id).iter_mut().zip(counts) {
                total.plus_whole(count.into());
            }
        }
    }

    /// Classes with their `[fn, tp, fp]`. Those of a class that comes again add up.
    pub fn iter(&self) -> impl Iterator<Item = (LabelId, [f64; 3])> {
        let first = self.first.iter().flat_map(|&(pred, truth, weight)| {
            let hit = weight * f64::from(pred == truth);
            [
                (truth, [weight - hit, hit, 0.0]),
                (pred, [0.0, 0.0, weight - hit]),
            ]
        });
        let totals = self.totals.iter();
        first.chain(
            totals.map(|(id, [missed, hit, wrong, _])| (id, [missed, hit, wrong].map(Total::get))),
        )
    }
}

impl Summary for Classes {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.count(self.first.len());
        for &(pred, truth, weight) in &self.first {
            out.label(pred);
            out.label(truth);
            out.value(weight);
        }
        out.count(self.totals.iter().count());
        for (id, totals) in self.totals.iter() {
            out.label(id);
            out.value(totals);
        }
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        for _ in 0..input.count()? {
            self.add(input.label()?, input.label()?, input.value()?);
        }
        for _ in 0..input.count()? {
            add_each(self.totals.at(input.label()?), input.value()?);
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        self.first.capacity() * size_of::<(LabelId, LabelId, f64)>() + self.totals.heap_size()
    }
}

/// A combination of labels in one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub pred: LabelId,
    pub truth: LabelId,
    /// A second model's prediction, or the row's group in a fairness metric.
    pub third: LabelId,
}

impl Cell {
    pub fn new(pred: LabelId, truth: LabelId) -> Self {
        let third = 0;
        Self { pred, truth, third }
    }

    fn ids(self) -> [LabelId; 3] {
        [self.pred, self.truth, self.third]
    }
}

/// The weight of each combination of labels that occurs.
#[derive(Debug, Default)]
pub struct Cells {
    weights: HashMap<Cell, Total>,
    /// Whether some weight was not a whole number of rows.
    pub fractional: bool,
}

impl Cells {
    #[inline]
    pub fn add(&mut self, cell: Cell, weight: f64) {
        self.fractional |= weight != weight as u64 as f64;
        *self.weights.entry(cell).or_default() += weight;
    }

    /// The cells, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, f64)> {
        self.weights.iter().map(|(cell, w)| (*cell, w.get()))
    }
}

impl Summary for Cells {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.value(u8::from(self.fractional));
        // Each label is spelled once, however many cells it is in.
        let ids: HashSet<_> = self.weights.keys().flat_map(|cell| cell.ids()).collect();
        out.count(ids.len());
        for id in ids {
            out.value(id);
            out.label(id);
        }
        out.count(self.weights.len());
        for (cell, &weight) in &self.weights {
            out.value(cell.ids());
            out.value(weight);
        }
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.fractional |= input.value::<u8>()? != 0;
        let ids = (0..input.count()?).map(|_| Ok((input.value()?, input.label()?)));
        let ids: HashMap<LabelId, LabelId> = ids.collect::<Result<_>>()?;
        let count = input.count()?;
        self.weights
            .reserve(count.saturating_sub(self.weights.len()));
        for _ in 0..count {
            let [pred, truth, third] = input.value::<[LabelId; 3]>()?.map(|theirs| ids[&theirs]);
            let cell = Cell { pred, truth, third };
            *self.weights.entry(cell).or_default() += input.value::<Total>()?;
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        self.weights.capacity() * (size_of::<(Cell, Total)>() + 1)
    }
}

pub(super) fn add_each<const N: usize>(totals: &mut [Total; N], more: [Total; N]) {
    for (total, term) in totals.iter_mut().zip(more) {
        *total += term;
    }
}
