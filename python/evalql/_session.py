"""Running SQL."""

import os
from collections.abc import Mapping

from . import _native
from ._result import Result
from ._tables import Source, to_column, to_table


class Session:
    """Tables, views and parameters that last from one statement to the next.

    `memory_limit` is the bytes that queries may hold before they spill to disk; by default, a
    share of what the process may use. `threads` is how many a query may keep busy; by default, all.
    """

    def __init__(self, *, memory_limit: int | None = None, threads: int | None = None) -> None:
        for name, limit in [("memory_limit", memory_limit), ("threads", threads)]:
            if limit is not None and not (isinstance(limit, int) and limit > 0):
                raise ValueError(f"{name} must be a positive integer, not {limit!r}")
        self._session = _native.Session(memory_limit, threads)

    def register(self, name: str, table: Source) -> None:
        """Make a data frame, an Arrow stream, a dict of columns or a path the table `name`."""
        if isinstance(table, str | os.PathLike):
            self._session.register_file(name, os.fspath(table))
        else:
            self._session.register_table(name, to_table(name, table))

    def set_parameter(self, name: str, value: object) -> None:
        """Bind `$name` in later statements as a value, never as SQL text."""
        self._session.set_parameter(name, to_column(f"the parameter {name}", [value]))

    def sql(self, query: str) -> Result:
        """Run one statement."""
        return Result(self._session.sql(query))


def sql(query: str, parameters: Mapping[str, object] | None = None, /, **tables: Source) -> Result:
    """Run one statement over `tables`, with `$name` bound from `parameters`."""
    session = Session()
    for name, table in tables.items():
        session.register(name, table)
    for name, value in (parameters or {}).items():
        session.set_parameter(name, value)
    return session.sql(query)
