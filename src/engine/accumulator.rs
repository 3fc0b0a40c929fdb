//! The one accumulator: a summary and a witness for each group.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, LargeBinaryArray};
use arrow::buffer::OffsetBuffer;
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use itertools::Itertools;

use super::decode::{Batch, Labeller, Rows};
use super::feeds::{Feed, Reading, bins, labels, score_scale, scores, searches, terms};
use super::spec::{Recipe, Spec, SummaryKind};
use super::witness::Witness;
use crate::metrics::{Call, Output, Role, Trait};
use crate::summary::{self, Reader, Scale, Summary, Weighted, Workspace, Writer, invalid};

/// A [`GroupsAccumulator`] with what windows need besides.
pub trait Groups: GroupsAccumulator + Sync {
    /// The results of the first `count` groups, which stay as they are.
    fn read(&mut self, count: usize) -> Result<ArrayRef>;
    /// Adds one group to another. Neither may hold rows.
    fn add_group(&mut self, from: usize, into: usize) -> Result<()>;
    /// Empties a group, which it opens if it is new.
    fn clear(&mut self, group: usize);
}

/// An accumulator with the feed that the recipe's summary needs.
pub fn start(recipe: &Recipe, workspace: Arc<Workspace>) -> Box<dyn Groups> {
    macro_rules! with {
        ($feed:ty) => {
            Box::new(Accumulator::<$feed>::new(recipe, workspace))
        };
    }
    // An entry is as small as its score's type and the weights allow.
    macro_rules! with_entries {
        ($feed:ident) => {
            match (score_scale(recipe), recipe.types.has(Role::Weight)) {
                (Scale::Single, false) => with!(scores::$feed<u32>),
                (Scale::Single, true) => with!(scores::$feed<Weighted<u32>>),
                (_, false) => with!(scores::$feed<u64>),
                (_, true) => with!(scores::$feed<Weighted<u64>>),
            }
        };
    }
    match recipe.spec.summary {
        SummaryKind::Counts => with!(labels::Binary),
        SummaryKind::Classes => with!(labels::PerClass),
        SummaryKind::Cells => with!(labels::PerCell),
        SummaryKind::Ranked => with_entries!(Scores),
        SummaryKind::RankedClasses => with_entries!(ClassScores),
        SummaryKind::PairedScores => with!(scores::PairedScores),
        SummaryKind::Retrieved => with!(searches::Searches),
        SummaryKind::Errors | SummaryKind::Losses | SummaryKind::Ranks => with!(terms::Terms),
        SummaryKind::Bins => with!(bins::Calibration),
    }
}

struct Accumulator<F: Feed> {
    recipe: Recipe,
    feed: F,
    labeller: Labeller,
    summaries: Vec<F::Summary>,
    witnesses: Vec<Witness>,
    workspace: Arc<Workspace>,
    heap: HeapEstimate,
}

impl<F: Feed> Accumulator<F> {
    fn new(recipe: &Recipe, workspace: Arc<Workspace>) -> Self {
        Self {
            feed: F::new(recipe),
            labeller: Labeller::new(recipe),
            recipe: recipe.clone(),
            summaries: Vec::new(),
            witnesses: Vec::new(),
            workspace,
            heap: HeapEstimate::default(),
        }
    }

    fn grow_to(&mut self, groups: usize) {
        if groups > self.summaries.len() {
            self.summaries.resize_with(groups, Default::default);
            self.witnesses.resize(groups, Witness::default());
        }
    }

    /// Walking the groups after every batch would take quadratic time, so between walks the
    /// input's own size stands in for the growth.
    fn account(&mut self, rows: usize, bytes: usize) {
        self.heap.bytes += bytes;
        self.heap.rows_unmeasured += rows;
        if self.heap.rows_unmeasured >= self.summaries.len() {
            self.measure();
        }
    }

    fn measure(&mut self) {
        let bytes = self.summaries.iter().map(Summary::heap_size).sum();
        self.heap = HeapEstimate {
            bytes,
            rows_unmeasured: 0,
        };
    }

    fn take(&mut self, emit: EmitTo) -> impl Iterator<Item = (F::Summary, Witness)> + use<F> {
        let summaries = emit.take_needed(&mut self.summaries);
        let witnesses = emit.take_needed(&mut self.witnesses);
        let freed = summaries.iter().map(Summary::heap_size).sum();
        self.heap.bytes = if self.summaries.is_empty() {
            0
        } else {
            self.heap.bytes.saturating_sub(freed)
        };
        summaries.into_iter().zip(witnesses)
    }

    fn write(&mut self, emit: EmitTo) -> summary::Result<ArrayRef> {
        let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
        for (mut summary, witness) in self.take(emit) {
            let (labels, workspace) = (&self.labeller.labels, &*self.workspace);
            let mut out = Writer {
                bytes: &mut bytes,
                labels,
                workspace,
            };
            out.value(witness);
            summary.write(&mut out)?;
            offsets.push(bytes.len() as i64);
        }
        Ok(Arc::new(LargeBinaryArray::new(
            OffsetBuffer::new(offsets.into()),
            bytes.into(),
            None,
        )))
    }

    fn merge(&mut self, bytes: &[u8], group: usize) -> summary::Result<()> {
        let (labels, workspace) = (&mut self.labeller.labels, &*self.workspace);
        let mut input = Reader {
            bytes,
            labels,
            workspace,
        };
        self.witnesses[group] = self.witnesses[group].and(input.value()?);
        self.summaries[group].merge(&mut input)
    }

    fn results(&mut self, count: usize) -> summary::Result<ArrayRef> {
        self.grow_to(count);
        let (spec, workspace) = (&*self.recipe.spec, &*self.workspace);
        let labels = &self.labeller.labels;
        let output = |call: &Call| Output::new(call.function.shape(), workspace);
        let mut outputs = spec.calls.iter().map(output).collect_vec();
        let mut scratch = F::Scratch::default();
        for (summary, &witness) in self.summaries[..count].iter_mut().zip(&self.witnesses) {
            workspace.proceed()?;
            let lacks_positive = judge(spec, witness)?;
            let (calls, outputs) = (&spec.calls[..], &mut outputs[..]);
            let mut reading = Reading {
                calls,
                outputs,
                labels,
                witness,
                workspace,
            };
            self.feed.read(summary, &mut scratch, &mut reading)?;
            for (call, output) in reading.each() {
                if lacks_positive && !call.function.metric.is(Trait::Tally) {
                    output.discard_group();
                }
                output.end_group();
            }
        }
        self.recipe.to_array(&outputs, labels)
    }
}

/// Fails a group whose rows disagree, and tells whether `positive` looks like a typo in it.
#[inline]
fn judge(spec: &Spec, witness: Witness) -> summary::Result<bool> {
    for (position, (_, column)) in spec.columns.iter().enumerate() {
        if witness.saw(Witness::zero(position) | Witness::minus_one(position)) {
            invalid!(
                "{column} holds both 0 and -1. If they are two classes, say positive => 1 or \
                 average => 'macro'; if -1 means unlabelled, filter it out"
            );
        }
    }
    match witness.two_values() {
        Some([a, b]) if spec.calls[0].listed => {
            invalid!("the lists differ in length: one has {a} scores and another {b}")
        }
        // A search that finds nothing relevant has failed, and stays in the average.
        Some(_) => Ok(!witness.saw(Witness::POSITIVE) && spec.summary != SummaryKind::Retrieved),
        None => Ok(false),
    }
}

#[derive(Default)]
struct HeapEstimate {
    bytes: usize,
    rows_unmeasured: usize,
}

impl<F: Feed> Groups for Accumulator<F> {
    fn add_group(&mut self, from: usize, into: usize) -> Result<()> {
        let mut bytes = Vec::with_capacity(256);
        let (labels, workspace) = (&self.labeller.labels, &*self.workspace);
        let mut out = Writer {
            bytes: &mut bytes,
            labels,
            workspace,
        };
        out.value(self.witnesses[from]);
        let written = self.summaries[from].write(&mut out);
        written
            .and_then(|()| self.merge(&bytes, into))
            .map_err(|error| self.recipe.spec.blame(error))
    }

    fn clear(&mut self, group: usize) {
        self.grow_to(group + 1);
        (self.summaries[group], self.witnesses[group]) = Default::default();
    }

    fn read(&mut self, count: usize) -> Result<ArrayRef> {
        self.results(count)
            .map_err(|error| self.recipe.spec.blame(error))
    }
}

impl<F: Feed> GroupsAccumulator for Accumulator<F> {
    fn update_batch(
        &mut self,
        arguments: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()> {
        self.grow_to(total_groups);
        let spec = &*self.recipe.spec;
        let added = Rows::each(spec, arguments, groups, filter, |rows| {
            let (labeller, witnesses) = (&mut self.labeller, &mut self.witnesses[..]);
            let mut batch = Batch {
                rows,
                labeller,
                witnesses,
                workspace: &self.workspace,
            };
            self.feed.add(&mut batch, &mut self.summaries)
        });
        added.map_err(|error| spec.blame(error))?;
        self.account(groups.len(), groups.len() * F::BYTES_PER_ROW);
        Ok(())
    }

    fn merge_batch(
        &mut self,
        states: &[ArrayRef],
        groups: &[usize],
        total_groups: usize,
    ) -> Result<()> {
        self.grow_to(total_groups);
        let states = states[0].as_binary::<i64>();
        for (state, &group) in states.iter().zip(groups) {
            let merged = state.map_or(Ok(()), |bytes| self.merge(bytes, group));
            merged.map_err(|error| self.recipe.spec.blame(error))?;
        }
        let offsets = states.offsets();
        self.account(groups.len(), (offsets[states.len()] - offsets[0]) as usize);
        Ok(())
    }

    fn evaluate(&mut self, emit: EmitTo) -> Result<ArrayRef> {
        let results = self.read(match emit {
            EmitTo::All => self.summaries.len(),
            EmitTo::First(count) => count,
        })?;
        drop(self.take(emit));
        Ok(results)
    }

    fn state(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![
            self.write(emit)
                .map_err(|error| self.recipe.spec.blame(error))?,
        ])
    }

    fn convert_to_state(
        &self,
        arguments: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        let rows = (0..arguments[0].len()).collect_vec();
        let mut each_row = Self::new(&self.recipe, Arc::clone(&self.workspace));
        each_row.update_batch(arguments, &rows, filter, rows.len())?;
        each_row.state(EmitTo::All)
    }

    fn size(&self) -> usize {
        self.summaries.capacity() * size_of::<F::Summary>()
            + self.witnesses.capacity() * size_of::<Witness>()
            + self.heap.bytes
            + self.labeller.size()
            + self.workspace.unreported()
    }
}
