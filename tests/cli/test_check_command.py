import json

import pytest
from support.helpers import build_conllu
from typer.testing import CliRunner

from treewright import InputError
from treewright.cli.application import app

CONLLU = build_conllu(
    "# sent_id = s1", "1 Dogs\x1b dog NOUN _ _ 2 nsubjj", "2 bark bark VERB _ Tense=Prez 0 root"
)


@pytest.fixture
def conllu_path(tmp_path):
    (tmp_path / "dogs.conllu").write_text(CONLLU, encoding="utf-8")
    return tmp_path / "dogs.conllu"


def invoke_check(*arguments):
    return CliRunner().invoke(app, ["check", "--no-model", *map(str, arguments)], catch_exceptions=False)


def test_check_command_prints_location_reason_and_suggestion(conllu_path):
    result = invoke_check(conllu_path, "--limit", 1)
    assert result.exit_code == 0
    assert result.stdout == (
        f"{conllu_path}:2: error: sentence s1, word 1 'Dogs\\x1b': "
        "DEPREL nsubjj is not a universal relation or its subtype → DEPREL nsubj\n"
    )


def test_check_command_json_has_one_line_per_finding(conllu_path):
    records = list(map(json.loads, invoke_check(conllu_path, "--json").stdout.splitlines()))
    assert [(record["sent_id"], record["word"], record["score"]) for record in records] == [
        ("s1", 1, 1),
        ("s1", 2, 1),
    ]
    assert records[1]["reason"] == "Tense=Prez is not a universal feature value"


def test_check_command_strict_fails_only_for_definite_errors(conllu_path, tmp_path):
    assert invoke_check(conllu_path, "--strict").exit_code == 1
    conllu_path.write_text(build_conllu("1 Yes _ INTJ _ _ 0 root"), encoding="utf-8")
    (tmp_path / "other.conllu").write_text(build_conllu("1 Yes _ PART _ _ 0 root"), encoding="utf-8")
    arguments = conllu_path, "--strict", "--reference", tmp_path / "other.conllu"
    result = invoke_check(*arguments)
    assert result.exit_code == 0
    assert "UPOS PART" in result.stdout
    assert invoke_check(*arguments, "--min-score", 1).stdout == ""


def test_check_command_refuses_to_overwrite_input(conllu_path):
    with pytest.raises(InputError, match="also an input"):
        invoke_check(conllu_path, "-o", conllu_path)
    assert conllu_path.read_text(encoding="utf-8") == CONLLU
