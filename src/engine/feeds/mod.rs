//! For each kind of summary: how rows go in, and which view of it formulas are shown.

pub mod bins;
mod counting;
pub mod labels;
pub mod scores;
pub mod searches;
pub mod terms;

use super::decode::{Batch, scale};
use super::spec::Recipe;
use super::witness::Witness;
use crate::metrics::{Call, Output, Role};
use crate::summary::{Labels, Result, Scale, Summary, Workspace};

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

pub fn score_scale(Recipe { types, .. }: &Recipe) -> Scale {
    match types.items() {
        Some(items) if scale(items) == Scale::Single => Scale::Single,
        Some(_) => Scale::Double,
        None => types.get(Role::Output).map_or(Scale::Double, scale),
    }
}
