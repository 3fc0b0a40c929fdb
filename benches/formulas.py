"""Rivals that several suites race."""

from typing import Any

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats.metrics as rapid
import scors
from rivals import Rival, expressions, on_arrays, per_group
from tables import Array

F1_SQL = "2 * sum(p * y) / (sum(p) + sum(y))"
TP, PREDICTED, TRUE = (pl.col("p") * pl.col("y")).sum(), pl.sum("p"), pl.sum("y")
F1 = 2 * TP / (PREDICTED + TRUE)


def rapidstats_counts(*fields: str, beta: float = 1) -> Rival:
    def metric(rows: pl.DataFrame) -> list[float]:
        matrix = rapid.confusion_matrix(rows["y"], rows["p"], beta)
        return [getattr(matrix, field) for field in fields]

    return per_group("rapidstats", metric)


def polars_ds_counts(*fields: str) -> Rival:
    # Inside `group_by` this expression panics, so each group gets a call of its own.
    matrix = pds.query_confusion_matrix("y", "p", all_metrics=True).struct.unnest()
    return per_group("polars-ds", lambda rows: rows.select(matrix).select(fields).row(0))


def scors_auc(y: Array, score: Array) -> Any:
    return scors.roc_auc(y, score)


AUC_LIBRARIES = [
    on_arrays("scors", scors_auc, "y", "score"),
    per_group("rapidstats", lambda rows: rapid.roc_auc(rows["y"], rows["score"])),
    expressions("polars-ds", pds.query_roc_auc("y", "score")),
]


def polars_ds_roc(rows: pl.DataFrame) -> tuple[Array, Array, Array]:
    """The thresholds, FPR and TPR, by falling threshold."""
    curve = rows.select(pds.query_tpr_fpr("y", "score").struct.unnest()).reverse()
    return curve["threshold"].to_numpy(), curve["fpr"].to_numpy(), curve["tpr"].to_numpy()


def last_within(fpr: Array, far: Any) -> Any:
    return np.searchsorted(fpr, far, side="right") - 1
