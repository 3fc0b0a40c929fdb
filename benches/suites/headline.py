"""Twelve typical jobs, against the fastest library and the fastest code written by hand."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import tables
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from formulas import (
    AUC_LIBRARIES,
    F1,
    F1_SQL,
    PREDICTED,
    TP,
    TRUE,
    last_within,
    polars_ds_counts,
    polars_ds_roc,
    rapidstats_counts,
)
from race import Race, Row, Workload, fastest, times
from rapidstats import Bootstrap
from rivals import Job, Rival, clickhouse, duck, expressions, on_arrays, per_group, slow
from sklearn import metrics as sk
from tables import MILLION, Array, Table

BINARY = Table(tables.binary, 20 * MILLION)
AUDITED = Table(tables.audited, MILLION)
FARS = [1e-6, 1e-5, 1e-4, 1e-3]

FOUR_SQL = (
    f"{F1_SQL}, sum(p * y) / sum(p), sum(p * y) / sum(y),"
    " 1 - (sum(p) + sum(y) - 2 * sum(p * y)) / count(*)"
)
AUC_SQL = "arrayROCAUC(groupArray(score), groupArray(y))"

ACCURACY = 1 - (PREDICTED + TRUE - 2 * TP) / pl.len()
F1_BY_HAND = [expressions("Polars", F1, by_hand=True), clickhouse(F1_SQL), duck(F1_SQL)]


def sklearn_four(y: Array, p: Array) -> list[float]:
    precision, recall, f1, _ = sk.precision_recall_fscore_support(y, p, average="binary")
    return [f1, precision, recall, sk.accuracy_score(y, p)]


def numpy_macro_f1(y: Array, p: Array) -> Any:
    cells = np.bincount(y * 1000 + p, minlength=MILLION).reshape(1000, 1000)
    totals = cells.sum(axis=0) + cells.sum(axis=1)
    return np.mean(2 * cells.diagonal()[totals > 0] / totals[totals > 0])


def numpy_verification(y: Array, score: Array, fars: list[float]) -> list[Any]:
    """The AUC, then the TAR at each FAR."""
    genuine = y == 1
    positives, negatives = score[genuine], score[~genuine]
    positives.sort()
    negatives.sort()
    wins = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    rejected = [negatives[-int(far * len(negatives)) - 1] for far in fars]
    return [wins / 2 / len(positives) / len(negatives), *(np.mean(positives > r) for r in rejected)]


NUMPY_AUC = on_arrays(
    "NumPy", lambda y, s: numpy_verification(y, s, []), "y", "score", by_hand=True
)


def read_roc(fpr: Array, tpr: Array) -> list[Any]:
    return [np.trapezoid(tpr, fpr), *tpr[last_within(fpr, FARS)]]


def numpy_top_5(y: Array, probs: Array) -> Any:
    return np.mean((probs > probs[np.arange(len(y)), y, None]).sum(axis=1) < 5)


def sklearn_top_5(y: Array, probs: Array) -> Any:
    return sk.top_k_accuracy_score(y, probs, k=5, labels=range(probs.shape[1]))


def polars_mean_auc(job: Job) -> Any:
    ranks = (pl.col("score").rank() * pl.col("y")).sum()
    auc = (ranks - TRUE * (TRUE + 1) / 2) / (TRUE * (pl.len() - TRUE))
    return job.scan().group_by(job.key).agg(auc=auc).drop_nans().select(pl.mean("auc")).collect()


def pandas_f1(job: Job) -> Any:
    table = pd.read_csv(job.path, usecols=["p", "y", "slice"], engine="pyarrow")
    return [sk.f1_score(rows.y, rows.p) for _, rows in table.groupby("slice")]


def fairlearn_gaps(y: Array, p: Array, cohort: Array) -> list[float]:
    gaps = demographic_parity_difference, equalized_odds_difference
    return [gap(y, p, sensitive_features=cohort) for gap in gaps]


def f1_interval(rows: pl.DataFrame) -> Any:
    bootstrap = Bootstrap(1000, seed=0)
    return bootstrap.confusion_matrix(rows["y"], rows["p"]).fbeta[::2]


def average_precision_interval(rows: pl.DataFrame) -> Any:
    bootstrap = Bootstrap(100, seed=0)
    return bootstrap.average_precision(rows["y"], rows["score"])[::2]


def workloads(race: Race) -> Iterator[tuple[Workload, float, float]]:
    """Each workload, with the ratio that it must reach and the one that we aim for."""
    rivals = [
        *F1_BY_HAND[1:],
        F1_BY_HAND[0],
        rapidstats_counts("fbeta"),
        polars_ds_counts("f1"),
        slow(on_arrays("scikit-learn", sk.f1_score, "y", "p")),
    ]
    yield Workload("A: binary F1", BINARY, "f1(p, y)", rivals), 0.7, 1

    rivals = [
        expressions("Polars", F1, TP / PREDICTED, TP / TRUE, ACCURACY, by_hand=True),
        clickhouse(FOUR_SQL),
        duck(FOUR_SQL),
        rapidstats_counts("fbeta", "precision", "tpr", "acc"),
        polars_ds_counts("f1", "precision", "tpr", "acc"),
        slow(on_arrays("scikit-learn", sklearn_four, "y", "p")),
    ]
    select = "f1(p, y), precision(p, y), recall(p, y), accuracy(p, y)"
    yield Workload("B: four label metrics by 20 slices", BINARY, select, rivals, "slice"), 1.3, 2

    rivals = [
        on_arrays("NumPy", numpy_macro_f1, "y", "p", by_hand=True),
        on_arrays("scikit-learn", lambda y, p: sk.f1_score(y, p, average="macro"), "y", "p"),
    ]
    table = Table(tables.classes, 20 * MILLION)
    yield Workload("C: macro F1, 1,000 classes", table, "f1(p, y, 'macro')", rivals), 2.5, 5

    sklearn_auc = slow(on_arrays("scikit-learn", sk.roc_auc_score, "y", "score"))
    rivals = [NUMPY_AUC, clickhouse(AUC_SQL), *AUC_LIBRARIES, sklearn_auc]
    yield Workload("D: AUC", BINARY, "auc(score, y)", rivals), 4, 8
    yield Workload("E: AUC by 20 slices", BINARY, "auc(score, y)", rivals, "slice"), 5, 8

    rivals = [
        on_arrays("NumPy", lambda y, s: numpy_verification(y, s, FARS), "y", "score", by_hand=True),
        per_group("polars-ds", lambda rows: read_roc(*polars_ds_roc(rows)[1:])),
        slow(on_arrays("scikit-learn", lambda *c: read_roc(*sk.roc_curve(*c)[:2]), "y", "score")),
    ]
    select = ", ".join(["auc(score, y)", *(f"tar_at_far(score, y, {far})" for far in FARS)])
    table = Table(tables.pairs, 15_658_489)
    yield Workload("F: AUC and TAR at four FARs", table, select, rivals), 1.5, 3

    rivals = [
        clickhouse("avg(arrayCount(x -> x > (probs[y + 1] AS own), probs) < 5)"),
        on_arrays("NumPy", numpy_top_5, "y", "probs", by_hand=True),
        on_arrays("scikit-learn", sklearn_top_5, "y", "probs"),
    ]
    table = Table(tables.wide_lists, 50_000)
    yield Workload("G: top-5 of 1,000 scores", table, "top_k_acc(probs, y, 5)", rivals), 0.7, 2

    rivals = [
        clickhouse(f"{AUC_SQL} AS a", then="avgIf(a, isFinite(a))"),
        slow(Rival("Polars", polars_mean_auc, by_hand=True)),
    ]
    select = "auc(score, y) AS a"
    yield Workload("H: AUC by 1M groups", BINARY, select, rivals, "member", "avg(a)"), 1.1, 2

    rivals = [*F1_BY_HAND, rapidstats_counts("fbeta"), slow(Rival("scikit-learn", pandas_f1))]
    table = Table(tables.binary, 5 * MILLION, "csv")
    yield Workload("I: F1 by slice from CSV", table, "f1(p, y)", rivals, "slice"), 1, 2

    rivals = [on_arrays("Fairlearn", fairlearn_gaps, "y", "p", "cohort")]
    select = "demographic_parity_diff(p, cohort), equalized_odds_diff(p, y, cohort)"
    yield Workload("J: two fairness gaps", AUDITED, select, rivals), 200, 400

    # Two bootstraps agree only to within their own noise, a fraction of the standard error.
    error = race.rows(AUDITED) ** -0.5
    name, select = "K: F1 interval, 1,000 resamples", "f1_ci(p, y).*"
    rivals = [per_group("rapidstats", f1_interval)]
    yield Workload(name, AUDITED, select, rivals, then="low, high", tolerance=error / 4), 100, 400

    name = "L: average-precision interval, 100 resamples"
    select = "average_precision_ci(score, y, resamples => 100).*"
    rivals = [per_group("rapidstats", average_precision_interval)]
    yield Workload(name, AUDITED, select, rivals, then="low, high", tolerance=error), 20, 50


def run(race: Race) -> Iterator[Row]:
    for workload, must, goal in workloads(race):
        if result := race.against_rivals(workload):
            ours, others = result
            best = fastest(others)
            ratio = best.seconds / ours.seconds if best else None
            yield {
                "workload": workload.name,
                "rows": f"{race.rows(workload.table):,}",
                "evalql": ours.time,
                "peak memory": ours.peak,
                "fastest library": str(fastest(others, by_hand=False) or ""),
                "fastest by hand": str(fastest(others, by_hand=True) or ""),
                "ratio": times(ratio),
                "must": f"{must}×",
                "goal": f"{goal}×",
                "reaches": reached(ratio, must, goal),
            }


def reached(ratio: float | None, must: float, goal: float) -> str:
    if ratio is None:
        return ""
    return "goal" if ratio >= goal else "must" if ratio >= must else "**neither**"
