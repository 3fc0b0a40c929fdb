//! Scores, kept to be ranked.

use std::marker::PhantomData;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::{Feed, Reading, score_scale};
use crate::engine::decode::{Batch, Numbers};
use crate::engine::spec::Recipe;
use crate::metrics::{Role, ScoreList};
use crate::summary::{Entry, Key, Paired, Pairs, Ranked, Result, Roc, Scale, Scratch};

fn keys<K: Key>(batch: &Batch, model: Role) -> Result<Vec<K>> {
    Ok(Numbers::read(&batch.rows.column(model)?)?.keys())
}

fn add_entries<E: bytemuck::Pod>(
    batch: &mut Batch,
    entries: &[E],
    summaries: &mut [Ranked<E>],
) -> Result<()> {
    let sides = batch.labels(Role::Truth)?;
    if let [only] = summaries {
        return only.add_all(entries, &sides, batch.workspace);
    }
    for (&group, &entry, &side) in izip!(&*batch.rows.groups, entries, &sides) {
        summaries[group].add(entry, side == 1, batch.workspace)?;
    }
    Ok(())
}

/// One score a row.
pub struct Scores<E>(Scale, PhantomData<E>);

impl<E: Entry> Feed for Scores<E> {
    type Summary = Ranked<E>;
    type Scratch = Scratch<E>;
    const BYTES_PER_ROW: usize = 4 * size_of::<E>();

    fn new(recipe: &Recipe) -> Self {
        Self(score_scale(recipe), PhantomData)
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Ranked<E>]) -> Result<()> {
        let keys = keys(batch, Role::Output)?.into_iter();
        let entries = match &batch.rows.weights {
            Some(weights) => keys
                .zip(weights)
                .map(|(key, &weight)| E::new(key, weight))
                .collect_vec(),
            None => keys.map(|key| E::new(key, 1.0)).collect(),
        };
        add_entries(batch, &entries, summaries)
    }

    fn read(
        &self,
        ranked: &mut Ranked<E>,
        scratch: &mut Scratch<E>,
        reading: &mut Reading,
    ) -> Result<()> {
        if ranked.len() == 0 {
            return Ok(());
        }
        ranked.read(self.0, scratch, reading.workspace, |roc| {
            reading
                .each()
                .try_for_each(|(call, out)| call.read_roc(roc, out))
        })
    }
}

/// A score for each class, each ranked against the rest.
pub struct ClassScores<E>(Scale, PhantomData<E>);

impl<E: Entry> Feed for ClassScores<E> {
    type Summary = Vec<Ranked<E>>;
    type Scratch = ();
    const BYTES_PER_ROW: usize = 1024;

    fn new(recipe: &Recipe) -> Self {
        Self(score_scale(recipe), PhantomData)
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Self::Summary]) -> Result<()> {
        let (lists, truths) = batch.score_lists(Role::Output)?;
        for (row, (&group, truth)) in batch.rows.groups.iter().zip(truths).enumerate() {
            let (list, weight) = (lists.get(row)?, batch.rows.weight(row));
            let classes = &mut summaries[group];
            if classes.len() < list.len() {
                classes.resize_with(list.len(), Ranked::default);
            }
            for (class, ranked) in classes[..list.len()].iter_mut().enumerate() {
                let key = match list {
                    ScoreList::Single(scores) => Scale::single_key(scores[class]),
                    ScoreList::Double(scores) => Scale::double_key(scores[class]),
                };
                ranked.add(
                    E::new(Key::narrow(key), weight),
                    class == truth,
                    batch.workspace,
                )?;
            }
        }
        Ok(())
    }

    fn read(&self, classes: &mut Self::Summary, _: &mut (), reading: &mut Reading) -> Result<()> {
        let (calls, workspace) = (reading.calls, reading.workspace);
        let values = |roc: &Roc| {
            Ok((
                calls.iter().map(|call| call.of_roc(roc)).collect_vec(),
                roc.positives,
            ))
        };
        // A thread is worth waking for about this many scores.
        let classes_per_task = (1 << 14) / classes.first().map_or(1, |class| class.len().max(1));
        let in_truth = classes
            .par_iter_mut()
            .with_min_len(classes_per_task.max(1))
            .filter(|class| class.has_positives());
        let read = in_truth.map_init(Scratch::default, |scratch, class| {
            class.read(self.0, scratch, workspace, values)
        });
        let read = read.collect::<Result<Vec<_>>>()?;
        for (index, (call, out)) in reading.each().enumerate() {
            call.read_classes(
                read.iter()
                    .map(|(values, support)| (values[index], *support)),
                out,
            );
        }
        Ok(())
    }
}

/// Two models' scores.
pub struct PairedScores;

impl Feed for PairedScores {
    type Summary = Pairs;
    type Scratch = ();
    const BYTES_PER_ROW: usize = 96;

    fn new(_: &Recipe) -> Self {
        Self
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Pairs]) -> Result<()> {
        let pairs = keys(batch, Role::Output)?
            .into_iter()
            .zip(keys(batch, Role::SecondOutput)?);
        let entries = pairs
            .enumerate()
            .map(|(row, (a, b))| [a, b, batch.rows.weight(row).to_bits()]);
        add_entries(batch, &entries.collect_vec(), summaries)
    }

    fn read(&self, pairs: &mut Pairs, _: &mut (), reading: &mut Reading) -> Result<()> {
        let paired = Paired::new(pairs, reading.workspace)?;
        reading
            .each()
            .try_for_each(|(call, out)| call.read_paired_scores(&paired, out))
    }
}
