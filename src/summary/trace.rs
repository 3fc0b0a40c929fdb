//! From two piles that fit in memory to the points of their ROC.

use super::pile::Pile;
use super::sort::sort;
use super::{Entry, Point, Result, Total, Workspace};

/// Points are handed on this many at a time, while they are still in the fastest cache.
const STRIDE: usize = 1024;

/// Buffers that are reused from one group or section to the next.
pub struct Scratch<E: Entry> {
    sorted: Vec<E::Signed>,
    spare: Vec<E::Signed>,
    stride: Vec<Point>,
    pub(super) points: Vec<Point>,
}

impl<E: Entry> Default for Scratch<E> {
    fn default() -> Self {
        let (sorted, spare, stride, points) = Default::default();
        Self {
            sorted,
            spare,
            stride,
            points,
        }
    }
}

impl<E: Entry> Scratch<E> {
    /// The memory that tracing takes for each entry.
    pub(super) const BYTES_PER_ENTRY: usize = 2 * size_of::<E::Signed>();

    /// Visits the point after each distinct score of `[negatives, positives]`, in rank order.
    /// Every slice begins with the point before it, the first with `start`.
    pub(super) fn trace(
        &mut self,
        piles: &[Pile<E>; 2],
        start: Point,
        workspace: &Workspace,
        visit: &mut dyn FnMut(&[Point]),
    ) -> Result<()> {
        // One sort of both classes beats two and a merge, whose every step waits for the last.
        self.sorted.clear();
        for (pile, sign) in piles.iter().zip([-1.0, 1.0]) {
            pile.visit(workspace, |entries| {
                self.sorted
                    .extend(entries.iter().map(|entry| entry.signed(sign)))
            })?;
        }
        sort(&mut self.sorted, &mut self.spare);
        let room = self.sorted.len().min(STRIDE) + 1;
        if self.stride.len() < room {
            self.stride.resize(room, start);
        }

        let mut sums = Sums {
            start,
            ..Sums::default()
        };
        self.stride[0] = start;
        for offset in (0..self.sorted.len()).step_by(STRIDE) {
            let (entries, rest) =
                self.sorted[offset..].split_at(STRIDE.min(self.sorted.len() - offset));
            let last = sums.add::<E>(
                entries,
                rest.first().map(|next| next.key()),
                &mut self.stride,
            );
            if last > 0 {
                visit(&self.stride[..=last]);
                self.stride[0] = self.stride[last];
            }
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
        entries: &[E::Signed],
        next: Option<u64>,
        points: &mut [Point],
    ) -> usize {
        let Self {
            start,
            mut tp,
            mut fp,
        } = *self;
        let mut count = 0;
        let mut accept = |entry: E::Signed, ends_tie: bool| {
            let weight = entry.weight();
            let (positive, negative) =
                ((weight.abs() + weight) / 2.0, (weight.abs() - weight) / 2.0);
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
        entries
            .windows(2)
            .for_each(|pair| accept(pair[0], pair[0].key() != pair[1].key()));
        entries
            .last()
            .inspect(|&&last| accept(last, next != Some(last.key())));
        (self.tp, self.fp) = (tp, fp);
        count
    }
}
