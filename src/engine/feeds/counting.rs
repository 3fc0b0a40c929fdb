//! Counting a batch's labels before they reach the summaries, which is where the speed is.

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use itertools::{Itertools, izip};

use crate::engine::decode::Batch;
use crate::metrics::Role;
use crate::summary::{Cell, Classes, LabelId, Result};

/// The labels of a batch.
pub struct Labelled {
    preds: Vec<LabelId>,
    /// Absent for a metric of predictions alone, which then stand in for them.
    truths: Option<Vec<LabelId>>,
    thirds: Option<Vec<LabelId>>,
    /// Above every id of a class, and of a third label.
    classes: usize,
    third_values: usize,
}

impl Labelled {
    pub fn read(batch: &mut Batch) -> Result<Self> {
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

    /// The slots of each class in each group, if there are too many cells to count but not too
    /// many classes.
    pub fn class_counts(&self, batch: &Batch) -> Option<(Vec<u32>, usize)> {
        if counters_pay(batch, self.cells()) {
            return None;
        }
        let mut counts = counters(batch, 4 * self.classes)?;
        count_classes(
            &self.preds,
            self.truths(),
            &batch.rows.groups,
            self.classes as u32,
            &mut counts,
        );
        Some((counts, self.classes))
    }

    fn cells(&self) -> usize {
        self.classes
            .saturating_mul(self.classes)
            .saturating_mul(self.third_values)
    }

    /// Visits each row's group, cell and weight. Where few combinations are possible, rows are
    /// counted first and each combination is visited once.
    #[inline]
    pub fn each_cell(&self, batch: &Batch, mut visit: impl FnMut(usize, Cell, f64)) {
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

/// Whether rows weigh the same, and outnumber so many counters for each group.
fn counters_pay(batch: &Batch, for_each_group: usize) -> bool {
    let counters = for_each_group.saturating_mul(batch.witnesses.len());
    batch.rows.weights.is_none() && counters <= batch.rows.groups.len() / 2
}

fn counters(batch: &Batch, for_each_group: usize) -> Option<Vec<u32>> {
    counters_pay(batch, for_each_group).then(|| vec![0; for_each_group * batch.witnesses.len()])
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

/// An entry of a dictionary counts its rows below this bit, and its hits from it up.
const HIT: u32 = 1 << 16;

/// What [`Labelled::class_counts`] gives for one group, straight from the keys of dictionaries,
/// with no pass to turn them into labels.
pub fn class_counts_by_key(batch: &Batch) -> Option<(Vec<u32>, usize)> {
    let classes = batch.labeller.labels.all().len();
    let fits = batch.witnesses.len() == 1 && batch.rows.groups.len() < HIT as usize;
    let mut counts = counters(batch, 4 * classes).filter(|_| fits)?;
    let keyed = |role| {
        let column = batch.rows.find(role)?;
        let dictionary = column.array.as_dictionary_opt::<Int32Type>()?;
        let ids = batch.labeller.entry_ids(role, dictionary.values())?;
        Some((
            dictionary.keys().values().clone(),
            ids.iter().map(|&id| (id, 0)).collect_vec(),
        ))
    };
    let ((pred_keys, mut preds), (truth_keys, mut truths)) =
        (keyed(Role::Output)?, keyed(Role::Truth)?);
    count_entries(&pred_keys, &truth_keys, &mut preds, &mut truths);
    for (side, entries) in [truths, preds].into_iter().enumerate() {
        let [of_miss, of_hit] = [1, 0].map(|other| Classes::slots(0, other)[side]);
        for (id, count) in entries {
            counts[(4 * id + of_miss) as usize] += count % HIT - count / HIT;
            counts[(4 * id + of_hit) as usize] += count / HIT;
        }
    }
    Some((counts, classes))
}

/// Counts each row in its entries of both dictionaries. Inlined, it would run out of registers.
#[inline(never)]
fn count_entries(
    pred_keys: &[i32],
    truth_keys: &[i32],
    preds: &mut [(LabelId, u32)],
    truths: &mut [(LabelId, u32)],
) {
    let mut count = |pred_keys: &[i32], truth_keys: &[i32]| {
        for (&pred, &truth) in pred_keys.iter().zip(truth_keys) {
            let (pred, truth) = (&mut preds[pred as usize], &mut truths[truth as usize]);
            let row = if pred.0 == truth.0 { 1 + HIT } else { 1 };
            pred.1 += row;
            truth.1 += row;
        }
    };
    let (pred_keys, truth_keys) = (pred_keys.as_chunks::<8>(), truth_keys.as_chunks::<8>());
    for (pred_keys, truth_keys) in pred_keys.0.iter().zip(truth_keys.0) {
        count(pred_keys, truth_keys);
    }
    count(pred_keys.1, truth_keys.1);
}
