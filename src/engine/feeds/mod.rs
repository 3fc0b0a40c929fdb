//! For each kind of summary: how rows go in, and which view of it formulas are shown.

mod bins;
mod counting;
mod labels;
mod scores;
mod searches;
mod terms;

use std::sync::Arc;

use super::accumulator::{Accumulator, Groups, Recipe};
use super::decode::{Batch, scale};
use super::spec::SummaryKind;
use super::witness::Witness;
use crate::metrics::{Call, Output, Role};
use crate::summary::{Labels, Result, Scale, Summary, Weighted, Workspace};

pub trait Feed: Send + Sync + 'static {
    type Summary: Summary;
    /// Buffers that reading reuses from group to group.
    type Scratch: Default;
    /// About how much a row can add to the heap.
    const BYTES_PER_ROW: usize;

    fn new(recipe: &Recipe) -> Self;
    fn add(&self, batch: &mut Batch, summaries: &mut [Self::Summary]) -> Result<()>;
    /// Gives each call its result for one group. A call that is given none is NULL.
    fn read(
        &self,
        summary: &mut Self::Summary,
        scratch: &mut Self::Scratch,
        reading: &mut Reading,
    ) -> Result<()>;
}

/// The calls that read one group, and where their results go.
pub struct Reading<'a, 'w> {
    pub calls: &'a [Call],
    pub outputs: &'a mut [Output<'w>],
    pub labels: &'a Labels,
    pub witness: Witness,
    pub workspace: &'w Workspace,
}

impl<'w> Reading<'_, 'w> {
    pub fn each(&mut self) -> impl Iterator<Item = (&Call, &mut Output<'w>)> {
        self.calls.iter().zip(self.outputs.iter_mut())
    }
}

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

fn score_scale(Recipe { types, .. }: &Recipe) -> Scale {
    match types.items() {
        Some(items) if scale(items) == Scale::Single => Scale::Single,
        Some(_) => Scale::Double,
        None => types.get(Role::Output).map_or(Scale::Double, scale),
    }
}
