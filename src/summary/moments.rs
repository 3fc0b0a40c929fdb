//! The weighted mean of a term, and its spread.

use bytemuck::{Pod, Zeroable};

use super::{Reader, Result, Summary, Total, Writer};

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Moments {
    weight: Total,
    sum: Total,
    /// The first term. The spread is tracked from here, so it keeps its digits far from zero.
    origin: f64,
    /// The mean's distance from `origin`.
    offset: f64,
    squares: Total,
}

impl Moments {
    /// Adds a term to the mean alone.
    #[inline]
    pub fn add(&mut self, term: f64, weight: f64) {
        self.weight += weight;
        self.sum += term * weight;
    }

    /// Adds a term to the mean and the spread.
    #[inline]
    pub fn add_with_spread(&mut self, term: f64, weight: f64) {
        let mut row = Self {
            origin: term,
            ..Self::default()
        };
        row.add(term, weight);
        self.absorb(row);
    }

    /// Adds many terms at once, which vectorises.
    pub fn add_all(&mut self, terms: &[f64], weights: Option<&[f64]>, with_spread: bool) {
        let weight = weights.map_or(terms.len() as f64, |weights| {
            sum(weights, None, |weight| weight)
        });
        let mut batch = Self::default();
        batch.weight += weight;
        batch.sum += sum(terms, weights, |term| term);
        if let (true, Some(&origin)) = (with_spread, terms.first()) {
            let offset = sum(terms, weights, |term| term - origin) / weight;
            batch.squares += sum(terms, weights, |term| (term - origin - offset).powi(2));
            (batch.origin, batch.offset) = (origin, offset);
        }
        self.absorb(batch);
    }

    /// Chan's rule for joining two variances.
    #[inline]
    fn absorb(&mut self, other: Self) {
        let (ours, theirs) = (self.weight(), other.weight());
        if ours == 0.0 {
            *self = other;
        } else if theirs != 0.0 {
            let gap = (other.origin - self.origin) + (other.offset - self.offset);
            let shift = gap * (theirs / (ours + theirs));
            self.offset += shift;
            self.squares += other.squares.get() + gap * shift * ours;
            self.weight += other.weight;
            self.sum += other.sum;
        }
    }

    #[inline]
    pub fn weight(&self) -> f64 {
        self.weight.get()
    }

    pub fn sum(&self) -> f64 {
        self.sum.get()
    }

    pub fn mean(&self) -> f64 {
        self.sum() / self.weight()
    }

    /// The sum of squared distances from the mean.
    pub fn squares(&self) -> f64 {
        self.squares.get()
    }
}

fn sum(terms: &[f64], weights: Option<&[f64]>, map: impl Fn(f64) -> f64) -> f64 {
    match weights {
        Some(weights) => sum_pairs(terms, weights, |term, weight| map(term) * weight),
        None => sum_pairs(terms, terms, |term, _| map(term)),
    }
}

/// Sums in independent lanes, which is both faster and more accurate than one running sum.
#[multiversion::multiversion(targets = "simd")]
fn sum_pairs<F: Fn(f64, f64) -> f64>(a: &[f64], b: &[f64], map: F) -> f64 {
    const LANES: usize = 16;
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total: Total = rest_a.iter().zip(rest_b).map(|(&a, &b)| map(a, b)).sum();
    for (a, b) in a.chunks(64).zip(b.chunks(64)) {
        let mut lanes = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            (0..LANES).for_each(|lane| lanes[lane] += map(a[lane], b[lane]));
        }
        total += lanes.iter().sum::<f64>();
    }
    total.get()
}

impl Summary for Moments {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        out.value(*self);
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        self.absorb(input.value()?);
        Ok(())
    }

    fn heap_size(&self) -> usize {
        0
    }
}
