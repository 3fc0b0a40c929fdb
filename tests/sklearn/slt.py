"""Writes queries and their expected answers in the sqllogictest format.

A reference is a function of a table's rows and their weights (None when unweighted).
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


@dataclass
class Source:
    """A table as SQL names it, its rows, and the columns to group and to weight it by."""

    sql: str
    rows: pd.DataFrame
    key: str = "slice"
    weight: str | None = "w"

    def numbers(self, references):
        """Each call on its own, then all in one query, where they may share a summary."""
        calls = {
            call: [self.weighted(call, reference, weight) for weight in self.weights()]
            for call, reference in references.items()
        }
        together = [columns[0] for columns in calls.values()]
        for columns in [*calls.values(), together]:
            select = ", ".join(call for call, _ in columns)
            yield query(f"SELECT {select} FROM {self.sql}", [[f(self.rows) for _, f in columns]])
            yield query(
                f"SELECT {self.key}, {select} FROM {self.sql}"
                f" GROUP BY {self.key} ORDER BY {self.key}",
                [[key, *(f(rows) for _, f in columns)] for key, rows in self.groups()],
            )

    def table(self, call, reference, order, fields="*"):
        """A call that returns rows, which `order` sorts as the call itself does."""
        for weight in self.weights():
            sql, answer = self.weighted(call, reference, weight)
            whole = f"SELECT {sql}.* FROM {self.sql}"
            grouped = f"SELECT {self.key}, {sql}.* FROM {self.sql} GROUP BY {self.key}"
            if fields != "*":
                whole = f"SELECT {fields} FROM ({whole})"
                grouped = f"SELECT {self.key}, {fields} FROM ({grouped})"
            yield query(whole, answer(self.rows))
            yield query(
                f"{grouped} ORDER BY {self.key}, {order}",
                [[key, *row] for key, rows in self.groups() for row in answer(rows)],
            )

    def groups(self):
        return self.rows.groupby(self.key)

    def weights(self):
        return [None, self.weight] if self.weight else [None]

    @staticmethod
    def weighted(call, reference, weight):
        if weight is None:
            return call, lambda rows: reference(rows, None)

        def answer(rows):
            kept = rows[rows[weight] > 0]
            return reference(kept, kept[weight].to_numpy())

        return f"{call[:-1]}, weight => {weight})", answer


def repeated(reference):
    """For a reference that takes no weights: whole weights are repeated rows."""
    return lambda rows, w: reference(rows if w is None else rows.loc[rows.index.repeat(w)])


def cell(value):
    if isinstance(value, str):
        return value
    return "NULL" if np.isnan(value) else f"{value:.14g}"


def query(sql, rows):
    rows = [list(row) for row in rows]
    types = "".join("T" if isinstance(value, str) else "R" for value in rows[0])
    return "\n".join([f"query {types}", sql, "----", *(" ".join(map(cell, row)) for row in rows)])


def write(name, queries):
    text = "\n\n".join(["# Written by freeze.py; do not edit.", *queries])
    (HERE / f"{name}.slt").write_text(text + "\n")
