"""The package as it is installed."""

import doctest
import json
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import evalql
import pytest

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("evalql")


def without(modules, code):
    """What `code` prints in a Python that cannot import `modules`."""
    prelude = f"import sys; sys.modules.update(dict.fromkeys({modules})); import evalql\n"
    return subprocess.check_output([sys.executable, "-c", prelude + code], text=True).strip()


def test_the_command():
    arguments = ["t=-", "--format", "json", "-c", "SELECT f1(p, y) AS f1 FROM t"]
    output = subprocess.check_output([COMMAND, *arguments], input=b"p,y\n1,1\n1,1\n0,1\n")
    assert json.loads(output) == [{"f1": 0.8}]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["-c", "nope"], 1), (["--nope"], 2), (["--check", "SELECT false"], 3)],
)
def test_the_commands_exit_status(arguments, status):
    assert (
        subprocess.run([COMMAND, *arguments], capture_output=True, check=False).returncode == status
    )


def test_no_library_is_required():
    assert metadata.requires("evalql") is None
    code = "print(evalql.sql('SELECT f1(p, y) f FROM t', t={'p': [1], 'y': [1]}).to_pylist())"
    assert without(["numpy", "pandas", "polars", "pyarrow"], code) == "[{'f': 1.0}]"


def test_pandas_without_pyarrow():
    code = """import pandas
t = pandas.DataFrame({'g': ['a', None], 'x': [1.5, None]})
print(evalql.sql('SELECT count(g) g, sum(x) x FROM t', t=t).to_pandas().to_dict('list'))"""
    assert without(["pyarrow"], code) == "{'g': [1], 'x': [1.5]}"


def test_the_stubs_match_the_extension(tmp_path):
    stubtest = [sys.executable, "-m", "mypy.stubtest", "evalql._native"]
    subprocess.check_call([*stubtest, "--mypy-config-file", ROOT / "pyproject.toml"], cwd=tmp_path)


def test_the_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.testmod(evalql).failed == 0
    blocks = re.findall(r"```pycon\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    page = doctest.DocTestParser().get_doctest("".join(blocks), {}, "python.md", None, 0)
    results = doctest.DocTestRunner().run(page)
    assert results.attempted and not results.failed
