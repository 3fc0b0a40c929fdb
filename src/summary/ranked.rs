//! Every score of a group, for the metrics that depend on their order.

use super::pile::Pile;
use super::sections::{Sections, worth_cutting};
use super::{
    Entry, Point, Reader, Result, Roc, Scale, Scratch, Summary, Weighted, Workspace, Writer,
};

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
        let mut points = std::mem::take(&mut scratch.points);
        points.clear();
        points.push(Point::ORIGIN);
        let mut keep = |more: &[Point]| points.extend_from_slice(&more[1..]);
        scratch.trace(&self.0, Point::ORIGIN, workspace, &mut keep)?;
        scratch.points = points;
        show(Roc::through(&scratch.points, scale))
    }
}

impl<E: bytemuck::Pod + Send + Sync> Summary for Ranked<E> {
    fn write(self, out: &mut Writer) -> Result<()> {
        self.0.into_iter().try_for_each(|pile| pile.write(out))
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.0.iter_mut().try_for_each(|pile| pile.merge(input))
    }

    fn heap_size(&self) -> usize {
        self.0[0].heap_size() + self.0[1].heap_size()
    }
}

/// The results of one search query. Each document is a negative of weight 1 and, if it is
/// relevant, also a positive that weighs its relevance: `fp` is then rank and `tp` gain.
#[derive(Default)]
pub struct Retrieved {
    by_score: Ranked<Weighted<u64>>,
    by_relevance: Ranked<Weighted<u64>>,
    has_rows: bool,
}

/// What formulas see of [`Retrieved`].
pub struct Retrieval<'a> {
    pub ranking: &'a Roc<'a>,
    /// The relevant documents, retrieved or not, best first.
    pub ideal: &'a Roc<'a>,
}

impl Retrieved {
    /// Adds a document, whose key is `None` if it was not retrieved.
    #[inline]
    pub fn add(&mut self, key: Option<u64>, relevance: f64, workspace: &Workspace) -> Result<()> {
        self.has_rows = true;
        let relevant = relevance > 0.0;
        let ideal_key = relevant.then(|| Scale::double_key(relevance));
        for (ranked, key) in [
            (&mut self.by_score, key),
            (&mut self.by_relevance, ideal_key),
        ] {
            if let Some(key) = key {
                ranked.add(Weighted::new(key, 1.0), false, workspace)?;
                if relevant {
                    ranked.add(Weighted::new(key, relevance), true, workspace)?;
                }
            }
        }
        Ok(())
    }

    pub fn has_rows(&self) -> bool {
        self.has_rows
    }

    pub fn read(
        &mut self,
        [first, second]: &mut [Scratch<Weighted<u64>>; 2],
        workspace: &Workspace,
        read: impl FnOnce(&Retrieval) -> Result<()>,
    ) -> Result<()> {
        let scale = Scale::Double;
        self.by_score.read(scale, first, workspace, |ranking| {
            let read = |ideal: &Roc| read(&Retrieval { ranking, ideal });
            self.by_relevance.read(scale, second, workspace, read)
        })
    }
}

impl Summary for Retrieved {
    fn write(self, out: &mut Writer) -> Result<()> {
        out.value(u8::from(self.has_rows));
        self.by_score.write(out)?;
        self.by_relevance.write(out)
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.has_rows |= input.value::<u8>()? != 0;
        self.by_score.merge(input)?;
        self.by_relevance.merge(input)
    }

    fn heap_size(&self) -> usize {
        self.by_score.heap_size() + self.by_relevance.heap_size()
    }
}
