//! Predicted labels, counted.

use itertools::Itertools;

use super::counting::{Labelled, class_counts_by_key};
use super::{Feed, Reading};
use crate::engine::decode::Batch;
use crate::engine::spec::Recipe;
use crate::engine::witness::Witness;
use crate::metrics::{Group, Role};
use crate::summary::{Cell, Cells, Classes, Confusion, Counts, Labels, Outcomes, Result};

fn read_confusion(confusion: &Confusion, reading: &mut Reading) -> Result<()> {
    reading
        .each()
        .try_for_each(|(call, out)| call.read_confusion(confusion, out))
}

pub struct Binary {
    /// Whether predictions have labels of their own, rather than just being positive or not.
    labelled_predictions: bool,
}

impl Feed for Binary {
    type Summary = Counts;
    type Scratch = Confusion;
    const BYTES_PER_ROW: usize = 0;

    fn new(recipe: &Recipe) -> Self {
        Self {
            labelled_predictions: !recipe.types.has_boolean_labels(),
        }
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Counts]) -> Result<()> {
        Labelled::read(batch)?.each_cell(batch, |group, cell, weight| {
            summaries[group].add(cell, weight)
        });
        Ok(())
    }

    fn read(
        &self,
        counts: &mut Counts,
        confusion: &mut Confusion,
        reading: &mut Reading,
    ) -> Result<()> {
        // A metric of any labels may be reading too, and to it 0 and -1 are not the same.
        let negative = |position| match reading.witness.saw(Witness::minus_one(position)) {
            true => Labels::MINUS_ONE,
            false => Labels::ZERO,
        };
        let negatives = [
            negative(usize::from(!self.labelled_predictions)),
            negative(1),
        ];
        confusion.fill_from_cells(counts.cells(negatives), reading.labels);
        read_confusion(confusion, reading)
    }
}

pub struct PerClass;

impl Feed for PerClass {
    type Summary = Classes;
    type Scratch = Confusion;
    const BYTES_PER_ROW: usize = 128;

    fn new(_: &Recipe) -> Self {
        Self
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Classes]) -> Result<()> {
        let mut add_counts = |(counts, classes): (Vec<u32>, usize)| {
            let groups = summaries
                .iter_mut()
                .zip(counts.as_chunks().0.chunks(classes));
            groups.for_each(|(summary, counts)| summary.add_counts(counts));
        };
        if let Some(counts) = class_counts_by_key(batch) {
            add_counts(counts);
            return Ok(());
        }
        let labelled = Labelled::read(batch)?;
        match labelled.class_counts(batch) {
            Some(counts) => add_counts(counts),
            None => labelled.each_cell(batch, |group, cell, weight| {
                summaries[group].add(cell.pred, cell.truth, weight)
            }),
        }
        Ok(())
    }

    fn read(
        &self,
        classes: &mut Classes,
        confusion: &mut Confusion,
        reading: &mut Reading,
    ) -> Result<()> {
        confusion.fill_from_classes(classes, reading.labels);
        read_confusion(confusion, reading)
    }
}

/// By what the third label of a cell is.
pub enum PerCell {
    Plain,
    Paired,
    Fairness,
}

impl Feed for PerCell {
    type Summary = Cells;
    type Scratch = Confusion;
    const BYTES_PER_ROW: usize = 64;

    fn new(Recipe { spec, .. }: &Recipe) -> Self {
        match (spec.has(Role::SecondOutput), spec.has(Role::Group)) {
            (true, _) => Self::Paired,
            (_, true) => Self::Fairness,
            _ => Self::Plain,
        }
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Cells]) -> Result<()> {
        Labelled::read(batch)?.each_cell(batch, |group, cell, weight| {
            summaries[group].add(cell, weight)
        });
        Ok(())
    }

    fn read(
        &self,
        cells: &mut Cells,
        confusion: &mut Confusion,
        reading: &mut Reading,
    ) -> Result<()> {
        let labels = reading.labels;
        let by_label =
            |(cell, _): &(Cell, f64)| [cell.third, cell.truth, cell.pred].map(|id| labels.get(id));
        let sorted = || cells.iter().sorted_unstable_by_key(by_label).collect_vec();
        match self {
            Self::Plain => {
                confusion.fill_from_cells(cells.iter(), labels);
                read_confusion(confusion, reading)
            }
            Self::Paired => {
                let cells = sorted();
                reading
                    .each()
                    .try_for_each(|(call, out)| call.read_paired_cells(&cells, labels, out))
            }
            Self::Fairness => {
                let group = |own: &[(Cell, f64)]| Group {
                    id: own[0].0.third,
                    label: labels.get(own[0].0.third),
                    outcomes: own.iter().fold(Outcomes::default(), |all, &(cell, n)| {
                        all + Outcomes::of(cell, n)
                    }),
                    fractional: cells.fractional,
                };
                let groups = sorted()
                    .chunk_by(|a, b| a.0.third == b.0.third)
                    .map(group)
                    .collect_vec();
                reading
                    .each()
                    .for_each(|(call, out)| call.read_groups(&groups, out));
                Ok(())
            }
        }
    }
}
