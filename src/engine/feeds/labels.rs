//! Predicted labels, counted.

use itertools::{Itertools, izip};

use super::{Feed, Reading};
use crate::engine::accumulator::Recipe;
use crate::engine::decode::Batch;
use crate::engine::witness::Witness;
use crate::metrics::{Group, Role};
use crate::summary::{Cell, Cells, Classes, Confusion, Counts, LabelId, Labels, Outcomes, Result};

/// The labels of a batch.
struct Labelled {
    preds: Vec<LabelId>,
    /// Absent for a metric of predictions alone, which then stand in for them.
    truths: Option<Vec<LabelId>>,
    thirds: Option<Vec<LabelId>>,
    /// Above every id of a class, and of a third label.
    classes: usize,
    third_values: usize,
}

impl Labelled {
    fn read(batch: &mut Batch) -> Result<Self> {
        let spec = batch.rows.spec;
        let preds = batch.predictions(Role::Output)?;
        let truths = spec
            .has(Role::Truth)
            .then(|| batch.labels(Role::Truth))
            .transpose()?;
        let thirds = match spec.has(Role::SecondOutput) {
            true => Some(batch.predictions(Role::SecondOutput)?),
            false => spec
                .has(Role::Group)
                .then(|| batch.labels(Role::Group))
                .transpose()?,
        };
        if let Some(truths) = truths.as_ref().filter(|_| !spec.binary) {
            for preds in [&preds].into_iter().chain(&thirds) {
                batch
                    .labeller
                    .tell_apart(preds.iter().copied().zip(truths.iter().copied()))?;
            }
        }
        let labels = batch.labeller.labels.all().len();
        let classes = if spec.binary { 2 } else { labels };
        let third_values = if thirds.is_some() { labels } else { 1 };
        Ok(Self {
            preds,
            truths,
            thirds,
            classes,
            third_values,
        })
    }

    fn truths(&self) -> &[LabelId] {
        self.truths.as_ref().unwrap_or(&self.preds)
    }

    fn cells(&self) -> usize {
        self.classes
            .saturating_mul(self.classes)
            .saturating_mul(self.third_values)
    }

    /// Visits each row's group, cell and weight. Where few combinations are possible, rows are
    /// counted first and each combination is visited once.
    #[inline]
    fn each_cell(&self, batch: &Batch, mut visit: impl FnMut(usize, Cell, f64)) {
        let (rows, classes, cells) = (batch.rows, self.classes, self.cells());
        let pairs = self
            .preds
            .iter()
            .zip(self.truths())
            .map(|(&pred, &truth)| Cell::new(pred, truth));
        match (counters(batch, cells), &self.thirds) {
            (None, None) => rows.zip(pairs, visit),
            (None, Some(thirds)) => rows.zip(
                pairs
                    .zip(thirds)
                    .map(|(cell, &third)| Cell { third, ..cell }),
                visit,
            ),
            (Some(mut counts), thirds) => {
                count(
                    &self.preds,
                    self.truths(),
                    thirds.as_deref(),
                    &rows.groups,
                    [classes, cells],
                    &mut counts,
                );
                for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                    let (group, cell) = (index / cells, index % cells);
                    let [pred, truth, third] = [
                        cell % classes,
                        cell / classes % classes,
                        cell / classes / classes,
                    ]
                    .map(|id| id as LabelId);
                    visit(group, Cell { pred, truth, third }, count.into());
                }
            }
        }
    }
}

/// So many counters for each group, if rows weigh the same and outnumber them.
fn counters(batch: &Batch, for_each_group: usize) -> Option<Vec<u32>> {
    let counters = for_each_group.saturating_mul(batch.witnesses.len());
    (batch.rows.weights.is_none() && counters <= batch.rows.groups.len() / 2)
        .then(|| vec![0; counters])
}

/// Counts how often each cell occurs in each group.
#[multiversion::multiversion(targets = "simd")]
fn count(
    preds: &[u32],
    truths: &[u32],
    thirds: Option<&[u32]>,
    groups: &[usize],
    sizes: [usize; 2],
    counts: &mut [u32],
) {
    let [classes, cells] = sizes.map(|size| size as u32);
    if let [neither, pred_alone, truth_alone, both] = counts
        && classes == 2
    {
        // One binary group needs only sums, which vectorise.
        let (mut all_preds, mut all_truths, mut hits) = (0, 0, 0);
        for (pred, truth) in preds.iter().zip(truths) {
            (all_preds, all_truths, hits) =
                (all_preds + pred, all_truths + truth, hits + (pred & truth));
        }
        (*both, *pred_alone, *truth_alone) = (hits, all_preds - hits, all_truths - hits);
        *neither = preds.len() as u32 + hits - all_preds - all_truths;
        return;
    }
    let mut indices = vec![0; preds.len()];
    for (index, pred, truth, &group) in izip!(&mut indices, preds, truths, groups) {
        *index = pred + classes * truth + cells * group as u32;
    }
    for (index, third) in indices.iter_mut().zip(thirds.unwrap_or_default()) {
        *index += classes * classes * third;
    }
    indices
        .iter()
        .for_each(|&index| counts[index as usize] += 1);
}

/// Counts each row in a slot of its true class, and in one of its predicted class.
#[multiversion::multiversion(targets = "simd")]
fn count_classes(
    preds: &[u32],
    truths: &[u32],
    groups: &[usize],
    classes: u32,
    counts: &mut [u32],
) {
    const STEP: usize = 256;
    let [mut of_truths, mut of_preds] = [[0; STEP]; 2];
    for (preds, truths, groups) in
        izip!(preds.chunks(STEP), truths.chunks(STEP), groups.chunks(STEP))
    {
        for (of_truth, of_pred, &pred, &truth, &group) in
            izip!(&mut of_truths, &mut of_preds, preds, truths, groups)
        {
            let (first, slots) = (group as u32 * classes, Classes::slots(pred, truth));
            (*of_truth, *of_pred) = (
                4 * (first + truth) + slots[0],
                4 * (first + pred) + slots[1],
            );
        }
        for (&of_truth, &of_pred) in of_truths.iter().zip(&of_preds).take(preds.len()) {
            counts[of_truth as usize] += 1;
            counts[of_pred as usize] += 1;
        }
    }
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
        let labelled = Labelled::read(batch)?;
        let classes = labelled.classes;
        let Some(mut counts) =
            counters(batch, 4 * classes).filter(|_| counters(batch, labelled.cells()).is_none())
        else {
            labelled.each_cell(batch, |group, cell, weight| {
                summaries[group].add(cell.pred, cell.truth, weight)
            });
            return Ok(());
        };
        // Too many cells to count, but not too many classes.
        count_classes(
            &labelled.preds,
            labelled.truths(),
            &batch.rows.groups,
            classes as u32,
            &mut counts,
        );
        let (counts, _) = counts.as_chunks();
        for (summary, counts) in summaries.iter_mut().zip(counts.chunks(classes)) {
            summary.add_counts(counts);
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
