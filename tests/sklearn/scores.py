"""Metrics from scores: scikit-learn's own, and those read off its ROC and PR curves."""

from itertools import permutations

import numpy as np
from inputs import ANIMALS, class_scores, sample, synthetic
from sklearn import metrics as sk

# Rounding must not decide whether a point that lies on a bound meets it.
MARGIN = 1e-12
FARS = [0, 0.01, 0.1, 0.25, 1]


class Curves:
    def __init__(self, truth, score, weight):
        self.columns = {"y_true": truth, "y_score": score, "sample_weight": weight}
        self.far, self.tar, self.thresholds = sk.roc_curve(**self.columns, drop_intermediate=False)
        self.frr = 1 - self.tar
        precision, recall, _ = sk.precision_recall_curve(truth, score, sample_weight=weight)
        # By falling threshold, without the end point that scikit-learn adds.
        self.precision, self.recall = precision[-2::-1], recall[-2::-1]
        self.impostors = np.sum((truth == 0) * (1 if weight is None else weight))

    def at_threshold(self, threshold):
        return np.flatnonzero(self.thresholds >= threshold)[-1]

    def at_far(self, far):
        return np.flatnonzero(self.far <= far + MARGIN)[-1]

    def tar_nearest(self, far):
        distance = np.abs(self.far - far)
        return self.tar[distance <= distance.min() + MARGIN].max()

    def min_dcf(self, p_target, c_miss=1, c_fa=1):
        miss, false_alarm = c_miss * p_target, c_fa * (1 - p_target)
        return (miss * self.frr + false_alarm * self.far).min() / min(miss, false_alarm)

    def f1(self):
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, MARGIN)

    def best_f1_threshold(self):
        return self.thresholds[1:][self.f1() >= self.f1().max() - MARGIN][0]

    def roc_rows(self):
        return zip(self.thresholds, self.far, self.tar, strict=True)

    def pr_rows(self):
        return zip(self.thresholds[1:], self.precision, self.recall, strict=True)

    def operating_points(self):
        for target in FARS:
            i = self.at_far(target)
            accepted = self.far[i] * self.impostors
            yield target, self.thresholds[i], self.tar[i], self.far[i], accepted, self.impostors


def best(values, bounded, bound):
    return max(values[bounded >= bound - MARGIN], default=np.nan)


def at_far(far):
    return {
        f"tar_at_far({{}}, {far})": lambda c: c.tar[c.at_far(far)],
        f"frr_at_far({{}}, {far})": lambda c: c.frr[c.at_far(far)],
        f"threshold_at_far({{}}, {far})": lambda c: c.thresholds[c.at_far(far)],
        f"tar_at_far({{}}, {far}, method => 'nearest')": lambda c: c.tar_nearest(far),
        f"tar_at_far({{}}, {far}, method => 'interpolate')": lambda c: np.interp(far, c.far, c.tar),
    }


AREAS = {
    "auc({})": lambda c: sk.roc_auc_score(**c.columns),
    "average_precision({})": lambda c: sk.average_precision_score(**c.columns),
    "eer({})": lambda c: np.interp(0, c.far - c.frr, c.far),
}
EVERY = (
    AREAS
    | at_far(0.013)
    | at_far(0.25)
    | {
        "roc_auc({})": AREAS["auc({})"],
        "pr_auc({})": AREAS["average_precision({})"],
        "auc({}, max_fpr => 0.2)": lambda c: sk.roc_auc_score(**c.columns, max_fpr=0.2),
        "ks({})": lambda c: np.abs(c.tar - c.far).max(),
        "tar({}, 0.6)": lambda c: c.tar[c.at_threshold(0.6)],
        "far({}, 0.6)": lambda c: c.far[c.at_threshold(0.6)],
        "frr({}, 0.6)": lambda c: c.frr[c.at_threshold(0.6)],
        "far_at_frr({}, 0.1)": lambda c: c.far[c.frr <= 0.1 + MARGIN][0],
        "min_dcf({}, 0.05)": lambda c: c.min_dcf(0.05),
        "min_dcf({}, 0.3, c_miss => 10, c_fa => 2)": lambda c: c.min_dcf(0.3, 10, 2),
        "precision_at_recall({}, 0.8)": lambda c: best(c.precision, c.recall, 0.8),
        "recall_at_precision({}, 0.75)": lambda c: best(c.recall, c.precision, 0.75),
        "best_f1({})": lambda c: c.f1().max(),
        "best_f1_threshold({})": Curves.best_f1_threshold,
    }
)


def on(read, score, truth="y"):
    return lambda t, w: read(Curves(t[truth], t[score], w))


def calls(templates, score, truth="y", columns=None):
    columns = columns or f"{score}, {truth}"
    return {call.format(columns): on(read, score, truth) for call, read in templates.items()}


def binary():
    source = synthetic("binary")
    yield from source.numbers(calls(EVERY, "score"))
    yield from source.numbers(calls(EVERY, "tied"))
    yield from source.numbers(calls(AREAS, "tied", columns="tied, y_text, positive => 'spam'"))
    yield from source.numbers(calls(AREAS, "tied", columns="CAST(tied AS REAL), y = 1"))
    yield from source.numbers(calls(AREAS, "p"))
    yield from source.table("roc_curve(tied, y)", on(Curves.roc_rows, "tied"), "threshold DESC")
    yield from source.table("pr_curve(tied, y)", on(Curves.pr_rows, "tied"), "threshold DESC")
    yield from source.table(
        f"operating_points(score, y, {FARS})", on(Curves.operating_points, "score"), "target_far"
    )
    yield from sample("pairs.csv", "slice").numbers(calls(AREAS | at_far(0.001), "score", "same"))
    yield from sample("preds.csv", "class").numbers(calls(AREAS, "score") | calls(AREAS, "score_b"))


def one_against_rest(metric, average):
    def reference(t, w):
        present = np.unique(t.y)
        truth = t.y.to_numpy()[:, None] == present
        return metric(truth, class_scores(t)[:, present], average=average, sample_weight=w)

    return reference


def top_k(k, orders):
    """scikit-learn lets the later column win a tie; this is its mean over orders of the columns."""

    def in_order(t, w, order):
        truth, scores = np.argsort(order)[t.y], class_scores(t)[:, order]
        return sk.top_k_accuracy_score(truth, scores, k=k, labels=sorted(order), sample_weight=w)

    return lambda t, w: np.mean([in_order(t, w, list(order)) for order in orders])


def list_areas(columns, options=""):
    areas = {"auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    averages = {"": "macro", ", 'weighted'": "weighted"}
    return {
        f"{name}({columns}{argument}{options})": one_against_rest(metric, average)
        for name, metric in areas.items()
        for argument, average in averages.items()
    }


def per_class():
    source, scores = synthetic("classes"), "[s0, s1, s2, s3, s4]"
    every_order = list(permutations(range(5)))
    yield from source.numbers(list_areas(f"{scores}, y"))
    yield from source.numbers(
        list_areas(f"{scores}, y_text", f", labels => {ANIMALS}")
        | {f"top_k_acc({scores}, y_text, 2, labels => {ANIMALS})": top_k(2, every_order)}
    )
    for k in (1, 3):
        yield from source.numbers(
            {
                f"top_k_acc({scores}, y, {k})": top_k(k, every_order),
                f"top_k_acc({scores}, y, {k}, ties => 'last')": top_k(k, every_order[:1]),
                f"top_k_acc({scores}, y, {k}, ties => 'first')": top_k(k, every_order[-1:]),
            }
        )
    yield from sample("digits.parquet", "ink").numbers(
        list_areas("probs, y")
        | {
            "top_k_acc(probs, y, 2)": top_k(2, [range(10)]),
            "accuracy(argmax(probs), y)": top_k(1, [range(10)]),
            "avg(score_of(probs, y) > 0.5)": lambda t, _: np.mean(
                class_scores(t)[range(len(t)), t.y] > 0.5
            ),
        }
    )
