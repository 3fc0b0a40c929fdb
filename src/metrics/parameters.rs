//! Arguments and options. Those that one family alone uses are declared beside it.

use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
}

#[derive(Debug)]
pub enum Kind {
    /// A value for each row. Every other kind is a constant.
    Column(Role),
    /// A number in `Domain`, with its default if it has one.
    Number(Domain, Option<f64>),
    /// A list of numbers in `Domain`.
    Numbers(Domain),
    Choice(&'static [&'static str]),
    Flag,
    Label,
    Labels,
}

/// What a per-row argument is to its metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Output,
    SecondOutput,
    Truth,
    Group,
    Threshold,
    Weight,
}

/// The numbers that a parameter accepts, in code and in words.
#[derive(Debug)]
pub struct Domain(pub fn(f64) -> bool, pub &'static str);

pub const FRACTION: Domain = Domain(|x| (0.0..=1.0).contains(&x), "a number from 0 to 1");
pub const INNER_FRACTION: Domain = Domain(|x| x > 0.0 && x < 1.0, "a number between 0 and 1");
pub const ABOVE_ZERO: Domain = Domain(|x| (1e-100..=1e100).contains(&x), "a number above 0");
pub const COUNT: Domain = Domain(
    |x| x >= 0.0 && x.fract() == 0.0,
    "a whole number, 0 or more",
);

const fn column(name: &'static str, role: Role, help: &'static str) -> Parameter {
    let kind = Kind::Column(role);
    Parameter { name, kind, help }
}

pub const PRED: Parameter = column("pred", Role::Output, "the model's prediction");
pub const SCORE: Parameter = column("score", Role::Output, "higher for more likely positive");
pub const PROB: Parameter = column(
    "prob",
    Role::Output,
    "the probability of the positive class",
);
pub const SCORES: Parameter = column("scores", Role::Output, "a list with a score for each class");
pub const A: Parameter = column("a", Role::Output, "the first model's output");
pub const B: Parameter = column("b", Role::SecondOutput, "the second model's output");
pub const TRUTH: Parameter = column("truth", Role::Truth, "the right answer");
pub const RELEVANCE: Parameter = column("relevance", Role::Truth, "a grade, 0 or more");
pub const GROUP: Parameter = column("group", Role::Group, "a label, or a struct of several");
pub const WEIGHT: Parameter = column("weight", Role::Weight, "how many rows this row counts as");
pub const THRESHOLD: Parameter = column(
    "threshold",
    Role::Threshold,
    "takes the first argument as a score, which is positive at or above this",
);

pub const POSITIVE: Parameter = Parameter {
    name: "positive",
    kind: Kind::Label,
    help: "the label to score against all others",
};

pub const IGNORE_CASE: Parameter = Parameter {
    name: "ignore_case",
    kind: Kind::Flag,
    help: "whether labels that differ in letter case alone are one label",
};

pub const AVERAGE: Parameter = Parameter {
    name: "average",
    kind: Kind::Choice(&["binary", "macro", "micro", "weighted"]),
    help: "'binary' (the default), or over the classes: 'macro', 'micro' or 'weighted'",
};

pub const CLASS_AVERAGE: Parameter = Parameter {
    name: "average",
    kind: Kind::Choice(&["macro", "weighted"]),
    help: "for a list of scores: 'macro' (the default) or 'weighted'",
};

pub const LABELS: Parameter = Parameter {
    name: "labels",
    kind: Kind::Labels,
    help: "for a list of scores: the class at each position, if not 0, 1, 2, …",
};

pub const RANKED: Parameter = Parameter {
    name: "ranked",
    kind: Kind::Flag,
    help: "whether the list holds labels, best first, rather than scores",
};

pub const PENALTY: Parameter = Parameter {
    name: "penalty",
    kind: Kind::Choice(&["linear", "quadratic"]),
    help: "weighs a miss by the distance between its numeric labels: 'linear' or 'quadratic'",
};

pub const K: Parameter = Parameter {
    name: "k",
    kind: Kind::Number(
        Domain(
            |k| k >= 1.0 && k.fract() == 0.0,
            "a whole number, 1 or more",
        ),
        None,
    ),
    help: "how many of the top places count",
};

pub const METHOD: Parameter = Parameter {
    name: "method",
    kind: Kind::Choice(&["at_most", "nearest", "interpolate"]),
    help: "'at_most' (the default) never exceeds the FAR; 'nearest' takes the closest FAR, as \
           the IJB scripts do; 'interpolate' reads the line between two points",
};

pub const MAX_FPR: Parameter = Parameter {
    name: "max_fpr",
    kind: Kind::Number(
        Domain(|x| x > 0.0 && x <= 1.0, "a number above 0, up to 1"),
        None,
    ),
    help: "gives the McClish-standardised area up to this false-positive rate",
};

pub const BINS: Parameter = Parameter {
    name: "bins",
    kind: Kind::Number(
        Domain(
            |n| (1.0..=1e5).contains(&n) && n.fract() == 0.0,
            "a whole number from 1 to 100000",
        ),
        Some(15.0),
    ),
    help: "the number of equal bins, each closed on the right (15)",
};

pub const MIN_ROWS: Parameter = Parameter {
    name: "min_rows",
    kind: Kind::Number(Domain(|n| n >= 0.0, "a number, 0 or more"), Some(0.0)),
    help: "leaves out groups of less total weight",
};

pub const LEVEL: Parameter = Parameter {
    name: "level",
    kind: Kind::Number(INNER_FRACTION, Some(0.95)),
    help: "the confidence level (0.95)",
};

pub const RESAMPLES: Parameter = Parameter {
    name: "resamples",
    kind: Kind::Number(
        Domain(
            |n| (2.0..=1e6).contains(&n) && n.fract() == 0.0,
            "a whole number from 2 to 1000000",
        ),
        Some(1000.0),
    ),
    help: "how many resamples a bootstrap draws (1000)",
};

pub const SEED: Parameter = Parameter {
    name: "seed",
    kind: Kind::Number(COUNT, Some(0.0)),
    help: "the bootstrap's random seed (0)",
};
