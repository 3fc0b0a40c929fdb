//! From two piles that fit in memory to the points of their ROC.

use super::entry::{Classed, Keyed};
use super::pile::Pile;
use super::sort::sort;
use super::{Entry, Point, Result, Total, Workspace};

/// Points are handed on this many at a time, while they are still in the fastest cache.
const STRIDE: usize = 1024;

/// Buffers that are reused from one group or section to the next.
pub struct Scratch<E: Entry> {
    sorted: Vec<E::Classed>,
    spare: Vec<E::Classed>,
    points: Vec<Point>,
}

impl<E: Entry> Default for Scratch<E> {
    fn default() -> Self {
        let (sorted, spare, points) = Default::default();
        Self {
            sorted,
            spare,
            points,
        }
    }
}

impl<E: Entry> Scratch<E> {
    /// The memory that sorting takes for each entry.
    pub(super) const BYTES_PER_ENTRY: usize = 2 * size_of::<E::Classed>();

    /// The origin, and the point after each distinct score of `[negatives, positives]`.
    #[inline]
    pub(super) fn trace(
        &mut self,
        piles: &[Pile<E>; 2],
        workspace: &Workspace,
    ) -> Result<&[Point]> {
        self.sort(piles, usize::MAX, workspace)?;
        self.points[0] = Point::ORIGIN;
        let last = Sums::default().add::<E>(&self.sorted, None, &mut self.points);
        Ok(&self.points[..=last])
    }

    /// Visits the same points, moved on by `start`, in slices that each begin with the one before.
    pub(super) fn trace_in_strides(
        &mut self,
        piles: &[Pile<E>; 2],
        start: Point,
        workspace: &Workspace,
        visit: &mut dyn FnMut(&[Point]),
    ) -> Result<()> {
        self.sort(piles, STRIDE, workspace)?;
        let mut sums = Sums {
            start,
            ..Sums::default()
        };
        self.points[0] = start;
        for (index, entries) in self.sorted.chunks(STRIDE).enumerate() {
            let next = self.sorted.get((index + 1) * STRIDE).map(|next| next.key());
            let last = sums.add::<E>(entries, next, &mut self.points);
            if last > 0 {
                visit(&self.points[..=last]);
                self.points[0] = self.points[last];
            }
        }
        Ok(())
    }

    /// One sort of both classes beats two and a merge, whose every step waits for the last.
    #[inline]
    fn sort(&mut self, piles: &[Pile<E>; 2], stride: usize, workspace: &Workspace) -> Result<()> {
        self.sorted.clear();
        for (pile, positive) in piles.iter().zip([false, true]) {
            let classed = |entry: &E| entry.classed(positive);
            pile.visit(workspace, |entries| {
                self.sorted.extend(entries.iter().map(classed))
            })?;
        }
        sort(&mut self.sorted, &mut self.spare);
        let room = self.sorted.len().min(stride) + 1;
        if self.points.len() < room {
            self.points.resize(room, Point::ORIGIN);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    start: Point,
    tp: Total,
    fp: Total,
}

impl Sums {
    /// Writes a point after the first of `points` for each tie that ends within `entries`, and
    /// returns how many. Ties end at random, so it always writes and only sometimes moves on.
    #[inline]
    fn add<E: Entry>(
        &mut self,
        entries: &[E::Classed],
        next: Option<u64>,
        points: &mut [Point],
    ) -> usize {
        let Self {
            start,
            mut tp,
            mut fp,
        } = *self;
        let mut count = 0;
        let mut accept = |entry: E::Classed, ends_tie: bool| {
            let [negative, positive] = entry.weights();
            let (tp, fp) = match E::WEIGHTED {
                true => (tp.plus(positive), fp.plus(negative)),
                false => (tp.plus_whole(positive), fp.plus_whole(negative)),
            };
            points[count + 1] = Point {
                key: entry.key(),
                tp: start.tp + tp,
                fp: start.fp + fp,
            };
            count += usize::from(ends_tie);
        };
        for pair in entries.windows(2) {
            accept(pair[0], pair[0].key() != pair[1].key());
        }
        if let Some(&last) = entries.last() {
            accept(last, next != Some(last.key()));
        }
        (self.tp, self.fp) = (tp, fp);
        count
    }
}
