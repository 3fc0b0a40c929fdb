//! From two piles that fit in memory to the points of their ROC.

use super::pile::Pile;
use super::sort::sort;
use super::{Entry, Point, Result, Total, Workspace};

/// Points are handed on this many at a time, while they are still in the fastest cache.
const STRIDE: usize = 1024;

/// Buffers that are reused from one group or section to the next.
pub struct Scratch<E> {
    sorted: [Vec<E>; 2],
    spare: Vec<E>,
    stride: Vec<Point>,
    pub(super) points: Vec<Point>,
}

impl<E> Default for Scratch<E> {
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
    /// Visits the point after each distinct score of `[negatives, positives]`, in rank order.
    /// Every slice begins with the point before it, the first with `start`.
    pub(super) fn trace(
        &mut self,
        piles: &[Pile<E>; 2],
        start: Point,
        workspace: &Workspace,
        visit: &mut dyn FnMut(&[Point]),
    ) -> Result<()> {
        for (pile, sorted) in piles.iter().zip(&mut self.sorted) {
            sorted.clear();
            pile.visit(workspace, |entries| sorted.extend_from_slice(entries))?;
            sort(sorted, &mut self.spare);
        }
        let [negatives, positives] = &self.sorted;
        let room = (negatives.len() + positives.len()).min(STRIDE) + 2;
        if self.stride.len() < room {
            self.stride.resize(room, start);
        }
        merge(negatives, positives, start, &mut self.stride, visit);
        Ok(())
    }
}

/// Which class comes next is a coin toss, so the loop selects instead of branching.
fn merge<E: Entry>(
    negatives: &[E],
    positives: &[E],
    start: Point,
    points: &mut [Point],
    visit: &mut dyn FnMut(&[Point]),
) {
    let first = negatives.first().into_iter().chain(positives.first());
    let Some(mut current) = first.map(|entry| entry.key()).min() else {
        return;
    };
    let (mut n, mut p, mut last) = (0, 0, 1);
    let (mut fp, mut tp) = (Total::default(), Total::default());
    points[0] = start;
    let mut accept = |entry: E, positive: bool, n: usize, p: usize| {
        let key = entry.key();
        last += usize::from(key != current);
        current = key;
        if last == points.len() {
            visit(points);
            points[0] = points[last - 1];
            last = 1;
        }
        let (fp, tp) = if E::WEIGHTED {
            let for_positives = entry.weight() * f64::from(u8::from(positive));
            tp += for_positives;
            fp += entry.weight() - for_positives;
            (fp.get(), tp.get())
        } else {
            // Signed integers convert in one instruction.
            (n as i64 as f64, p as i64 as f64)
        };
        let (fp, tp) = (start.fp + fp, start.tp + tp);
        points[last] = Point { key, tp, fp };
    };
    while n < negatives.len() && p < positives.len() {
        let positive = positives[p].key() < negatives[n].key();
        let entry = std::hint::select_unpredictable(positive, positives[p], negatives[n]);
        p += usize::from(positive);
        n += usize::from(!positive);
        accept(entry, positive, n, p);
    }
    for &entry in &negatives[n..] {
        n += 1;
        accept(entry, false, n, p);
    }
    for &entry in &positives[p..] {
        p += 1;
        accept(entry, true, n, p);
    }
    visit(&points[..=last]);
}
