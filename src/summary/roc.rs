//! What formulas see of ranked scores: the points of the ROC, wherever they are kept.

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Error, Result, Scale};

/// The weight of each class at or above one score.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub key: u64,
    pub tp: f64,
    pub fp: f64,
}

impl Point {
    pub const ORIGIN: Self = Self {
        key: 0,
        tp: 0.0,
        fp: 0.0,
    };

    #[inline]
    pub fn precision(self) -> f64 {
        self.tp / (self.tp + self.fp)
    }
}

/// A ROC in stretches whose ends are known, and whose points cost a sort to learn.
pub(super) trait Stretches: Sync {
    fn bounds(&self) -> &[Point];
    fn has_positives(&self, index: usize) -> bool;
    /// Visits the points of a stretch in slices that each begin with the point before.
    fn trace(&self, index: usize, visit: &mut dyn FnMut(&[Point])) -> Result<()>;
}

enum Source<'a> {
    Points(&'a [Point]),
    Stretches(&'a dyn Stretches),
}

/// The origin, then one point for each distinct score, from the highest down.
pub struct Roc<'a> {
    pub positives: f64,
    pub negatives: f64,
    scale: Scale,
    source: Source<'a>,
    /// A failed read is kept for [`Roc::finish`], so that formulas stay plain arithmetic.
    failure: Mutex<Option<Error>>,
}

impl<'a> Roc<'a> {
    /// A ROC through `points`, which begin at the origin.
    pub fn through(points: &'a [Point], scale: Scale) -> Self {
        Self::new(points, scale, Source::Points(points))
    }

    pub(super) fn in_stretches(stretches: &'a dyn Stretches, scale: Scale) -> Self {
        Self::new(stretches.bounds(), scale, Source::Stretches(stretches))
    }

    fn new(points: &[Point], scale: Scale, source: Source<'a>) -> Self {
        let end = points[points.len() - 1];
        Self {
            positives: end.tp,
            negatives: end.fp,
            scale,
            source,
            failure: Mutex::new(None),
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    pub fn has_both_classes(&self) -> bool {
        self.positives > 0.0 && self.negatives > 0.0
    }

    #[inline]
    pub fn tpr(&self, point: Point) -> f64 {
        point.tp / self.positives
    }

    #[inline]
    pub fn fpr(&self, point: Point) -> f64 {
        point.fp / self.negatives
    }

    #[inline]
    pub fn fnr(&self, point: Point) -> f64 {
        ((self.positives - point.tp) / self.positives).clamp(0.0, 1.0)
    }

    /// The key of the lowest score, which tells the last point exactly where totals may round.
    pub fn last_key(&self) -> u64 {
        self.crossing(|_| false).0.key
    }

    /// The lowest score that `point` accepts.
    pub fn threshold(&self, point: Point) -> f64 {
        match point.tp + point.fp > 0.0 {
            true => self.scale.score(point.key),
            false => f64::INFINITY,
        }
    }

    /// Sums over the steps from each point to the next. Steps past negatives alone may come
    /// joined into one, whose end has no threshold.
    #[inline]
    pub fn sum(&self, step: impl Fn(Point, Point) -> f64 + Sync) -> f64 {
        let sum = |points: &[Point]| points.windows(2).map(|w| step(w[0], w[1])).sum();
        self.reduce(false, sum, |a, b| a + b).unwrap_or(0.0)
    }

    /// The highest value at any point past the origin, or NaN if all are. Points are left out as
    /// in [`sum`](Self::sum).
    #[inline]
    pub fn max(&self, value: impl Fn(Point) -> f64 + Sync) -> f64 {
        let max = |points: &[Point]| {
            points[1..]
                .iter()
                .map(|&p| value(p))
                .fold(f64::NAN, f64::max)
        };
        self.reduce(false, max, f64::max).unwrap_or(f64::NAN)
    }

    /// The first point past the origin that `wanted` accepts, of those that `max` sees.
    pub fn first(&self, wanted: impl Fn(Point) -> bool + Sync) -> Option<Point> {
        let first = |points: &[Point]| points[1..].iter().copied().find(|&point| wanted(point));
        self.reduce(false, first, Option::or).flatten()
    }

    /// How many points follow the origin.
    pub fn count(&self) -> usize {
        self.reduce(true, |points| points.len() - 1, |a, b| a + b)
            .unwrap_or(0)
    }

    /// Whatever `pick` makes of each step, with none joined.
    pub fn select<T: Send>(&self, pick: impl Fn(Point, Point) -> Option<T> + Sync) -> Vec<T> {
        let select = |points: &[Point]| {
            let picked = points.windows(2).filter_map(|w| pick(w[0], w[1]));
            picked.collect::<Vec<_>>()
        };
        let join = |mut a: Vec<T>, b| {
            a.extend(b);
            a
        };
        self.reduce(true, select, join).unwrap_or_default()
    }

    /// The last point before `past` turns true, and the first one after, if any. `past` must
    /// be false at the origin, stay true once true, and not depend on thresholds.
    pub fn crossing(&self, past: impl Fn(Point) -> bool) -> (Point, Option<Point>) {
        let mut crossing = (Point::ORIGIN, None);
        let mut search = |points: &[Point]| {
            if crossing.1.is_none() {
                let after = 1 + points[1..].partition_point(|&point| !past(point));
                if after > 1 {
                    crossing.0 = points[after - 1];
                }
                crossing.1 = points.get(after).copied();
            }
            crossing.1.is_some()
        };
        match self.source {
            Source::Points(points) => _ = search(points),
            Source::Stretches(stretches) => {
                // Start a stretch early: its last point may be the one before the crossing.
                let ends = &stretches.bounds()[1..];
                let start = ends.partition_point(|&end| !past(end)).saturating_sub(1);
                let mut found = false;
                for index in start..ends.len() {
                    self.trace(stretches, index, &mut |points| found = search(points));
                    if found || self.failure.lock().is_some() {
                        break;
                    }
                }
            }
        }
        crossing
    }

    /// Maps slices of points, each of which begins with the last of the one before, and joins
    /// the results in order.
    #[inline]
    fn reduce<T: Send>(
        &self,
        every_point: bool,
        map: impl Fn(&[Point]) -> T + Sync,
        join: impl Fn(T, T) -> T + Sync,
    ) -> Option<T> {
        let stretches = match self.source {
            Source::Points(points) => return Some(map(points)),
            Source::Stretches(stretches) => stretches,
        };
        let bounds = stretches.bounds();
        let results = (0..bounds.len() - 1).into_par_iter().filter_map(|index| {
            if !every_point && !stretches.has_positives(index) {
                return Some(map(&bounds[index..index + 2]));
            }
            let mut result = None;
            self.trace(stretches, index, &mut |points| {
                result = result.take().into_iter().chain([map(points)]).reduce(&join);
            });
            result
        });
        results.collect::<Vec<_>>().into_iter().reduce(&join)
    }

    fn trace(&self, stretches: &dyn Stretches, index: usize, visit: &mut dyn FnMut(&[Point])) {
        if let Err(error) = stretches.trace(index, visit) {
            *self.failure.lock() = Some(error);
        }
    }
}
