//! A sum that does not drift with the number or order of its terms.

use std::iter::Sum;
use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};

/// A running sum beside the rounding error that it has shed (Knuth's two-sum).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Total {
    sum: f64,
    error: f64,
}

impl Total {
    #[inline]
    pub fn get(self) -> f64 {
        self.sum + self.error
    }

    /// Adds a term, and returns the sum so far.
    #[inline]
    pub fn plus(&mut self, term: f64) -> f64 {
        *self += term;
        self.get()
    }

    /// The same for a sum of whole numbers, which has no error to track.
    #[inline]
    pub fn plus_whole(&mut self, term: f64) -> f64 {
        self.sum += term;
        self.sum
    }
}

impl AddAssign<f64> for Total {
    #[inline]
    fn add_assign(&mut self, term: f64) {
        let sum = self.sum + term;
        let absorbed = sum - self.sum;
        self.error += (self.sum - (sum - absorbed)) + (term - absorbed);
        self.sum = sum;
    }
}

impl AddAssign for Total {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self += other.sum;
        self.error += other.error;
    }
}

impl Sum<f64> for Total {
    fn sum<I: Iterator<Item = f64>>(terms: I) -> Self {
        terms.fold(Self::default(), |mut total, term| {
            total += term;
            total
        })
    }
}
