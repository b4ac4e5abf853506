import gzip
import json

import pytest
from typer.testing import CliRunner

from treewright.cli.application import app
from treewright.errors import InputError

GOLD = (
    "1\tСабака\tсабака\tNOUN\t_\t_\t2\tnsubj\t_\t_\n"
    "2\tбрэша\tбрахаць\tVERB\t_\t_\t0\troot\t_\t_\n"
    "3\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_\n\n"
)
SYSTEM = GOLD.replace("nsubj", "obj")


def run_evaluate(*arguments, stdin=None):
    return (
        CliRunner()
        .invoke(app, ["evaluate", *map(str, arguments)], input=stdin, catch_exceptions=False)
        .stdout
    )


def parse_table(output):
    return {line.split()[0]: line.split()[1:] for line in output.splitlines()}


def test_evaluate_json_reads_gzip_and_stdin_with_encoding(tmp_path):
    gold_path = tmp_path / "gold.conllu.gz"
    gold_path.write_bytes(gzip.compress(GOLD.encode("cp1251")))
    scores = json.loads(
        run_evaluate(gold_path, "-", "--json", "--encoding", "cp1251", stdin=SYSTEM.encode("cp1251"))
    )
    assert len(scores) == 15
    assert scores["LAS"] == {"precision": 66.67, "recall": 66.67, "f1": 66.67}


def test_evaluate_table_lists_scores(tmp_path):
    system_path = tmp_path / "system.conllu"
    system_path.write_text(SYSTEM, "utf-8")
    rows = parse_table(run_evaluate("-", system_path, stdin=GOLD.encode()))
    assert rows["Tokens"] == ["100.00", "100.00", "100.00", "3"]
    assert rows["LAS"] == ["66.67", "66.67", "66.67", "66.67", "3"]


def test_evaluate_table_unannotated_metric_shows_dashes(tmp_path):
    path = tmp_path / "words.conllu"
    path.write_text("1\tHi" + "\t_" * 8 + "\n\n")
    assert parse_table(run_evaluate(path, path))["LAS"] == ["-", "-", "-", "-", "0"]


def test_evaluate_both_inputs_from_stdin_raises_input_error():
    with pytest.raises(InputError, match="both be stdin"):
        run_evaluate("-", "-", stdin=GOLD.encode())
