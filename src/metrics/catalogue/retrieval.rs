//! Metrics of one query's results, for use with `GROUP BY query`.
//!
//! In these ROCs `fp` is the rank and `tp` the relevance gathered. Tied documents share evenly.

use std::sync::LazyLock;

use super::prelude::*;

const AT_K: Metric = Metric {
    arguments: &[&SCORE, &TRUTH, &K],
    options: &[&POSITIVE, &IGNORE_CASE],
    ..Metric::PLAIN
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "ndcg",
        known_as: &["ndcg_score"],
        arguments: &[&SCORE, &RELEVANCE],
        optional: Some(&K),
        formula: Formula::Retrieval(|query, options| {
            let k = options.number(&K);
            match discounted_gain(query.ideal, k) {
                0.0 => 0.0,
                ideal => discounted_gain(query.ranking, k) / ideal,
            }
        }),
        help: "Normalised discounted cumulative gain, with linear gain; 0 if nothing is relevant.",
        example: "SELECT query, ndcg(score, relevance, 10) FROM search GROUP BY query",
        ..Metric::PLAIN
    },
    Metric {
        name: "reciprocal_rank",
        arguments: &[&SCORE, &TRUTH],
        formula: Formula::Retrieval(|query, _| {
            match query.ranking.crossing(|point| point.tp > 0.0) {
                (before, Some(tie)) => expected_reciprocal(before.fp, tie.fp - before.fp, tie.tp),
                (_, None) => 0.0,
            }
        }),
        help: "One over the rank of the first relevant result; 0 if there is none.",
        example: "SELECT query, reciprocal_rank(score, relevance > 0) FROM search GROUP BY query",
        ..AT_K
    },
    Metric {
        name: "precision_at_k",
        formula: Formula::Retrieval(|query, options| {
            let k = options.number(&K);
            found_within(query.ranking, k) / k
        }),
        help: "The relevant results among the top `k`, over `k`.",
        example: "SELECT query, precision_at_k(score, relevance > 0, 5) FROM search GROUP BY query",
        ..AT_K
    },
    Metric {
        name: "recall_at_k",
        formula: Formula::Retrieval(|query, options| {
            found_within(query.ranking, options.number(&K)) / query.ideal.positives
        }),
        help: "The share of relevant documents that are in the top `k`; NULL if there are none.",
        example: "SELECT query, recall_at_k(score, relevance > 0, 5) FROM search GROUP BY query",
        ..AT_K
    },
];

fn found_within(ranking: &Roc, k: f64) -> f64 {
    match ranking.crossing(|point| point.fp > k) {
        (a, Some(b)) => a.tp + (b.tp - a.tp) * (k - a.fp) / (b.fp - a.fp),
        (last, None) => last.tp,
    }
}

fn discount(rank: u64) -> f64 {
    1.0 / (rank as f64 + 1.0).log2()
}

/// The sum of the discounts down to each of the top ranks.
static DISCOUNTS: LazyLock<[f64; 256]> = LazyLock::new(|| {
    let mut sums = [0.0; 256];
    (1..sums.len()).for_each(|rank| sums[rank] = sums[rank - 1] + discount(rank as u64));
    sums
});

fn discounted_gain(ranking: &Roc, k: f64) -> f64 {
    let (sums, k) = (&*DISCOUNTS, k as i64);
    ranking.sum(|a, b| {
        let [above, last] = [a.fp, b.fp].map(|rank| (rank as i64).min(k) as u64);
        let discounts = match sums.get(last as usize) {
            Some(sum) => sum - sums[above as usize],
            None if b.tp == a.tp => 0.0,
            None => (above + 1..=last).map(discount).sum(),
        };
        (b.tp - a.tp) / (b.fp - a.fp) * discounts
    })
}

/// The mean of 1 / rank of the first relevant document, over every order of a tie.
fn expected_reciprocal(ahead: f64, tied: f64, relevant: f64) -> f64 {
    let (mut expected, mut none_yet, mut place) = (0.0, 1.0, 0.0);
    while none_yet > f64::MIN_POSITIVE {
        let here = relevant / (tied - place);
        place += 1.0;
        expected += none_yet * here / (ahead + place);
        none_yet *= 1.0 - here;
    }
    expected
}
