"""Train small models on data bundled with scikit-learn and save their outputs as tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from sklearn.datasets import load_diabetes, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.tree import DecisionTreeClassifier

HERE = Path(__file__).parent
FOLDS = KFold(5, shuffle=True, random_state=0)

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def preds(patients: pd.DataFrame, progression: Integers) -> pd.DataFrame:
    y = (progression > np.median(progression)).astype(int)
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=10, random_state=0)
    score, score_b = (
        cross_val_predict(model, patients, y, cv=FOLDS, method="predict_proba")[:, 1].round(4)
        for model in (logistic, tree)
    )
    classes = ["normal", "overweight", "obese"]
    return pd.DataFrame(
        {
            "class": pd.cut(patients.bmi, [0, 25, 30, np.inf], right=False, labels=classes),
            "p": (score >= 0.5).astype(int),
            "y": y,
            "score": score,
            "p_b": (score_b >= 0.5).astype(int),
            "score_b": score_b,
            "sex": patients.sex.map({1: "A", 2: "B"}),
            "age": patients.age.astype(int),
            "bp": patients.bp,
            "glucose": patients.s6.astype(int),
        }
    )


def search(pred: Floats, progression: Integers) -> pd.DataFrame:
    """Look for patients with a similar outcome: 20 queries of 15 candidates each."""
    rng = np.random.default_rng(0)
    query = np.repeat(np.arange(20), 15)
    found = np.concatenate([rng.choice(range(20, len(pred)), 15, replace=False) for _ in range(20)])
    gap = np.abs(progression[query] - progression[found])
    return pd.DataFrame(
        {
            "query": [f"q{number + 1:02}" for number in query],
            "score": np.exp(-np.abs(pred[query] - pred[found]) / 50).round(4),
            "relevance": (gap <= 15).astype(int) + (gap <= 40),
        }
    )


def ink(images: Floats) -> NDArray[np.str_]:
    thirds = pd.qcut(images.sum(axis=1), 3, labels=["light", "medium", "heavy"])
    return np.asarray(thirds, dtype=str)


def float_lists(matrix: Floats) -> pa.Array:
    return pa.array(matrix.tolist(), pa.list_(pa.float32()))


def pairs(embeddings: Floats, digits: Integers, slices: NDArray[np.str_]) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    left, right = np.triu_indices(len(digits), 1)
    chosen = rng.choice(len(left), 6000, replace=False)
    left, right = left[chosen], right[chosen]
    return pd.DataFrame(
        {
            "score": (embeddings[left] * embeddings[right]).sum(axis=1).round(4),
            "same": (digits[left] == digits[right]).astype(int),
            "slice": slices[left],
        }
    )


def write_diabetes_tables() -> None:
    patients, target = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    progression = target.to_numpy(int)
    pred = cross_val_predict(LinearRegression(), patients, progression, cv=FOLDS)
    regression = pd.DataFrame({"pred": pred.round(2), "y": progression})
    preds(patients, progression).to_csv(HERE / "preds.csv", index=False)
    regression.to_csv(HERE / "progression.csv", index=False)
    search(pred, progression).to_csv(HERE / "search.csv", index=False)


def write_digit_tables() -> None:
    images, digits = load_digits(return_X_y=True)
    train, test, train_y, y = train_test_split(
        images / 16, digits, train_size=200, test_size=900, stratify=digits, random_state=0
    )
    probs = LogisticRegression(max_iter=1000).fit(train, train_y).predict_proba(test)
    scored = {"probs": float_lists(probs), "pred": probs.argmax(axis=1), "y": y, "ink": ink(test)}
    pq.write_table(pa.table(scored), HERE / "digits.parquet")

    embeddings = normalize(LinearDiscriminantAnalysis().fit(train, train_y).transform(test))
    pairs(embeddings, y, ink(test)).to_csv(HERE / "pairs.csv", index=False)
    gallery = {"id": range(200), "person": y[:200], "embedding": float_lists(embeddings[:200])}
    pq.write_table(pa.table(gallery), HERE / "embeddings.parquet")


if __name__ == "__main__":
    write_diabetes_tables()
    write_digit_tables()
