"""Sessions, errors, and life among threads, signals and forks."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import evalql
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

ENDLESS = "SELECT sum(value % 7) FROM range(1000000000000000)"


def scores(seed, rows=300_000):
    rng = np.random.default_rng(seed)
    return {"s": rng.random(rows), "y": rng.integers(2, size=rows)}


def auc(table):
    return evalql.sql("SELECT auc(s, y) AS auc FROM t", t=table).to_pylist()[0]["auc"]


def expected_auc(table):
    return pytest.approx(roc_auc_score(table["y"], table["s"]), abs=1e-12)


def test_a_session_keeps_views_and_replaces_tables():
    session = evalql.Session()
    session.register("t", {"x": [1]})
    session.register("t", {"x": [2, 3]})
    assert session.sql("CREATE VIEW big AS SELECT x FROM t WHERE x > 2").to_pylist() == []
    assert session.sql("SELECT * FROM big").to_pylist() == [{"x": 3}]


def test_sql_keeps_nothing():
    evalql.sql("SELECT * FROM kept", kept={"x": [1]})
    with pytest.raises(evalql.Error, match="kept"):
        evalql.sql("SELECT * FROM kept")


@pytest.mark.parametrize("value", ["'; DROP TABLE t; --", 3, 0.5, True, None, date(2020, 1, 2)])
def test_parameters_are_values(value):
    assert evalql.sql("SELECT $v AS v", {"v": value}).to_pylist() == [{"v": value}]


def test_options_by_name_and_spreading():
    query = "SELECT confusion_matrix(s, y, threshold => $t).* FROM t"
    rows = evalql.sql(query, {"t": np.float32(0.5)}, t={"s": [0.9, 0.6], "y": [1, 1]}).to_pylist()
    assert [row["n"] for row in rows] == [2]


def test_a_memory_limit_keeps_the_answer():
    table = scores(0, 2_000_000)
    session = evalql.Session(memory_limit=8 << 20, threads=1)
    session.register("t", table)
    assert session.sql("SELECT auc(s, y) AS a FROM t").to_pylist() == [{"a": expected_auc(table)}]


@pytest.mark.parametrize("limits", [{"threads": 0}, {"memory_limit": "4G"}])
def test_bad_limits(limits):
    with pytest.raises(ValueError, match="must be a positive integer"):
        evalql.Session(**limits)


@pytest.mark.parametrize("query", ["SELEC 1", "SELECT nope", "SELECT f1(0.5, 1)"])
def test_errors_are_the_commands(query):
    with pytest.raises(evalql.Error) as error:
        evalql.sql(query)
    command = [sys.executable, "-m", "evalql", "-c", query]
    shell = subprocess.run(command, capture_output=True, text=True, check=False)
    assert f"error: {error.value}\n" in shell.stderr


def test_other_threads_run_and_ctrl_c_stops_a_query():
    session = evalql.Session()
    # The timer's thread can send the signal only if the query has released the GIL.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        session.sql(ENDLESS)
    assert session.sql("SELECT 1 AS a").to_pylist() == [{"a": 1}]


def test_threads_query_at_once():
    tables = [scores(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(auc, tables)) == list(map(expected_auc, tables))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_query():
    table, session = scores(0), evalql.Session()
    session.register("t", table)

    def check():
        rows = session.sql("SELECT auc(s, y) AS auc FROM t").to_pylist()
        assert [rows[0]["auc"], auc(table)] == [expected_auc(table)] * 2

    check()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(timeout=60)
    assert child.exitcode == 0
