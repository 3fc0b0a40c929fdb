//! The `_test` twins, which compare two models on the same rows.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::bootstrap::Deviations;
use super::{Estimate, around, delong};
use crate::metrics::{Call, Formula, Output, Test, Twin};
use crate::summary::{Cell, Confusion, Labels, Moments, Paired, Point, Result, Roc, Scale};

impl Call {
    /// Reads cells whose `third` is the second model's prediction, in an order set by labels.
    pub fn read_paired_cells(
        &self,
        cells: &[(Cell, f64)],
        labels: &Labels,
        out: &mut Output,
    ) -> Result<()> {
        let both = |confusion: &mut Confusion, cells: &[(Cell, f64)]| {
            [|cell: Cell| cell.pred, |cell: Cell| cell.third].map(|pred| {
                let cells = cells
                    .iter()
                    .map(|&(cell, rows)| (Cell::new(pred(cell), cell.truth), rows));
                confusion.fill_from_cells(cells, labels);
                self.of_confusion(confusion)
            })
        };
        let [a, b] = both(&mut Confusion::default(), cells);
        if self.function.twin == Some(Twin::Test(Test::McNemar)) {
            out.push(self.mcnemar(a, b, cells));
            return Ok(());
        }
        type Scratch = (Confusion, Vec<(Cell, f64)>);
        let deviations = Deviations::draw(
            &self.options,
            out.workspace,
            |(confusion, resample): &mut Scratch, dice| {
                resample.clear();
                resample.extend(
                    cells
                        .iter()
                        .map(|&(cell, rows)| (cell, dice.resample(rows))),
                );
                let [a, b] = both(confusion, resample);
                a - b
            },
        )?;
        out.push(self.verdict(
            a,
            b,
            deviations.ends(a - b, self.level()),
            deviations.p_value(a - b),
        ));
        Ok(())
    }

    fn mcnemar(&self, a: f64, b: f64, cells: &[(Cell, f64)]) -> [f64; 6] {
        let (mut rows, mut a_alone, mut b_alone) = (0.0, 0.0, 0.0);
        for (cell, weight) in cells {
            rows += weight;
            match (cell.pred == cell.truth, cell.third == cell.truth) {
                (true, false) => a_alone += weight,
                (false, true) => b_alone += weight,
                _ => {}
            }
        }
        let discordant: f64 = a_alone + b_alone;
        let variance = (discordant - (a_alone - b_alone).powi(2) / rows) / (rows * rows);
        let estimate = Estimate::normal(a - b, variance);
        let p_value = match Binomial::new(0.5, discordant as u64) {
            // Past this the library's binomial tail stops converging, and the normal one is as good.
            Ok(coin) if discordant <= 1e5 => 2.0 * coin.cdf(a_alone.min(b_alone) as u64),
            _ => Estimate::normal(((a_alone - b_alone).abs() - 1.0).max(0.0), discordant).p_value(),
        };
        self.verdict(a, b, estimate.ends(self.level()), p_value.min(1.0))
    }

    pub fn read_paired_scores(&self, paired: &Paired, out: &mut Output) -> Result<()> {
        let both = |rocs: &[Vec<Point>; 2]| {
            rocs.each_ref()
                .map(|points| self.of_roc(&Roc::through(points, Scale::Double)))
        };
        let mut rocs = Default::default();
        paired.trace(&mut rocs, |rows| rows);
        let [a, b] = both(&rocs);
        if self.function.twin == Some(Twin::Test(Test::DeLong)) && !self.outgrows_closed_form() {
            let totals = Roc::through(&rocs[0], Scale::Double);
            let estimate = delong::difference(paired, &totals, &rocs, a - b);
            out.push(self.verdict(a, b, estimate.ends(self.level()), estimate.p_value()));
            return Ok(());
        }
        let deviations = Deviations::draw(&self.options, out.workspace, |rocs, dice| {
            paired.trace(rocs, |rows| dice.resample(rows));
            let [a, b] = both(rocs);
            a - b
        })?;
        out.push(self.verdict(
            a,
            b,
            deviations.ends(a - b, self.level()),
            deviations.p_value(a - b),
        ));
        Ok(())
    }

    pub(in crate::metrics) fn mean_test(&self, moments: &[Moments]) -> [f64; 6] {
        let [a, b] = [0, 1].map(|model| self.of_mean(moments[model].mean()));
        let estimate = Estimate::of_mean(&moments[2]);
        // a − b = (a² − b²) / (a + b) carries an interval for squares over to their roots.
        let divisor = if matches!(self.formula(), Formula::RootMean(_)) {
            a + b
        } else {
            1.0
        };
        let ends = estimate.ends(self.level()).map(|end| end / divisor);
        self.verdict(a, b, ends, estimate.p_value())
    }

    fn verdict(&self, a: f64, b: f64, ends: [f64; 2], p_value: f64) -> [f64; 6] {
        let (lowest, highest) = self.range();
        let [diff, low, high] = around(a - b, ends, (lowest - highest, highest - lowest));
        [
            a,
            b,
            diff,
            low,
            high,
            if diff.is_nan() { f64::NAN } else { p_value },
        ]
    }
}
