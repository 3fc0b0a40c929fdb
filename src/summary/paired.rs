//! Two models' scores for the same rows.

use rayon::prelude::*;

use super::{Lease, Point, Ranked, Result, Workspace};

/// For each row, both models' keys and the bits of its weight.
pub type Pairs = Ranked<[u64; 3]>;

/// Rows that have the same class and the same two scores.
pub struct Row {
    /// The index of the row's point in each model's ROC.
    pub points: [u64; 2],
    pub positive: bool,
    pub weight: f64,
}

/// What tests see of [`Pairs`]: its rows, in an order that no partitioning changes.
pub struct Paired {
    pub rows: Vec<Row>,
    lengths: [usize; 2],
    _lease: Option<Lease>,
}

impl Paired {
    pub fn new(pairs: &Pairs, workspace: &Workspace) -> Result<Self> {
        let per_row = size_of::<Row>() + 2 * size_of::<Point>();
        let (what, remedy) = ("comparing two rankings", "Compare on fewer rows");
        let _lease = workspace.require(pairs.len() * per_row, what, remedy)?;
        let mut rows = Vec::with_capacity(pairs.len());
        for (pile, positive) in pairs.0.iter().zip([false, true]) {
            let row = |&[a, b, weight]: &[u64; 3]| Row {
                points: [a, b],
                positive,
                weight: f64::from_bits(weight),
            };
            pile.visit(workspace, |entries| rows.extend(entries.iter().map(row)))?;
        }
        let mut lengths = [1; 2];
        for model in [1, 0] {
            workspace.proceed()?;
            let order = |row: &Row| (row.points[model], row.points[1 - model], row.positive);
            rows.par_sort_unstable_by_key(order);
            for tied in rows.chunk_by_mut(|a, b| a.points[model] == b.points[model]) {
                tied.iter_mut()
                    .for_each(|row| row.points[model] = lengths[model] as u64);
                lengths[model] += 1;
            }
        }
        rows.dedup_by(|next, kept| {
            let same = (next.points, next.positive) == (kept.points, kept.positive);
            kept.weight += if same { next.weight } else { 0.0 };
            same
        });
        Ok(Self {
            rows,
            lengths,
            _lease,
        })
    }

    /// Fills `rocs` with both models' points, each row weighing what `weigh` makes of its weight.
    pub fn trace(&self, rocs: &mut [Vec<Point>; 2], mut weigh: impl FnMut(f64) -> f64) {
        for (points, length) in rocs.iter_mut().zip(self.lengths) {
            points.clear();
            points.resize(length, Point::ORIGIN);
        }
        // Weighing mispredicts branches, which would make the scattered writes wait for each other.
        let mut weights = Vec::new();
        for rows in self.rows.chunks(1024) {
            weights.clear();
            weights.extend(rows.iter().map(|row| weigh(row.weight)));
            for (model, points) in rocs.iter_mut().enumerate() {
                for (row, weight) in rows.iter().zip(&weights) {
                    let point = &mut points[row.points[model] as usize];
                    let tp = weight * f64::from(u8::from(row.positive));
                    point.tp += tp;
                    point.fp += weight - tp;
                }
            }
        }
        rocs.iter_mut().for_each(accumulate);
    }
}

/// Turns steps into running totals, and leaves out those of no weight.
fn accumulate(points: &mut Vec<Point>) {
    let (mut total, mut last) = (Point::ORIGIN, 0);
    for index in 1..points.len() {
        let step = points[index];
        total.tp += step.tp;
        total.fp += step.fp;
        last += usize::from(step.tp + step.fp > 0.0);
        points[last] = total;
    }
    points.truncate(last + 1);
}
