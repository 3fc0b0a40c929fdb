//! Probabilities, in bins.

use itertools::Itertools;

use super::{Feed, Reading};
use crate::engine::decode::{Batch, in_own_precision};
use crate::engine::spec::Recipe;
use crate::metrics::Role;
use crate::metrics::parameters::BINS;
use crate::summary::{Bins, Result};

pub struct Calibration {
    /// From 0 to 1, as the probabilities' own type has them.
    edges: Vec<f64>,
}

impl Calibration {
    #[inline]
    fn bin(&self, probability: f64) -> u32 {
        let last = self.edges.len() - 2;
        let mut bin = ((probability * (last + 1) as f64) as u32 as usize).min(last);
        while bin > 0 && probability <= self.edges[bin] {
            bin -= 1;
        }
        while bin < last && probability > self.edges[bin + 1] {
            bin += 1;
        }
        bin as u32
    }
}

impl Feed for Calibration {
    type Summary = Bins;
    type Scratch = ();
    const BYTES_PER_ROW: usize = 64;

    fn new(Recipe { spec, types }: &Recipe) -> Self {
        let bins = spec.options().number(&BINS);
        let edges = (0..=bins as u32)
            .map(|edge| f64::from(edge) / bins)
            .collect_vec();
        let rounded = |kind| in_own_precision(edges.clone().into(), kind).ok();
        let rounded = types.items().or(types.get(Role::Output)).and_then(rounded);
        Self {
            edges: rounded.map_or(edges, |edges| edges.to_vec()),
        }
    }

    fn add(&self, batch: &mut Batch, summaries: &mut [Bins]) -> Result<()> {
        let rows = batch.rows;
        let (probabilities, outcomes): (Vec<f64>, Vec<u32>) = if rows.spec.calls[0].listed {
            let (lists, truths) = batch.score_lists(Role::Output)?;
            let top_label = |(row, truth)| {
                let list = lists.distribution(row)?;
                let top = list.argmax().unwrap_or(truth);
                Ok((list.at(top).min(1.0), u32::from(top == truth)))
            };
            truths
                .into_iter()
                .enumerate()
                .map(top_label)
                .collect::<Result<_>>()?
        } else {
            (
                rows.column(Role::Output)?.probabilities()?,
                batch.labels(Role::Truth)?,
            )
        };
        rows.zip(
            probabilities.into_iter().zip(outcomes),
            |group, (probability, outcome), weight| {
                summaries[group].add(self.bin(probability), probability, outcome.into(), weight);
            },
        );
        Ok(())
    }

    fn read(&self, bins: &mut Bins, _: &mut (), reading: &mut Reading) -> Result<()> {
        let bins = bins.filled();
        reading
            .each()
            .for_each(|(call, out)| call.read_bins(&bins, out));
        Ok(())
    }
}
