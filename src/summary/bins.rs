//! Probabilities beside outcomes, in equal bins.

use itertools::Itertools;

use super::counts::add_each;
use super::tally::Tally;
use super::{Reader, Result, Summary, Total, Writer};

#[derive(Debug, Default)]
pub struct Bins(Tally<[Total; 3]>);

/// The weighted sums over the rows of one bin.
#[derive(Clone, Copy, Debug)]
pub struct Bin {
    pub index: f64,
    pub weight: f64,
    pub probability: f64,
    pub positives: f64,
}

impl Bins {
    #[inline]
    pub fn add(&mut self, index: u32, probability: f64, outcome: f64, weight: f64) {
        let totals = self.0.at(index);
        totals[0] += weight;
        totals[1] += weight * probability;
        totals[2] += weight * outcome;
    }

    /// The bins that hold rows, in rising order.
    pub fn filled(&self) -> Vec<Bin> {
        let sorted = self.0.iter().sorted_by_key(|(index, _)| *index);
        let bin = |(index, [weight, probability, positives]): (u32, [Total; 3])| Bin {
            index: index.into(),
            weight: weight.get(),
            probability: probability.get(),
            positives: positives.get(),
        };
        sorted.map(bin).collect()
    }
}

impl Summary for Bins {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.count(self.0.iter().count());
        for (index, totals) in self.0.iter() {
            out.value(index);
            out.value(totals);
        }
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        for _ in 0..input.count()? {
            add_each(self.0.at(input.value()?), input.value()?);
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        self.0.heap_size()
    }
}
