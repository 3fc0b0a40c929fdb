"""Every metric, whole and by 20 slices, against the libraries that have it and the bare scan."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats.metrics as rapid
import scors
import tables
from fairlearn import metrics as fl
from formulas import AUC_LIBRARIES, last_within, polars_ds_counts, polars_ds_roc, rapidstats_counts
from race import Race, Row, Workload, fastest, times, verdict
from rivals import Job, Rival, expressions, on_arrays, per_group, slow
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from tables import MILLION, Array, Table

BINARY = Table(tables.audited, 5 * MILLION)
CLASSES = Table(tables.classes, 5 * MILLION)
NUMBERS = Table(tables.regression, 5 * MILLION)
SHORT_LISTS = Table(tables.short_lists, MILLION)
WIDE_LISTS = Table(tables.wide_lists, 50_000)
SEARCHES = Table(tables.searches, 10 * MILLION)


def entry(table: Table, call: str, *rivals: Rival, then: str | None = None) -> Workload:
    return Workload(call, table, f"{call}.*" if then else call, rivals, then=then)


def sklearn(metric: Callable[..., Any], pred: str = "p", **options: Any) -> Rival:
    return on_arrays("scikit-learn", partial(metric, **options), "y", pred)


def rapidstats(metric: Callable[..., Any], pred: str = "score") -> Rival:
    return per_group("rapidstats", lambda rows: metric(rows["y"], rows[pred]))


def polars_ds(metric: pl.Expr) -> Rival:
    return expressions("polars-ds", metric)


def from_labels() -> Iterator[Workload]:
    renamed = {"recall": "tpr", "specificity": "tnr", "accuracy": "acc", "jaccard": "threat_score"}
    alike = ["tp", "fp", "fn", "tn", "precision", "npv", "fpr", "fnr", "balanced_accuracy", "mcc"]
    for name in [*alike, *renamed]:
        field = renamed.get(name, name)
        yield entry(BINARY, f"{name}(p, y)", rapidstats_counts(field), polars_ds_counts(field))
    yield entry(BINARY, "f1(p, y)", rapidstats_counts("fbeta"), polars_ds_counts("f1"))
    yield entry(BINARY, "fbeta(p, y, 2)", rapidstats_counts("fbeta", beta=2))
    yield entry(BINARY, "selection_rate(p)", on_arrays("Fairlearn", fl.selection_rate, "p", "p"))
    yield entry(BINARY, "soft_f1(score, y)")

    def many(call: str, rival: Rival, then: str | None = None) -> Workload:
        return replace(entry(CLASSES, call, rival, then=then), name=f"{call}, 1,000 classes")

    yield many("f1(p, y, 'macro')", sklearn(sk.f1_score, average="macro"))
    yield many("mcc(p, y)", sklearn(sk.matthews_corrcoef))
    yield many("cohen_kappa(p, y)", sklearn(sk.cohen_kappa_score))
    yield many("confusion_matrix(p, y)", total(sklearn(sk.confusion_matrix)), "sum(n)")
    yield many("classification_report(p, y)", total(sklearn(sk.f1_score, average=None)), "sum(f1)")


def total(rival: Rival) -> Rival:
    return replace(rival, run=lambda job: np.sum(rival.run(job)))


def from_roc(read: Callable[[Array, Array, Array], Any]) -> Rival:
    """No library has these, so they are read off the fastest library's curve."""
    return per_group("polars-ds", lambda rows: read(*polars_ds_roc(rows)))


def from_pr(read: Callable[[Array, Array, Array], Any]) -> Rival:
    def metric(rows: pl.DataFrame) -> Any:
        thresholds, fpr, tpr = (column[1:] for column in polars_ds_roc(rows))
        share = float(rows["y"].sum()) / len(rows)
        return read(thresholds, tpr * share / (tpr * share + fpr * (1 - share)), tpr)

    return per_group("polars-ds", metric)


def f1(precision: Array, recall: Array) -> Array:
    return np.asarray(2 * precision * recall / np.maximum(precision + recall, 1e-300))


def at_threshold(field: str) -> Rival:
    return rapidstats(lambda y, score: getattr(rapid.confusion_matrix(y, score >= 0.5), field))


def from_scores() -> Iterator[Workload]:
    scored = partial(entry, BINARY)
    yield scored("auc(score, y)", *AUC_LIBRARIES)
    yield scored("auc(score, y, max_fpr => 0.1)", sklearn(sk.roc_auc_score, "score", max_fpr=0.1))
    yield scored(
        "average_precision(score, y)",
        on_arrays("scors", scors.average_precision, "y", "score"),
        rapidstats(rapid.average_precision),
    )
    yield scored("ks(score, y)", rapidstats(rapid.max_ks))
    for name, field in {"tar": "tpr", "far": "fpr", "frr": "fnr"}.items():
        yield scored(f"{name}(score, y, 0.5)", at_threshold(field))
    roc: dict[str, Callable[[Array, Array, Array], Any]] = {
        "tar_at_far(score, y, 0.01)": lambda _, far, tar: tar[last_within(far, 0.01)],
        "frr_at_far(score, y, 0.01)": lambda _, far, tar: 1 - tar[last_within(far, 0.01)],
        "threshold_at_far(score, y, 0.01)": lambda at, far, _: at[last_within(far, 0.01)],
        "far_at_frr(score, y, 0.01)": lambda _, far, tar: far[np.searchsorted(tar, 0.99)],
        "eer(score, y)": lambda _, far, tar: np.interp(1, far + tar, far),
        "min_dcf(score, y, 0.05)": lambda _, far, tar: np.min(1 - tar + 19 * far),
    }
    for call, read in roc.items():
        yield scored(call, from_roc(read))
    pr: dict[str, Callable[[Array, Array, Array], Any]] = {
        "precision_at_recall(score, y, 0.9001)": lambda _, p, r: p[r >= 0.9001].max(),
        "recall_at_precision(score, y, 0.7001)": lambda _, p, r: r[p >= 0.7001].max(),
        "best_f1(score, y)": lambda _, p, r: f1(p, r).max(),
        "best_f1_threshold(score, y)": lambda at, p, r: at[f1(p, r).argmax()],
    }
    for call, read in pr.items():
        yield scored(call, from_pr(read))
    yield scored("roc_curve(score, y)", total(from_roc(lambda _, f, t: t.sum())), then="sum(tpr)")
    yield scored("pr_curve(score, y)", total(from_pr(lambda _, p, r: r.sum())), then="sum(recall)")
    points = total(from_roc(lambda _, far, tar: tar[last_within(far, [0.001, 0.01])]))
    yield scored("operating_points(score, y, [0.001, 0.01])", points, then="sum(tar)")


def one_against_rest(metric: Callable[..., Any]) -> Rival:
    def macro(y: Array, probs: Array) -> Any:
        by_class = np.ascontiguousarray(probs.T)
        return np.mean([metric(y == label, by_class[label]) for label in np.unique(y)])

    return on_arrays("scors", macro, "y", "probs")


def from_class_scores() -> Iterator[Workload]:
    for table, width in [(SHORT_LISTS, 10), (WIDE_LISTS, 1000)]:
        of_lists = partial(sklearn, pred="probs", labels=range(width))
        rivals = {
            "top_k_acc(probs, y, 5)": [of_lists(sk.top_k_accuracy_score, k=5)],
            "auc(probs, y)": [one_against_rest(scors.roc_auc)],
            "average_precision(probs, y)": [one_against_rest(scors.average_precision)],
            "log_loss(probs, y)": [polars_ds(pds.query_cat_cross_entropy("y", "probs"))],
            "brier(probs, y)": [of_lists(sk.brier_score_loss)],
            "ece(probs, y)": [],
            "accuracy(argmax(probs), y)": [],
            "avg(score_of(probs, y))": [],
        }
        for call, field in rivals.items():
            # The rivals sum in Float32.
            yield Workload(f"{call}, {width:,} classes", table, call, field, tolerance=1e-4)


def from_numbers() -> Iterator[Workload]:
    yield entry(BINARY, "log_loss(score, y)", polars_ds(pds.query_log_loss("y", "score")))
    yield entry(BINARY, "brier(score, y)", rapidstats(rapid.brier_loss))
    yield entry(BINARY, "ece(score, y)")
    curve = sklearn(lambda y, score: calibration_curve(y, score, n_bins=16)[0], "score")
    call = "calibration_curve(score, y, bins => 16)"
    yield entry(BINARY, call, total(curve), then="sum(positive_rate)")

    squared = pds.query_l2("y", "pred")
    yield entry(NUMBERS, "mae(pred, y)", polars_ds(pds.query_l1("y", "pred")))
    yield entry(NUMBERS, "mse(pred, y)", polars_ds(squared))
    yield entry(NUMBERS, "rmse(pred, y)", polars_ds(squared.sqrt()))
    yield entry(NUMBERS, "mape(pred, y)", polars_ds(pds.query_mape("y", "pred")))
    r2 = polars_ds(pds.query_r2("y", "pred")), rapidstats(rapid.r2, "pred")
    yield entry(NUMBERS, "r2(pred, y)", *r2)


def fairness() -> Iterator[Workload]:
    def fairlearn(gap: Callable[..., Any]) -> Rival:
        def metric(y: Array, p: Array, cohort: Array) -> Any:
            return gap(y, p, sensitive_features=cohort)

        return slow(on_arrays("Fairlearn", metric, "y", "p", "cohort"))

    for ours, theirs in {"diff": "difference", "ratio": "ratio"}.items():
        parity = getattr(fl, f"demographic_parity_{theirs}")
        rival = on_arrays(
            "Fairlearn", lambda p, g, f=parity: f(p, p, sensitive_features=g), "p", "cohort"
        )
        yield entry(BINARY, f"demographic_parity_{ours}(p, cohort)", slow(rival))
        gaps = {
            "equal_opportunity": getattr(fl, f"equal_opportunity_{theirs}"),
            "equalized_odds": getattr(fl, f"equalized_odds_{theirs}"),
            "predictive_parity": fl.make_derived_metric(
                metric=sk.precision_score, transform=theirs
            ),
        }
        for name, gap in gaps.items():
            yield entry(BINARY, f"{name}_{ours}(p, y, cohort)", fairlearn(gap))
    yield entry(BINARY, "fairness_report(p, y, cohort)", then="sum(tpr)")


def sklearn_ndcg(job: Job) -> Any:
    """Its best case: the file is in order, with ten results a search and no ties."""
    table = job.scan().collect()
    relevance, score = (table[name].to_numpy().reshape(-1, 10) for name in ("relevance", "score"))
    return sk.ndcg_score(relevance, score, k=5, ignore_ties=True)


def ranking() -> Iterator[Workload]:
    calls = {
        "ndcg(score, relevance, 5)": [Rival("scikit-learn", sklearn_ndcg)],
        "reciprocal_rank(score, relevance > 1)": [],
        "precision_at_k(score, relevance > 1, 5)": [],
        "recall_at_k(score, relevance > 1, 5)": [],
    }
    for call, rivals in calls.items():
        yield Workload(call, SEARCHES, f"{call} AS a")
        yield Workload(f"{call} by search", SEARCHES, f"{call} AS a", rivals, "search", "avg(a)")


def workloads() -> Iterator[Workload]:
    for family in (from_labels, from_scores, from_class_scores, from_numbers, fairness):
        for workload in family():
            yield workload
            yield replace(workload, name=f"{workload.name} by slice", key="slice")
    yield from ranking()


def run(race: Race) -> Iterator[Row]:
    for workload in workloads():
        result = race.against_rivals(workload)
        if result and (scan := race.evalql(workload.bare_scan())):
            ours, others = result
            best = fastest(others)
            ratio = best.seconds / ours.seconds if best else None
            over_scan = ours.seconds / scan.seconds
            met = over_scan <= 1.25 or (ratio or 0) >= 2
            yield {
                "workload": f"`{workload.name}`",
                "evalql": ours.time,
                "peak memory": ours.peak,
                "fastest library": str(best or ""),
                "ratio": times(ratio),
                "over the bare scan": times(over_scan),
                "2× or near the scan": verdict(met) if met or best else "",
            }
