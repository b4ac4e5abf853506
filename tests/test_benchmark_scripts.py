"""The benchmark scripts import internal modules, so a moved module or a renamed function can break them."""

import runpy
import sys
from pathlib import Path

import pytest

BENCHMARK_DIRECTORY = Path(__file__).parents[1] / "benchmarks"
SCRIPT_PATHS = sorted(BENCHMARK_DIRECTORY.glob("*.py"))


def test_benchmark_directory_contains_scripts():
    assert BENCHMARK_DIRECTORY / "accuracy.py" in SCRIPT_PATHS


@pytest.mark.parametrize("script_path", SCRIPT_PATHS, ids=lambda path: path.name)
def test_benchmark_script_imports_without_running(script_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(BENCHMARK_DIRECTORY)
    try:
        namespace = runpy.run_path(str(script_path), run_name="imported_benchmark")
    finally:
        sys.modules.pop("common", None)
    assert namespace["__doc__"]
    assert capsys.readouterr().out == ""
