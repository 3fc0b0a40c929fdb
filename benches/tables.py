"""Seeded synthetic tables, written once as PyArrow writes by default."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq
from numpy.random import Generator
from numpy.typing import NDArray

MILLION = 1_000_000
SIZES = {"1k": 1000, "1M": MILLION, "20M": 20 * MILLION}
ROW_GROUP = 1024 * 1024  # PyArrow's default
SHARD = 1000

Array = NDArray[Any]
Columns = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """`make(rng, ids, rows)` gives the columns of the rows numbered `ids`, out of `rows`."""

    make: Callable[[Generator, Array, int], Columns]
    rows: int
    suffix: str = "parquet"

    def part(self, start: int, rows: int) -> pa.Table:
        ids = np.arange(start, min(start + ROW_GROUP, rows))
        return pa.table(self.make(np.random.default_rng(start), ids, rows))

    def schema(self) -> pl.Schema:
        return pl.DataFrame(self.part(0, 20)).schema

    def cached(self, folder: Path, rows: int) -> Path:
        path = folder / f"{self.make.__name__}_{rows}.{self.suffix}"
        if not path.exists():
            print(f"writing {path}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part")
            self.write(unfinished, rows)
            unfinished.rename(path)
        return path

    def write(self, path: Path, rows: int) -> None:
        parts = (self.part(start, rows) for start in range(0, rows, ROW_GROUP))
        if self.suffix == "shards":
            pyarrow.dataset.write_dataset(
                pa.concat_tables(parts),
                path,
                format="parquet",
                max_rows_per_file=SHARD,
                max_rows_per_group=SHARD,
            )
        elif self.suffix == "jsonl":
            pl.DataFrame(pa.concat_tables(parts)).write_ndjson(path)
        else:
            writer = pyarrow.csv.CSVWriter if self.suffix == "csv" else pq.ParquetWriter
            with writer(path, self.part(0, 20).schema) as out:
                for part in parts:
                    out.write_table(part)


def skewed(rng: Generator, size: int, values: int) -> Array:
    shares = 1 / np.arange(1, values + 1)
    return rng.choice(values, size, p=shares / shares.sum())


def text(prefix: str, codes: Array) -> pa.Array:
    return pa.array([f"{prefix}_{code:02}" for code in range(codes.max() + 1)]).take(codes)


def probabilities(rng: Generator, y: Array, gap: float = 1.5, kind: Any = np.float32) -> Array:
    logits = rng.standard_normal(len(y), kind) + (gap * (y - 0.5)).astype(kind)
    return np.asarray(1 / (1 + np.exp(-logits)))


def guesses(rng: Generator, y: Array, classes: int) -> Array:
    return np.where(rng.random(len(y)) < 0.7, y, rng.integers(classes, size=len(y)))


def scores(rng: Generator, ids: Array, rows: int) -> Columns:
    y = (rng.random(len(ids), np.float32) < 0.3).astype(np.int64)
    return {"score": probabilities(rng, y), "y": y}


def binary(rng: Generator, ids: Array, rows: int) -> Columns:
    columns = scores(rng, ids, rows)
    return columns | {
        "p": (columns["score"] >= 0.5).astype(np.int64),
        "slice": text("slice", skewed(rng, len(ids), 20)),
        "member": rng.integers(rows // 20, size=len(ids)),
    }


def audited(rng: Generator, ids: Array, rows: int) -> Columns:
    return binary(rng, ids, rows) | {"cohort": text("cohort", skewed(rng, len(ids), 5))}


def features(rng: Generator, ids: Array, rows: int) -> Columns:
    return binary(rng, ids, rows) | {f"x{i}": rng.random(len(ids)).round(4) for i in range(995)}


def reviews(rng: Generator, ids: Array, rows: int) -> Columns:
    texts = pa.array(['Slow, but "worth it".\nWould buy again. ' * times for times in range(1, 21)])
    return binary(rng, ids, rows) | {"review": texts.take(rng.integers(20, size=len(ids)))}


def classes(rng: Generator, ids: Array, rows: int) -> Columns:
    y = rng.integers(1000, size=len(ids))
    return {"p": guesses(rng, y, 1000), "y": y, "slice": text("slice", skewed(rng, len(ids), 20))}


def pairs(rng: Generator, ids: Array, rows: int) -> Columns:
    """One genuine pair in 800, as in the IJB-C face benchmark."""
    y = (ids * 19_557 % 15_658_489 < 19_557).astype(np.int64)
    return {"score": probabilities(rng, y, gap=5), "y": y}


def class_scores(rng: Generator, size: int, width: int) -> Columns:
    y = rng.permutation(size) % width
    matrix = rng.standard_normal((size, width), np.float32)
    matrix[np.arange(size), y] += 3
    np.exp(matrix, out=matrix)
    matrix /= matrix.sum(axis=1, keepdims=True)
    return {
        "probs": pa.ListArray.from_arrays(np.arange(size + 1) * width, matrix.ravel()),
        "y": y,
        "slice": text("slice", skewed(rng, size, 20)),
    }


def wide_lists(rng: Generator, ids: Array, rows: int) -> Columns:
    return class_scores(rng, len(ids), 1000)


def short_lists(rng: Generator, ids: Array, rows: int) -> Columns:
    return class_scores(rng, len(ids), 10)


def regression(rng: Generator, ids: Array, rows: int) -> Columns:
    y = rng.lognormal(3, 0.5, len(ids))
    pred = y + rng.normal(0, 5, len(ids))
    return {"pred": pred, "y": y, "slice": text("slice", skewed(rng, len(ids), 20))}


def searches(rng: Generator, ids: Array, rows: int) -> Columns:
    relevance = skewed(rng, len(ids), 4)
    score = relevance + rng.normal(0, 2, len(ids))
    return {"search": ids // 10, "score": score, "relevance": relevance}


def awkward(rng: Generator, ids: Array, rows: int) -> Columns:
    size = len(ids)
    columns = binary(rng, ids, rows)
    p, y, score = columns["p"], columns["y"], columns["score"]
    many = rng.integers(100_000, size=size)
    names = pa.array(["ham", "spam"])
    return columns | {
        "id": ids,
        "score_f64": probabilities(rng, y, kind=np.float64),
        "score_int": (score * 1e6).astype(np.int64),
        "score_tied": score.round(2),
        "score_sorted": (ids / rows).astype(np.float32),
        "score_nulls": pa.array(score, mask=rng.random(size) < 0.1),
        "y_nulls": pa.array(y, mask=rng.random(size) < 0.1),
        "w": rng.random(size),
        "p_text": names.take(p),
        "y_text": names.take(y),
        "p_dict": pa.DictionaryArray.from_arrays(p.astype(np.int32), names),
        "y_dict": pa.DictionaryArray.from_arrays(y.astype(np.int32), names),
        "grade": skewed(rng, size, 4),
        "probs": class_scores(rng, size, 4)["probs"],
        "p_many": guesses(rng, many, 100_000),
        "y_many": many,
        "giant": np.where(rng.random(size) < 0.9, -1, rng.integers(rows // 20, size=size) // 2),
    }


ATTRIBUTES = dict(zip("abcdefghij", [2, 3, 4, 5, 5, 6, 8, 10, 12, 20], strict=True))


def planted(rng: Generator, ids: Array, rows: int) -> Columns:
    """Ten text attributes. The model errs four times as often where `weak` is 1."""
    codes = {name: rng.integers(values, size=len(ids)) for name, values in ATTRIBUTES.items()}
    weak = (codes["c"] == 1) & (codes["f"] == 2)
    y = rng.random(len(ids)) < 0.3
    p = y ^ (rng.random(len(ids)) < np.where(weak, 0.4, 0.1))
    attributes = {name: text(name, column) for name, column in codes.items()}
    return attributes | {"p": p.astype(np.int64), "y": y.astype(np.int64), "weak": 1 * weak}
