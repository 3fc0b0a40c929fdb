//! Every score of a group, for the metrics that depend on their order.

use super::pile::Pile;
use super::sections::{Sections, worth_cutting};
use super::{Entry, Reader, Result, Roc, Scale, Scratch, Summary, Workspace, Writer};

/// The negatives and the positives, unsorted until they are read.
pub struct Ranked<E>(pub(super) [Pile<E>; 2]);

impl<E> Default for Ranked<E> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<E: bytemuck::Pod> Ranked<E> {
    #[inline]
    pub fn add(&mut self, entry: E, positive: bool, workspace: &Workspace) -> Result<()> {
        self.0[usize::from(positive)].push(entry, workspace)
    }

    /// Adds many rows, whose sides are 1 for a positive and 0 for a negative.
    pub fn add_all(&mut self, entries: &[E], sides: &[u32], workspace: &Workspace) -> Result<()> {
        // Each entry is written to both ends and kept at one, since a branch would mispredict.
        let mut parted = vec![E::zeroed(); entries.len() + 1];
        let (mut front, mut back) = (0, entries.len());
        for (&entry, &side) in entries.iter().zip(sides) {
            (parted[front], parted[back]) = (entry, entry);
            front += (1 - side) as usize;
            back -= side as usize;
        }
        self.0[0].extend(&parted[..front], workspace)?;
        self.0[1].extend(&parted[back + 1..], workspace)
    }

    pub fn has_positives(&self) -> bool {
        self.0[1].len() > 0
    }

    pub fn len(&self) -> usize {
        self.0[0].len() + self.0[1].len()
    }
}

impl<E: Entry> Ranked<E> {
    /// Shows the ROC to `read`. More rows may be added afterwards.
    pub fn read<T>(
        &mut self,
        scale: Scale,
        scratch: &mut Scratch<E>,
        workspace: &Workspace,
        read: impl FnOnce(&Roc) -> Result<T>,
    ) -> Result<T> {
        let show = |roc: Roc| {
            let result = read(&roc);
            roc.finish().and(result)
        };
        if worth_cutting::<E>(self.len(), workspace) {
            let sections = Sections::new(std::mem::take(&mut self.0), workspace)?;
            let result = show(Roc::in_stretches(&sections, scale));
            self.0 = sections.into_piles();
            return result;
        }
        show(Roc::through(scratch.trace(&self.0, workspace)?, scale))
    }
}

impl<E: bytemuck::Pod + Send + Sync> Summary for Ranked<E> {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        self.0.iter_mut().try_for_each(|pile| pile.write(out))
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.0.iter_mut().try_for_each(|pile| pile.merge(input))
    }

    fn heap_size(&self) -> usize {
        self.0[0].heap_size() + self.0[1].heap_size()
    }
}
