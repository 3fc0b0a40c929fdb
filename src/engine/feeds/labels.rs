//! Predicted labels, counted.

use itertools::{Itertools, izip};

use super::{Feed, Reading};
use crate::engine::accumulator::Recipe;
use crate::engine::decode::Batch;
use crate::engine::witness::Witness;
use crate::metrics::{Group, Role};
use crate::summary::{Cell, Cells, Classes, Confusion, Counts, LabelId, Labels, Outcomes, Result};

/// Visits each row's group, cell and weight. Where few combinations are possible, rows are
/// counted first and each combination is visited once.
#[inline]
fn each_cell(batch: &mut Batch, mut visit: impl FnMut(usize, Cell, f64)) -> Result<()> {
    let (rows, spec) = (batch.rows, batch.rows.spec);
    let preds = batch.predictions(Role::Output)?;
    let truths = spec
        .has(Role::Truth)
        .then(|| batch.labels(Role::Truth))
        .transpose()?;
    let truths = truths.as_ref().unwrap_or(&preds);
    let thirds = match spec.has(Role::SecondOutput) {
        true => Some(batch.predictions(Role::SecondOutput)?),
        false => spec
            .has(Role::Group)
            .then(|| batch.labels(Role::Group))
            .transpose()?,
    };
    if !spec.binary {
        for preds in [&preds].into_iter().chain(&thirds) {
            batch
                .labeller
                .tell_apart(preds.iter().copied().zip(truths.iter().copied()))?;
        }
    }

    let labels = batch.labeller.labels.all().len();
    let classes = if spec.binary { 2 } else { labels };
    let third_values = if thirds.is_some() { labels } else { 1 };
    let cells = classes.saturating_mul(classes).saturating_mul(third_values);
    let combinations = cells.saturating_mul(batch.witnesses.len());
    if rows.weights.is_none() && combinations <= preds.len() / 2 {
        let mut indices = combine(&preds, truths, classes);
        if let Some(thirds) = &thirds {
            indices = combine(&indices, thirds, classes * classes);
        }
        let counts = count(&indices, &rows.groups, cells, combinations);
        for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let [pred, truth, third] = [
                (1, classes),
                (classes, classes),
                (classes * classes, third_values),
            ]
            .map(|(stride, values)| (index / stride % values) as LabelId);
            visit(index / cells, Cell { pred, truth, third }, count.into());
        }
        return Ok(());
    }
    match &thirds {
        None => rows.zip(
            preds.iter().zip(truths).map(|(&p, &t)| Cell::new(p, t)),
            visit,
        ),
        Some(thirds) => {
            let cells = izip!(&preds, truths, thirds).map(|(&pred, &truth, &third)| Cell {
                pred,
                truth,
                third,
            });
            rows.zip(cells, visit);
        }
    }
    Ok(())
}

#[multiversion::multiversion(targets = "simd")]
fn combine(minor: &[u32], major: &[u32], stride: usize) -> Vec<u32> {
    minor
        .iter()
        .zip(major)
        .map(|(minor, major)| minor + major * stride as u32)
        .collect()
}

/// How often each cell occurs in each group.
#[multiversion::multiversion(targets = "simd")]
fn count(indices: &[u32], groups: &[usize], cells: usize, combinations: usize) -> Vec<u32> {
    // One group with a few cells: a vectorised pass for each beats one that scatters.
    if combinations == cells && cells <= 9 {
        let occurrences = |cell| indices.iter().map(|&index| u32::from(index == cell)).sum();
        return (0..cells as u32).map(occurrences).collect();
    }
    let mut counts = vec![0; combinations];
    for (&index, &group) in indices.iter().zip(groups) {
        counts[group * cells + index as usize] += 1;
    }
    counts
}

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
        each_cell(batch, |group, cell, weight| {
            summaries[group].add(cell, weight)
        })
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
        each_cell(batch, |group, cell, weight| {
            summaries[group].add(cell.pred, cell.truth, weight)
        })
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
        each_cell(batch, |group, cell, weight| {
            summaries[group].add(cell, weight)
        })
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
