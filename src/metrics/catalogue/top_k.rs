//! Metrics of a list with a score for each class. `auc`, `average_precision`, `log_loss`,
//! `brier` and `ece` take such a list too.

use super::prelude::*;
use crate::metrics::Rank;

const TIES: Parameter = Parameter {
    name: "ties",
    kind: Kind::Choice(&["share", "first", "last"]),
    help: "'share' (the default) earns the expected share of a tie; 'first' lets the lower index \
           win, and 'last' the higher, as scikit-learn does",
};

pub const METRICS: &[Metric] = &[Metric {
    name: "top_k_acc",
    known_as: &["top_k_accuracy_score"],
    arguments: &[&SCORES, &TRUTH, &K],
    options: &[&TIES],
    formula: Formula::Mean(Term::Ranks(|ranks, options| {
        // The places that are taken, and how many classes compete for the rest.
        let contest: fn(&Rank) -> [u32; 2] = match options.choice(&TIES) {
            Some("first") => |rank| [rank.higher + rank.tied_before, 1],
            Some("last") => |rank| [rank.higher + rank.tied_after, 1],
            _ => |rank| [rank.higher, rank.tied_before + 1 + rank.tied_after],
        };
        let k = options.number(&K).min(u32::MAX.into());
        let credit = |[taken, tied]: [f64; 2]| ((k - taken) / tied).clamp(0.0, 1.0);
        ranks
            .iter()
            .map(|rank| credit(contest(rank).map(f64::from)))
            .collect()
    })),
    list_range: Some(UNIT),
    interval: Some(Interval::RowVariance),
    test: Some(Test::Differences),
    help: "The share of rows whose true class is among the `k` highest scores. A list of text is \
           instead a ranking of labels, best first.",
    example: "SELECT top_k_acc(probs, y, 3) FROM digits",
    ..Metric::PLAIN
}];
