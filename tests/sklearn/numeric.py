"""Metrics from probabilities, predicted numbers and ranked results."""

import numpy as np
from inputs import ANIMALS, class_scores, sample, synthetic
from labels import on
from scipy.stats import rankdata
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from slt import query, repeated


def calibration(truth, prob, bins):
    """scikit-learn's curve, with the edges and sizes of its bins."""
    positive_rate, mean_prob = calibration_curve(truth, prob, n_bins=bins)
    index, n = np.unique(np.searchsorted(np.arange(1, bins) / bins, prob), return_counts=True)
    return np.column_stack([index / bins, (index + 1) / bins, n, mean_prob, positive_rate])


def ece(truth, prob, bins):
    _, _, n, mean_prob, positive_rate = calibration(truth, prob, bins).T
    return np.average(np.abs(mean_prob - positive_rate), weights=n)


def top_label_ece(t, bins):
    scores = class_scores(t)
    return ece(scores.argmax(axis=1) == t.y, scores.max(axis=1), bins)


def of_lists(metric, **options):
    def reference(t, w):
        scores = class_scores(t)
        return metric(t.y, scores, labels=range(scores.shape[1]), sample_weight=w, **options)

    return reference


def probabilities():
    losses = {"log_loss": sk.log_loss, "brier": sk.brier_score_loss}
    yield from synthetic("binary").numbers(
        {f"{name}(score, y)": on(loss, "score") for name, loss in losses.items()}
        # These reach 0 and 1, where the log loss is clipped.
        | {f"{name}(tied, y)": on(loss, "tied") for name, loss in losses.items()}
        | {
            f"{name}(score, y_text, positive => 'spam')": on(f, "score")
            for name, f in losses.items()
        }
    )
    whole = synthetic("binary", weight="times")
    yield from whole.numbers(
        {
            "ece(score, y)": repeated(lambda t: ece(t.y, t.score, 15)),
            "ece(tied, y, bins => 10)": repeated(lambda t: ece(t.y, t.tied, 10)),
        }
    )
    curve = repeated(lambda t: calibration(t.y, t.tied, 5))
    yield from whole.table("calibration_curve(tied, y, bins => 5)", curve, "low")

    scores = "[s0, s1, s2, s3, s4]"
    log_loss, brier = of_lists(sk.log_loss), of_lists(sk.brier_score_loss, scale_by_half=False)
    yield from synthetic("classes").numbers(
        {
            f"log_loss({scores}, y)": log_loss,
            f"log_loss({scores}, y_text, labels => {ANIMALS})": log_loss,
            f"brier({scores}, y)": brier,
        }
    )
    yield from synthetic("classes", weight="times").numbers(
        {f"ece({scores}, y, bins => 10)": repeated(lambda t: top_label_ece(t, 10))}
    )
    yield from sample("digits.parquet", "ink").numbers(
        {
            "log_loss(probs, y)": log_loss,
            "brier(probs, y)": brier,
            "ece(probs, y)": lambda t, _: top_label_ece(t, 15),
        }
    )


def regression():
    metrics = {
        "mae(pred, y)": on(sk.mean_absolute_error, "pred"),
        "mse(pred, y)": on(sk.mean_squared_error, "pred"),
        "rmse(pred, y)": on(sk.root_mean_squared_error, "pred"),
        "r2(pred, y)": on(sk.r2_score, "pred"),
        "mape(pred, y)": on(sk.mean_absolute_percentage_error, "pred"),
    }
    yield from synthetic("numbers").numbers(metrics)
    rows = sample("progression.csv", None).rows
    answers = [reference(rows, None) for reference in metrics.values()]
    yield query(f"SELECT {', '.join(metrics)} FROM progression", [answers])


def ndcg(score, k=None):
    return lambda t, _: sk.ndcg_score([t.relevance], [t[score]], k=k)


def at_k(metric, k):
    return lambda t, _: metric(t.relevance > 0, rankdata(-t.score) <= k)


def ranking():
    yield from synthetic("results", key="query", weight=None).numbers(
        {
            "ndcg(score, relevance)": ndcg("score"),
            "ndcg(score, relevance, 5)": ndcg("score", 5),
            "ndcg(tied, relevance)": ndcg("tied"),
            "ndcg(tied, relevance, 3)": ndcg("tied", 3),
            "precision_at_k(score, relevance > 0, 5)": at_k(sk.precision_score, 5),
            "recall_at_k(score, relevance > 0, 5)": at_k(sk.recall_score, 5),
            "reciprocal_rank(score, relevance = 1)": lambda t, _: max(
                1 / rankdata(-t.score)[t.relevance == 1], default=0
            ),
        }
    )
    yield from sample("search.csv", "query").numbers(
        {"ndcg(score, relevance)": ndcg("score"), "ndcg(score, relevance, 5)": ndcg("score", 5)}
    )
