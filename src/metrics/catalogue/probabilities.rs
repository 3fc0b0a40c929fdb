//! Metrics of how good probabilities are as probabilities.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::prelude::*;

const LOSS: Metric = Metric {
    arguments: &[&PROB, &TRUTH],
    better: Lower,
    interval: Some(Interval::RowVariance),
    test: Some(Test::Differences),
    ..Metric::PLAIN
};

const CALIBRATION: Metric = Metric {
    options: &[&BINS],
    list_range: Some(UNIT),
    interval: None,
    test: None,
    ..LOSS
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "log_loss",
        formula: Formula::Mean(Term::Probabilities(
            rowwise!(|prob, truth| -ln(clipped(prob * truth + (1.0 - prob) * (1.0 - truth)))),
            Some(|probs, truth| -clipped(probs.at(truth)).ln()),
        )),
        range: NON_NEGATIVE,
        list_range: Some(NON_NEGATIVE),
        help: "The mean of −ln(probability of the true class), clipped at Float64's epsilon.",
        example: "SELECT log_loss(score, y) FROM preds",
        ..LOSS
    },
    Metric {
        name: "brier",
        known_as: &["brier_score_loss"],
        formula: Formula::Mean(Term::Probabilities(
            rowwise!(|prob, truth| (prob - truth).powi(2)),
            Some(|probs, truth| {
                let own = probs.at(truth).clamp(0.0, 1.0);
                let others = probs.sum(|prob| prob.clamp(0.0, 1.0).powi(2)) - own.powi(2);
                others + (1.0 - own).powi(2)
            }),
        )),
        list_range: Some((0.0, 2.0)),
        help: "The mean squared error of the probability. Given a list, it sums over the classes.",
        example: "SELECT brier(score, y) FROM preds",
        ..LOSS
    },
    Metric {
        name: "ece",
        formula: Formula::Bins(|bins| {
            let error: f64 = bins
                .iter()
                .map(|bin| (bin.probability - bin.positives).abs())
                .sum();
            error / bins.iter().map(|bin| bin.weight).sum::<f64>()
        }),
        help: "Expected calibration error: the mean gap between each bin's probability and its \
               rate of positives. Given a list, it judges the top label.",
        example: "SELECT ece(score, y, bins => 10) FROM preds",
        ..CALIBRATION
    },
    Metric {
        name: "calibration_curve",
        formula: Formula::BinRows(
            &[
                Column("low", Real),
                Column("high", Real),
                Column("n", ColumnKind::Count),
                Column("mean_prob", Real),
                Column("positive_rate", Real),
            ],
            |bins, options, out| {
                let count = options.number(&BINS);
                for bin in bins {
                    out.push([bin.index / count, (bin.index + 1.0) / count, bin.weight]);
                    out.push([bin.probability / bin.weight, bin.positives / bin.weight]);
                }
            },
        ),
        help: "The bins of `ece` that hold rows.",
        example: "SELECT calibration_curve(score, y, bins => 5).* FROM preds",
        ..CALIBRATION
    },
];

#[inline(always)]
fn clipped(probability: f64) -> f64 {
    probability.clamp(f64::EPSILON, 1.0 - f64::EPSILON)
}

/// The logarithm of a positive normal number, in steps that vectorise as a call to libm cannot.
/// With x = m·2^k and m near 1, ln x = k·ln 2 + 2·atanh((m − 1) / (m + 1)).
#[inline(always)]
fn ln(x: f64) -> f64 {
    let k = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let m = f64::from_bits(x.to_bits().wrapping_sub((k << 52) as u64));
    let s = (m - 1.0) / (m + 1.0);
    let mut series = 0.0;
    for odd in [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 1.0 / odd;
    }
    f64::from(k as i32) * LN_2 + 2.0 * s * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_agrees_with_the_standard_one() {
        let small = (1..40_000).map(|step| 0.999_f64.powi(step));
        for x in small.flat_map(|x| [x, 1.0 - x]).filter(|&x| x < 1.0) {
            assert!(
                (super::ln(x) / x.ln() - 1.0).abs() < 4.0 * f64::EPSILON,
                "{x}"
            );
        }
    }
}
