"""Model-evaluation metrics as SQL aggregates.

>>> import evalql
>>> evalql.sql("SELECT f1(p, y) AS f1 FROM t", t={"p": [1, 1, 0], "y": [1, 1, 1]}).to_pylist()
[{'f1': 0.8}]
"""

from ._native import VERSION, Error
from ._result import Result
from ._session import Session, sql

__all__ = ["Error", "Result", "Session", "sql"]
__version__ = VERSION
