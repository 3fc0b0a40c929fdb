"""The tables that the answers are about: seeded synthetic ones, and the sample tables."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from slt import HERE, Source

ANIMALS = ["cat", "dog", "eel", "fox", "gnu"]


def common(rng, rows):
    """Uneven slices, fractional weights `w` and whole weights `times`, some of them 0."""
    return {
        "slice": rng.choice(["east", "north", "west"], rows, p=[0.5, 0.3, 0.2]),
        "w": rng.uniform(0.1, 3, rows).round(3) * (rng.random(rows) > 0.05),
        "times": rng.integers(0, 5, rows),
    }


def binary(rng, rows=400):
    y = (rng.random(rows) < 0.4).astype(int)
    prob = expit(1.6 * y - 1 + rng.normal(0, 1.3, rows))
    p = (prob >= 0.5).astype(int)
    return common(rng, rows) | {
        "p": p,
        "y": y,
        "p_text": np.where(p, "spam", "ham"),
        "y_text": np.where(y, "spam", "ham"),
        "score": prob.round(6),
        "tied": prob.round(1),
        "team": rng.choice(["blue", "green", "red"], rows),
        "shift": rng.choice(["day", "night"], rows),
    }


def classes(rng, rows=300):
    """Five classes. In the west, class 2 never occurs and class 4 is predicted but never true."""
    table = common(rng, rows)
    west = table["slice"] == "west"
    y = np.where(west, rng.choice([0, 1, 3], rows), rng.choice(5, rows, p=[0.4, *[0.15] * 4]))
    logits = 1.5 * np.eye(5)[y] + rng.normal(size=(rows, 5))
    logits[west, 2] = -4
    # Twentieths tie often, within a row and between rows.
    probs = (rng.multinomial(15, softmax(logits, axis=1)) + 1) / 20
    p = logits.argmax(axis=1)
    names = np.array(ANIMALS)
    labels = {"p": p, "y": y, "p_text": names[p], "y_text": names[y]}
    return table | labels | {f"s{i}": probs[:, i] for i in range(5)}


def numbers(rng, rows=200):
    y = rng.normal(3, 10, rows)
    return common(rng, rows) | {"pred": (y + rng.normal(1, 4, rows)).round(3), "y": y.round(3)}


def results(rng, rows=90):
    relevance = rng.choice(4, rows, p=[0.5, 0.2, 0.2, 0.1])
    score = relevance + rng.normal(0, 2, rows)
    query = rng.integers(1, 7, rows)
    return {"query": query, "score": score.round(6), "tied": score.round(), "relevance": relevance}


def write():
    for make in (binary, classes, numbers, results):
        table = pd.DataFrame(make(np.random.default_rng(0)))
        table.to_csv(HERE / f"{make.__name__}.csv", index=False)


def synthetic(name, **options):
    rows = pd.read_csv(HERE / f"{name}.csv", float_precision="round_trip")
    return Source(f"'tests/sklearn/{name}.csv'", rows, **options)


def sample(file, key):
    path = HERE.parents[1] / "examples" / "data" / file
    if path.suffix == ".csv":
        rows = pd.read_csv(path, float_precision="round_trip")
    else:
        rows = pd.read_parquet(path)
    return Source(path.stem, rows, key, weight=None)


def class_scores(rows):
    """The matrix of a score for each class, in Float64."""
    if "probs" in rows:
        return np.stack(rows.probs).astype(float)
    return rows.filter(regex=r"^s\d$").to_numpy()
