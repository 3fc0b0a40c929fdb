"""A statement's result."""

from html import escape
from typing import TYPE_CHECKING, Any

from ._native import Table
from ._tables import has_pyarrow

if TYPE_CHECKING:
    import pandas
    import polars

SHOWN_ROWS = 20
SHOWN_CHARACTERS = 80


class Result:
    """Rows in Arrow. Any library that reads an Arrow C stream takes it, any number of times."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        return self._table.names()

    def __len__(self) -> int:
        return len(self._table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.to_stream()

    def to_pylist(self) -> list[dict[str, Any]]:
        """A dict for each row, with `None` for NULL."""
        return self._table.head(len(self))

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        if not has_pyarrow():
            return pandas.DataFrame(self.to_pylist(), columns=self.columns)
        import pyarrow

        return pyarrow.table(self).to_pandas()

    def __repr__(self) -> str:
        lines = self._cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([*padded, self._count()]).lstrip("\n")

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        header, *rows = self._cells()
        body = "".join(row("td", cells) for cells in rows)
        # The classes keep a notebook from typesetting text between dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{row('th', header)}</thead><tbody>{body}</tbody></table>"
            f"<p>{self._count()}</p>"
        )

    def _cells(self) -> list[list[str]]:
        names = self.columns
        rows = ([row[name] for name in names] for row in self._table.head(SHOWN_ROWS))
        return [[shown(value) for value in row] for row in [names, *rows]]

    def _count(self) -> str:
        count = "1 row" if len(self) == 1 else f"{len(self):,} rows"
        return f"the first {SHOWN_ROWS} of {count}" if len(self) > SHOWN_ROWS else count


def shown(value: object) -> str:
    text = "NULL" if value is None else str(value)
    if len(text) > SHOWN_CHARACTERS:
        text = text[: SHOWN_CHARACTERS - 1] + "…"
    return text if text.isprintable() else repr(text)
