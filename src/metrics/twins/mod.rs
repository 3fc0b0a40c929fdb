//! Intervals and paired tests. Rows are independent, and a weight is a whole number of them.

mod bootstrap;
mod delong;
mod intervals;
mod paired;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::metric::{Range, share};
use crate::summary::Moments;

/// How many standard errors to either side hold `level` of a normal distribution.
pub fn normal_quantile(level: f64) -> f64 {
    -Normal::standard().inverse_cdf((1.0 - level) / 2.0)
}

/// Wilson's score interval for the share of hits.
pub(super) fn wilson(split: [f64; 2], z: f64) -> [f64; 2] {
    let (rate, rows) = (share(split), split[0] + split[1]);
    let shrink = z * z / rows;
    let centre = (rate + shrink / 2.0) / (1.0 + shrink);
    let reach = (shrink * (rate * (1.0 - rate) + shrink / 4.0)).sqrt() / (1.0 + shrink);
    match rows > 0.0 {
        true => [
            (centre - reach).clamp(0.0, rate),
            (centre + reach).clamp(rate, 1.0),
        ],
        false => [f64::NAN; 2],
    }
}

/// An estimate whose error follows a bell curve.
struct Estimate {
    value: f64,
    /// The standard error; NaN where it is unknown or zero.
    error: f64,
    /// Student's distribution, where the rows are few enough for it to differ from the normal.
    student: Option<StudentsT>,
}

impl Estimate {
    fn normal(value: f64, variance: f64) -> Self {
        // Less than this is what rounding leaves of no variance at all.
        let known = variance.is_finite() && variance.sqrt() > value.abs() * 1e-14;
        let error = if known { variance.sqrt() } else { f64::NAN };
        Self {
            value,
            error,
            student: None,
        }
    }

    fn of_mean(moments: &Moments) -> Self {
        let rows = moments.weight();
        Self {
            student: StudentsT::new(0.0, 1.0, rows - 1.0)
                .ok()
                .filter(|_| rows < 1e5),
            ..Self::normal(moments.mean(), moments.squares() / (rows * (rows - 1.0)))
        }
    }

    fn ends(&self, level: f64) -> [f64; 2] {
        let quantile = match self.student {
            Some(student) => -student.inverse_cdf((1.0 - level) / 2.0),
            None => normal_quantile(level),
        };
        [-1.0, 1.0].map(|side| self.value + side * quantile * self.error)
    }

    /// Two-sided, against a true value of zero.
    fn p_value(&self) -> f64 {
        match (-(self.value / self.error).abs(), self.student) {
            (distance, _) if distance.is_nan() => f64::NAN,
            (distance, Some(student)) => 2.0 * student.cdf(distance),
            (distance, None) => 2.0 * Normal::standard().cdf(distance),
        }
    }
}

/// `[value, low, high]`, with ends that hold the value and stay in range.
fn around(value: f64, [low, high]: [f64; 2], (lowest, highest): Range) -> [f64; 3] {
    match value.is_nan() || low.is_nan() || high.is_nan() {
        true => [value, f64::NAN, f64::NAN],
        false => [
            value,
            low.max(lowest).min(value),
            high.min(highest).max(value),
        ],
    }
}
