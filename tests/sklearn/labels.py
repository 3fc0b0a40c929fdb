"""Metrics from predicted labels."""

from functools import partial

import numpy as np
from fairlearn.metrics import selection_rate
from inputs import sample, synthetic
from scipy.spatial.distance import dice
from sklearn import metrics as sk

AVERAGES = ["macro", "micro", "weighted"]
RATIOS = {
    "precision": partial(sk.precision_score, zero_division=0),
    "recall": partial(sk.recall_score, zero_division=0),
    "f1": partial(sk.f1_score, zero_division=0),
    "jaccard": partial(sk.jaccard_score, zero_division=0),
}
ANY_LABELS = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "cohen_kappa": sk.cohen_kappa_score,
}


def count(truth, pred):
    return lambda y, p, **weight: sk.confusion_matrix(y, p, **weight)[truth, pred]


def complement(metric):
    return lambda *columns, **options: 1 - metric(*columns, **options)


def of_negatives(metric):
    """Specificity and NPV are the recall and precision of "not this class"."""

    def mirrored(y, p, average="binary", sample_weight=None):
        if average == "binary":
            return metric(y == 0, p == 0, sample_weight=sample_weight)
        labels = np.union1d(y, p)
        not_y, not_p = (column.to_numpy()[:, None] != labels for column in (y, p))
        if average != "weighted":
            return metric(not_y, not_p, average=average, sample_weight=sample_weight)
        each = metric(not_y, not_p, average=None, sample_weight=sample_weight)
        return np.average(each, weights=np.average(~not_y, axis=0, weights=sample_weight))

    return mirrored


AVERAGED = RATIOS | {
    "specificity": of_negatives(RATIOS["recall"]),
    "npv": of_negatives(RATIOS["precision"]),
    "fpr": complement(of_negatives(RATIOS["recall"])),
    "fnr": complement(RATIOS["recall"]),
}
COUNTS = {"tp": count(1, 1), "fp": count(0, 1), "fn": count(1, 0), "tn": count(0, 0)}


def on(metric, pred="p", truth="y", **options):
    return lambda t, w: metric(t[truth], t[pred], sample_weight=w, **options)


def at_threshold(metric, threshold):
    return lambda t, w: metric(t.y, (t.tied >= threshold).astype(int), sample_weight=w)


def one_against_rest(metric, label):
    return lambda t, w: metric(t.y == label, t.p == label, sample_weight=w)


def binary():
    every = COUNTS | AVERAGED | ANY_LABELS
    aliases = {"tpr": sk.recall_score, "sensitivity": sk.recall_score}
    source = synthetic("binary")
    yield from source.numbers(
        {f"{name}(p, y)": on(metric) for name, metric in (every | aliases).items()}
        | {f"fbeta(p, y, {beta})": on(sk.fbeta_score, beta=beta) for beta in (0.5, 2)}
        | {
            "selection_rate(p)": on(selection_rate),
            "soft_f1(score, y)": lambda t, w: 1 - dice(t.score, t.y, w),
            "dice(p, y)": on(sk.f1_score),
        }
    )
    yield from source.numbers(
        {f"{name}(p_text, y_text, positive => 'spam')": on(f) for name, f in every.items()}
    )
    yield from source.numbers(
        {f"{name}(tied, y, threshold => 0.7)": at_threshold(f, 0.7) for name, f in every.items()}
    )
    yield from source.numbers(
        {f"{name}(p, y, positive => 0)": on(f, pos_label=0) for name, f in RATIOS.items()}
        | {f"f1(p, y, '{average}')": on(sk.f1_score, average=average) for average in AVERAGES}
    )
    yield from sample("preds.csv", "class").numbers(
        {f"{name}(p, y)": on(metric) for name, metric in (RATIOS | ANY_LABELS).items()}
    )


def confusion_matrix(pred, truth):
    def rows(t, w):
        labels = sorted({*t[truth], *t[pred]})
        cells = sk.confusion_matrix(t[truth], t[pred], sample_weight=w)
        return [
            [labels[i], labels[j], cells[i, j], cells[i, j] / cells[i].sum()]
            for i, j in np.argwhere(cells)
        ]

    return rows


def classification_report(pred, truth):
    def rows(t, w):
        terms = sk.precision_recall_fscore_support(
            t[truth], t[pred], sample_weight=w, zero_division=np.nan
        )
        return zip(sorted({*t[truth], *t[pred]}), *terms, strict=True)

    return rows


def many():
    source = synthetic("classes")
    for pred, truth in [("p", "y"), ("p_text", "y_text")]:
        columns = f"{pred}, {truth}"
        yield from source.numbers(
            {f"{name}({columns})": on(f, pred, truth) for name, f in ANY_LABELS.items()}
        )
        for average in AVERAGES:
            fbeta = on(sk.fbeta_score, pred, truth, beta=2, average=average, zero_division=0)
            yield from source.numbers(
                {
                    f"{name}({columns}, '{average}')": on(metric, pred, truth, average=average)
                    for name, metric in AVERAGED.items()
                }
                | {f"fbeta({columns}, 2, average => '{average}')": fbeta}
            )
        yield from source.table(
            f"confusion_matrix({columns})", confusion_matrix(pred, truth), "truth, pred"
        )
        yield from source.table(
            f"classification_report({columns})", classification_report(pred, truth), "label"
        )
    yield from source.numbers(
        {
            # Naming every label makes scikit-learn's distance the one between the labels' values.
            f"cohen_kappa(p, y, penalty => '{penalty}')": on(
                sk.cohen_kappa_score, weights=penalty, labels=range(5)
            )
            for penalty in ("linear", "quadratic")
        }
        | {
            f"{name}(p_text, y_text, positive => 'dog')": one_against_rest(metric, 1)
            for name, metric in (COUNTS | AVERAGED | ANY_LABELS).items()
        }
    )
    yield from sample("digits.parquet", "ink").numbers(
        {f"{name}(pred, y)": on(metric, "pred") for name, metric in ANY_LABELS.items()}
        | {f"f1(pred, y, '{a}')": on(sk.f1_score, "pred", average=a) for a in AVERAGES}
    )
