//! The `_ci` twins.

use itertools::Itertools;

use super::bootstrap::Deviations;
use super::{Estimate, around, delong, normal_quantile, wilson};
use crate::metrics::metric::Rate;
use crate::metrics::parameters::{LEVEL, METHOD};
use crate::metrics::{Call, Formula, Group, Interval};
use crate::summary::{Confusion, Moments, Point, Result, Roc, Scale, Workspace};

impl Call {
    pub(super) fn level(&self) -> f64 {
        self.options.number(&LEVEL)
    }

    pub(in crate::metrics) fn confusion_interval(
        &self,
        confusion: &Confusion,
        workspace: &Workspace,
    ) -> Result<[f64; 3]> {
        let value = self.of_confusion(confusion);
        let ends = if self.interval() == Some(Interval::Wilson) {
            let split = match self.formula() {
                Formula::Share(rate, _) => rate(&confusion.positive()),
                _ => [value, 1.0 - value].map(|share| share * confusion.total()),
            };
            wilson(split, normal_quantile(self.level()))
        } else {
            let deviations = Deviations::draw(
                &self.options,
                workspace,
                |resample: &mut Confusion, dice| {
                    resample.clone_from(confusion);
                    resample.reweigh(|rows| dice.resample(rows));
                    self.of_confusion(resample)
                },
            )?;
            deviations.unbiased_ends(value, self.level())
        };
        Ok(around(value, ends, self.range()))
    }

    pub(in crate::metrics) fn roc_interval(
        &self,
        roc: &Roc,
        workspace: &Workspace,
    ) -> Result<[f64; 3]> {
        let value = self.of_roc(roc);
        let ends = match self.interval() {
            Some(Interval::DeLong) => delong::auc(roc, value).ends(self.level()),
            _ => self
                .resample_roc(roc, workspace)?
                .unbiased_ends(value, self.level()),
        };
        Ok(around(value, ends, self.range()))
    }

    fn resample_roc(&self, roc: &Roc, workspace: &Workspace) -> Result<Deviations> {
        // A run of negatives is one cell, unless the metric looks for the nearest of its points.
        let every_step = self.options.choice(&METHOD) == Some("nearest");
        let steps = match every_step {
            true => roc.count(),
            false => roc.sum(|a, b| f64::from(b.tp > a.tp)) as usize,
        };
        let per_step = 2 * size_of::<Point>() * (2 + rayon::current_num_threads());
        let _lease = workspace.require(
            steps * per_step,
            "resampling these scores",
            "Use fewer rows",
        )?;

        let corners = roc.select(|a, b| (every_step || b.tp > a.tp).then_some([a, b]));
        let end = Point {
            key: 0,
            tp: roc.positives,
            fp: roc.negatives,
        };
        let path = [Point::ORIGIN]
            .into_iter()
            .chain(corners.into_iter().flatten())
            .chain([end]);
        let mut cells = Vec::new();
        for (a, b) in path.tuple_windows() {
            let (negatives, positives) = (b.fp - a.fp, b.tp - a.tp);
            let cell = |rows, positive, ends_step| Cell {
                rows,
                positive,
                ends_step,
            };
            cells.extend((negatives > 0.0).then(|| cell(negatives, 0.0, positives == 0.0)));
            cells.extend((positives > 0.0).then(|| cell(positives, 1.0, true)));
        }
        Deviations::draw(&self.options, workspace, |points: &mut Vec<Point>, dice| {
            points.resize(cells.len() + 1, Point::ORIGIN);
            let (mut point, mut length, mut moved) = (Point::ORIGIN, 1, false);
            for cell in &cells {
                let rows = dice.resample(cell.rows);
                point.tp += rows * cell.positive;
                point.fp += rows * (1.0 - cell.positive);
                points[length] = point;
                moved |= rows > 0.0;
                length += usize::from(moved & cell.ends_step);
                moved &= !cell.ends_step;
            }
            self.of_roc(&Roc::through(&points[..length], Scale::Double))
        })
    }

    pub(in crate::metrics) fn mean_interval(&self, moments: &Moments) -> [f64; 3] {
        let ends = Estimate::of_mean(moments).ends(self.level());
        let ends = ends.map(|end| self.of_mean(end.clamp(0.0, f64::INFINITY)));
        around(self.of_mean(moments.mean()), ends, self.range())
    }

    /// All the groups' rates lie in their intervals together with at least the level's
    /// probability (Šidák), so the gap lies between the least and the most that those allow.
    pub(in crate::metrics) fn gap_interval(
        &self,
        groups: &[Group],
        rates: &[Rate],
        gap: fn(f64, f64) -> f64,
    ) -> [f64; 3] {
        let splits = |rate: Rate| {
            let splits = groups.iter().map(move |group| rate(&group.outcomes));
            splits.filter(|[hits, misses]| hits + misses > 0.0)
        };
        let compared: usize = rates.iter().map(|&rate| splits(rate).count()).sum();
        let z = normal_quantile(self.level().powf(1.0 / compared.max(1) as f64));
        let extremes = rates.iter().map(|&rate| {
            let (mut lows, mut highs) = ([1.0f64, 0.0], [1.0f64, 0.0]);
            for [low, high] in splits(rate).map(|split| wilson(split, z)) {
                lows = [lows[0].min(low), lows[1].max(low)];
                highs = [highs[0].min(high), highs[1].max(high)];
            }
            let narrowest = if highs[0] < lows[1] {
                gap(highs[0], lows[1])
            } else {
                gap(1.0, 1.0)
            };
            (narrowest, gap(lows[0], highs[1]))
        });
        let (narrowest, widest): (Vec<_>, Vec<_>) = extremes.unzip();
        let [a, b] = [narrowest, widest].map(|gaps| self.worst(gaps.into_iter()));
        around(
            self.of_groups(groups, rates, gap),
            [a.min(b), a.max(b)],
            self.range(),
        )
    }
}

/// Rows of one class that a resample of a ranking need not tell apart.
struct Cell {
    rows: f64,
    /// 1 or 0, to multiply by.
    positive: f64,
    /// False for negatives that tie with the positives of the next cell.
    ends_step: bool,
}
