//! The Poisson bootstrap. A cell of `n` rows takes one draw of mean `n`, which is what its rows
//! would add up to with a draw each, so the cost follows the summary and not the rows.

use std::sync::LazyLock;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Distribution, Poisson};
use rayon::prelude::*;
use statrs::distribution::{self, Discrete};

use crate::metrics::Options;
use crate::metrics::parameters::{RESAMPLES, SEED};
use crate::summary::{Result, Workspace};

/// Poisson distributions of mean 1 to 32, which most cells have, as tables.
static SMALL_MEANS: LazyLock<Vec<WeightedAliasIndex<f64>>> = LazyLock::new(|| {
    let table = |mean: u8| {
        let poisson = distribution::Poisson::new(mean.into()).ok()?;
        WeightedAliasIndex::new((0..96).map(|count| poisson.pmf(count)).collect()).ok()
    };
    (1..=32).filter_map(table).collect()
});

pub struct Dice {
    random: Xoshiro256PlusPlus,
    tables: &'static [WeightedAliasIndex<f64>],
}

impl Dice {
    /// How many of `rows` rows, which must be whole and above zero, one resample holds.
    #[inline]
    pub fn resample(&mut self, rows: f64) -> f64 {
        match self.tables.get((rows as u32 as usize).wrapping_sub(1)) {
            Some(table) => table.sample(&mut self.random) as u32 as f64,
            None => Poisson::new(rows).map_or(rows, |poisson| poisson.sample(&mut self.random)),
        }
    }
}

/// How far each resample's statistic lies from their median, in rising order. Measured from the
/// estimate instead, they could all fall to one side, as with macro averages over rare classes.
pub struct Deviations {
    sorted: Vec<f64>,
    median: f64,
}

impl Deviations {
    /// Each resample has a seed of its own, so the number of threads changes nothing.
    pub fn draw<S: Default>(
        options: &Options,
        workspace: &Workspace,
        statistic: impl Fn(&mut S, &mut Dice) -> f64 + Sync,
    ) -> Result<Self> {
        let seed = (options.number(&SEED) as u64).rotate_left(32);
        let resamples = (0..options.number(&RESAMPLES) as u32).into_par_iter();
        let drawn = resamples.map_init(S::default, |scratch, index| {
            workspace.proceed()?;
            let random = Xoshiro256PlusPlus::seed_from_u64(seed ^ u64::from(index));
            Ok(statistic(
                scratch,
                &mut Dice {
                    random,
                    tables: &SMALL_MEANS,
                },
            ))
        });
        let mut values = drawn.collect::<Result<Vec<_>>>()?;
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f64::total_cmp);
        if values.first() == values.last() {
            values.clear();
        }
        let mut deviations = Self {
            sorted: values,
            median: 0.0,
        };
        let median = deviations.quantile(0.5);
        deviations
            .sorted
            .iter_mut()
            .for_each(|value| *value -= median);
        Ok(Self {
            median,
            ..deviations
        })
    }

    /// The ends, with one moved out by the bias. Resamples stray from the estimate much as it
    /// strays from the truth: a minimum over thresholds, for one, is too low in both.
    pub fn unbiased_ends(&self, value: f64, level: f64) -> [f64; 2] {
        let ([low, high], bias) = (self.ends(value, level), self.median - value);
        [low - bias.max(0.0), high - bias.min(0.0)]
    }

    pub fn ends(&self, value: f64, level: f64) -> [f64; 2] {
        [1.0 - level, 1.0 + level].map(|share| value + self.quantile(share / 2.0))
    }

    /// Two-sided, against a true value of zero.
    pub fn p_value(&self, value: f64) -> f64 {
        if self.sorted.is_empty() || value.is_nan() {
            return f64::NAN;
        }
        let as_far = self
            .sorted
            .iter()
            .filter(|deviation| deviation.abs() >= value.abs());
        (1 + as_far.count()) as f64 / (1 + self.sorted.len()) as f64
    }

    fn quantile(&self, share: f64) -> f64 {
        let Some(last) = self.sorted.len().checked_sub(1) else {
            return f64::NAN;
        };
        let position = share * last as f64;
        let [below, above] =
            [position.floor(), position.ceil()].map(|index| self.sorted[index as usize]);
        below + (above - below) * position.fract()
    }
}
