//! Metrics of predicted numbers.

use super::prelude::*;

const SQUARED_ERROR: Term = Term::Numbers(rowwise!(|error, _| error * error));

const ERROR: Metric = Metric {
    range: NON_NEGATIVE,
    better: Lower,
    interval: Some(Interval::RowVariance),
    test: Some(Test::Differences),
    ..Metric::PLAIN
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "mae",
        known_as: &["mean_absolute_error"],
        formula: Formula::Mean(Term::Numbers(rowwise!(|error, _| error.abs()))),
        help: "The mean absolute error.",
        example: "SELECT mae(pred, y) FROM progression",
        ..ERROR
    },
    Metric {
        name: "mse",
        known_as: &["mean_squared_error"],
        formula: Formula::Mean(SQUARED_ERROR),
        help: "The mean squared error.",
        example: "SELECT mse(pred, y) FROM progression",
        ..ERROR
    },
    Metric {
        name: "rmse",
        known_as: &["root_mean_squared_error"],
        formula: Formula::RootMean(SQUARED_ERROR),
        help: "The root of the mean squared error.",
        example: "SELECT rmse(pred, y) FROM progression",
        ..ERROR
    },
    Metric {
        name: "mape",
        known_as: &["mean_absolute_percentage_error"],
        formula: Formula::Mean(Term::Numbers(rowwise!(|error, truth| match truth {
            0.0 => f64::NAN,
            _ => (error / truth).abs(),
        }))),
        help: "The mean absolute error as a fraction of the truth; NULL if any truth is 0.",
        example: "SELECT mape(pred, y) FROM progression",
        ..ERROR
    },
    Metric {
        name: "r2",
        known_as: &["r2_score"],
        formula: Formula::Moments(
            &[SQUARED_ERROR, Term::Numbers(rowwise!(|_, truth| truth))],
            |terms| match terms[1].squares() {
                0.0 => f64::NAN,
                variation => 1.0 - terms[0].sum() / variation,
            },
        ),
        range: (f64::NEG_INFINITY, 1.0),
        help: "The share of the truth's variance that is explained; NULL if it has none.",
        example: "SELECT r2(pred, y) FROM progression",
        ..Metric::PLAIN
    },
];
