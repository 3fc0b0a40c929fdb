//! Metrics of predicted labels.

use super::prelude::*;
use crate::metrics::call::{averaged, mean};
use crate::summary::{Confusion, Outcomes, Total};

const BETA: Parameter = Parameter {
    name: "beta",
    kind: Kind::Number(ABOVE_ZERO, None),
    help: "how many times more recall matters than precision",
};

const F1: Rate = |c| [2.0 * c.tp, c.fp + c.fn_];

const CELL: Metric = Metric {
    range: NON_NEGATIVE,
    traits: &[Trait::Tally],
    ..Metric::PLAIN
};

const RATE: Metric = Metric {
    optional: Some(&AVERAGE),
    interval: Some(Interval::Wilson),
    test: Some(Test::Bootstrap),
    ..Metric::PLAIN
};

const OVERLAP: Metric = Metric {
    interval: Some(Interval::Bootstrap),
    traits: &[Trait::NeedsFalsePositives],
    ..RATE
};

const AGREEMENT: Metric = Metric {
    interval: Some(Interval::Bootstrap),
    test: Some(Test::Bootstrap),
    traits: &[Trait::AnyLabels],
    ..Metric::PLAIN
};

pub const METRICS: &[Metric] = &[
    Metric {
        name: "tp",
        formula: Formula::Count(|c| c.tp),
        help: "True positives: positive rows that were predicted positive.",
        example: "SELECT tp(p, y) FROM preds",
        ..CELL
    },
    Metric {
        name: "fp",
        formula: Formula::Count(|c| c.fp),
        better: Lower,
        help: "False positives: negative rows that were predicted positive.",
        example: "SELECT fp(p, y) FROM preds",
        ..CELL
    },
    Metric {
        name: "fn",
        formula: Formula::Count(|c| c.fn_),
        better: Lower,
        help: "False negatives: positive rows that were predicted negative.",
        example: "SELECT fn(p, y) FROM preds",
        ..CELL
    },
    Metric {
        name: "tn",
        formula: Formula::Count(|c| c.tn),
        help: "True negatives: negative rows that were predicted negative.",
        example: "SELECT tn(p, y) FROM preds",
        ..CELL
    },
    Metric {
        name: "accuracy",
        known_as: &["accuracy_score"],
        formula: Formula::Confusion(|m, _| over_classes(m, |c| c.tp) / m.total()),
        interval: Some(Interval::Wilson),
        test: Some(Test::McNemar),
        help: "The share of rows whose prediction is right.",
        example: "SELECT accuracy(p, y) FROM preds",
        ..AGREEMENT
    },
    Metric {
        name: "precision",
        known_as: &["precision_score"],
        formula: Formula::Share(PRECISION, 0.0),
        traits: &[Trait::NeedsFalsePositives],
        help: "The share of predicted positives that are positive: TP / (TP + FP).",
        example: "SELECT precision(score, y, threshold => 0.7) FROM preds",
        ..RATE
    },
    Metric {
        name: "recall",
        aliases: &["tpr", "sensitivity"],
        known_as: &["recall_score", "true_positive_rate"],
        formula: Formula::Share(TPR, 0.0),
        help: "The share of positives that are found: TP / (TP + FN).",
        example: "SELECT recall(p, y) FROM preds",
        ..RATE
    },
    Metric {
        name: "specificity",
        known_as: &["true_negative_rate"],
        formula: Formula::Share(|c| [c.tn, c.fp], 0.0),
        help: "The share of negatives that are predicted negative: TN / (TN + FP).",
        example: "SELECT specificity(p, y) FROM preds",
        ..RATE
    },
    Metric {
        name: "npv",
        formula: Formula::Share(|c| [c.tn, c.fn_], 0.0),
        help: "Negative predictive value: TN / (TN + FN).",
        example: "SELECT npv(p, y) FROM preds",
        ..RATE
    },
    Metric {
        name: "fpr",
        known_as: &["false_positive_rate"],
        formula: Formula::Share(FPR, 1.0),
        better: Lower,
        help: "The false-positive rate, 1 − specificity: FP / (FP + TN).",
        example: "SELECT fpr(p, y) FROM preds",
        ..RATE
    },
    Metric {
        name: "fnr",
        known_as: &["false_negative_rate"],
        formula: Formula::Share(FNR, 1.0),
        better: Lower,
        help: "The false-negative rate, 1 − recall: FN / (FN + TP).",
        example: "SELECT fnr(p, y) FROM preds",
        ..RATE
    },
    Metric {
        name: "f1",
        known_as: &["f1_score"],
        formula: Formula::Share(F1, 0.0),
        help: "The harmonic mean of precision and recall: 2·TP / (2·TP + FP + FN).",
        example: "SELECT class, f1(p, y) FROM preds GROUP BY class",
        ..OVERLAP
    },
    Metric {
        name: "fbeta",
        known_as: &["fbeta_score"],
        arguments: &[&PRED, &TRUTH, &BETA],
        formula: Formula::Confusion(|m, options| {
            let b2 = options.number(&BETA).powi(2);
            averaged(m, options, |c| [(1.0 + b2) * c.tp, c.fp + b2 * c.fn_], 0.0)
        }),
        help: "F1 with recall weighted `beta` times as much as precision.",
        example: "SELECT fbeta(p, y, 2) FROM preds",
        ..OVERLAP
    },
    Metric {
        name: "jaccard",
        known_as: &["jaccard_score"],
        formula: Formula::Share(|c| [c.tp, c.fp + c.fn_], 0.0),
        help: "Intersection over union: TP / (TP + FP + FN).",
        example: "SELECT jaccard(p, y) FROM preds",
        ..OVERLAP
    },
    Metric {
        name: "balanced_accuracy",
        known_as: &["balanced_accuracy_score"],
        formula: Formula::Confusion(|m, _| {
            let in_truth = m.classes().filter(|class| class.outcomes.support() > 0.0);
            mean(in_truth.map(|class| (share(TPR(&class.outcomes)), 1.0)))
        }),
        help: "The mean recall of the classes in `truth`.",
        example: "SELECT balanced_accuracy(p, y) FROM preds",
        ..AGREEMENT
    },
    Metric {
        name: "mcc",
        known_as: &["matthews_corrcoef"],
        formula: Formula::Confusion(|m, _| {
            let of_pred = over_classes(m, |c| c.predicted() * (c.fn_ + c.tn));
            let of_truth = over_classes(m, |c| c.support() * (c.fp + c.tn));
            covariance(m) / geometric_mean(of_pred, of_truth)
        }),
        range: (-1.0, 1.0),
        help: "Matthews's correlation between prediction and truth. NULL if either is constant.",
        example: "SELECT mcc(p, y) FROM preds",
        ..AGREEMENT
    },
    Metric {
        name: "cohen_kappa",
        known_as: &["cohen_kappa_score"],
        options: &[&PENALTY],
        formula: Formula::Confusion(|m, options| match options.choice(&PENALTY) {
            Some(penalty) => penalised_kappa(m, penalty == "quadratic"),
            None => covariance(m) / over_classes(m, |c| c.predicted() * (c.fp + c.tn)),
        }),
        range: (-1.0, 1.0),
        help: "Cohen's agreement beyond chance.",
        example: "SELECT cohen_kappa(p, y) FROM preds",
        ..AGREEMENT
    },
    Metric {
        name: "selection_rate",
        arguments: &[&PRED],
        optional: None,
        formula: Formula::Share(SELECTION, 0.0),
        better: Neither,
        traits: &[Trait::Tally],
        help: "The share of rows that are predicted positive.",
        example: "SELECT sex, selection_rate(p) FROM preds GROUP BY sex",
        ..RATE
    },
    Metric {
        name: "soft_f1",
        aliases: &["dice"],
        arguments: &[&PROB, &TRUTH],
        formula: Formula::Moments(
            &[
                Term::Probabilities(rowwise!(|prob, truth| prob * truth), None),
                Term::Probabilities(rowwise!(|prob, truth| prob + truth), None),
            ],
            |terms| 2.0 * terms[0].sum() / terms[1].sum(),
        ),
        help: "F1 on probabilities: 2·Σ(prob·truth) / Σ(prob + truth).",
        example: "SELECT soft_f1(score, y) FROM preds",
        ..Metric::PLAIN
    },
    Metric {
        name: "confusion_matrix",
        formula: Formula::ConfusionRows(
            &[
                Column("truth", ColumnKind::Class),
                Column("pred", ColumnKind::Class),
                Column("n", ColumnKind::Count),
                Column("rate", Real),
            ],
            |m, out| {
                for (pred, truth, n) in m.cells() {
                    out.push([
                        truth.id.into(),
                        pred.id.into(),
                        n,
                        n / truth.outcomes.support(),
                    ]);
                }
            },
        ),
        traits: &[Trait::AnyLabels, Trait::Cellwise],
        help: "The cells that occur, by truth, then prediction. `rate` is `n` over the total of \
               its true class.",
        example: "SELECT confusion_matrix(pred, y).* FROM digits",
        ..Metric::PLAIN
    },
    Metric {
        name: "classification_report",
        known_as: &["precision_recall_fscore_support"],
        formula: Formula::ConfusionRows(
            &[
                Column("label", ColumnKind::Class),
                Column("precision", Real),
                Column("recall", Real),
                Column("f1", Real),
                Column("support", ColumnKind::Count),
            ],
            |m, out| {
                for class in m.classes() {
                    let [precision, recall, f1] =
                        [PRECISION, TPR, F1].map(|r| share(r(&class.outcomes)));
                    out.push([
                        class.id.into(),
                        precision,
                        recall,
                        f1,
                        class.outcomes.support(),
                    ]);
                }
            },
        ),
        traits: &[Trait::AnyLabels],
        help: "Each label scored against the rest, sorted by label.",
        example: "SELECT classification_report(pred, y).* FROM digits",
        ..Metric::PLAIN
    },
];

fn over_classes(confusion: &Confusion, term: fn(&Outcomes) -> f64) -> f64 {
    let terms = confusion.classes().map(|class| term(&class.outcomes));
    terms.sum::<Total>().get()
}

/// The covariance of the one-hot prediction and truth, times the squared total.
fn covariance(confusion: &Confusion) -> f64 {
    over_classes(confusion, |c| c.tp * c.tn - c.fp * c.fn_)
}

/// Exact for equal factors, so that a perfect model scores 1, and safe from overflow.
fn geometric_mean(a: f64, b: f64) -> f64 {
    if a == b { a } else { a.sqrt() * b.sqrt() }
}

/// One minus the observed penalty over the one that chance would earn.
fn penalised_kappa(confusion: &Confusion, quadratic: bool) -> f64 {
    let penalty = |distance: f64| {
        if quadratic {
            distance * distance
        } else {
            distance.abs()
        }
    };
    let observed = confusion
        .cells()
        .map(|(pred, truth, n)| n * penalty(pred.number - truth.number));

    // Walk up the labels, carrying for each column the weight behind, and its summed distance
    // and squared distance from here. Pairing every two classes would take quadratic time.
    let mut behind = [[0.0; 3]; 2];
    let mut expected = 0.0;
    let mut previous = None;
    for class in confusion.classes() {
        let step = class.number - previous.replace(class.number).unwrap_or(class.number);
        let here = [class.outcomes.predicted(), class.outcomes.support()];
        for (column, [weight, distance, squared]) in behind.iter_mut().enumerate() {
            *squared += step * (2.0 * *distance + step * *weight);
            *distance += step * *weight;
            *weight += here[column];
            expected += here[1 - column] * if quadratic { *squared } else { *distance };
        }
    }
    1.0 - observed.sum::<Total>().get() * confusion.total() / expected
}
