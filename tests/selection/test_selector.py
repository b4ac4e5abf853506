import json

import pytest
from support.helpers import build_conllu, format_sentences, invoke_cli, parse_sentences
from support.sample_data import IMPLAUSIBLE_TREE, add_status_comment

import treewright
from treewright import InputError, TreewrightWarning

PLAUSIBLE_TREE = build_conllu(
    "# sent_id = plain",
    "1 We we PRON _ _ 2 nsubj 2:nsubj",
    "2 sing sing VERB _ _ 0 root 0:root",
    "3 . . PUNCT _ _ 2 punct 2:punct",
)
DONE_TREE = add_status_comment(IMPLAUSIBLE_TREE.replace("odd", "reviewed"), "done")
TREEBANK = PLAUSIBLE_TREE + IMPLAUSIBLE_TREE + IMPLAUSIBLE_TREE.replace("odd", "copy")


@pytest.fixture
def treebank_path(tmp_path):
    (tmp_path / "work.conllu").write_text(TREEBANK, encoding="utf-8")
    return tmp_path / "work.conllu"


def select_ids(conllu, nlp, *arguments):
    selections = treewright.select(parse_sentences(conllu), *arguments, model=nlp, lang="en")
    return [selection.sentence.id for selection in selections]


def test_select_ranks_wrong_tree_first_and_its_duplicate_last(nlp):
    assert select_ids(TREEBANK, nlp) == ["odd", "plain", "copy"]


def test_select_omits_done_sentence_and_demotes_its_duplicates(nlp):
    assert select_ids(DONE_TREE + TREEBANK, nlp, 10**30) == ["plain", "odd", "copy"]


def test_select_returns_unchanged_input_sentences(nlp):
    sentences = parse_sentences(TREEBANK)
    (selection,) = treewright.select(sentences, 1, model=nlp)
    assert selection.sentence is sentences[selection.index]
    assert selection.expected_errors > 2
    assert format_sentences(sentences) == TREEBANK


def test_select_unparsed_sentence_is_scored_like_its_parse(nlp):
    sentence = treewright.Sentence.from_forms(["I", "saw", "men", "with", "hats"])
    parsed = nlp.complete(sentence.copy())
    (selection,) = treewright.select(sentence, model=nlp)
    assert selection.expected_errors == pytest.approx(5 - sum(parsed.confidences), abs=0.003)


def test_select_accepts_draft_with_cycle(nlp):
    cycle = build_conllu("# sent_id = cycle", "1 a _ _ _ _ 2 dep", "2 b _ _ _ _ 1 dep")
    assert select_ids(cycle + IMPLAUSIBLE_TREE, nlp) == ["odd", "cycle"]


def test_select_only_done_sentences_warns(nlp):
    with pytest.warns(TreewrightWarning, match="no sentence to select"):
        assert select_ids(DONE_TREE, nlp) == []


@pytest.mark.parametrize("count", [0, -1, 2.5, None])
def test_select_invalid_count_raises(nlp, count):
    with pytest.raises(InputError, match=f"count is {count}"):
        select_ids(TREEBANK, nlp, count)


def test_select_syntax_error_names_its_line(nlp, treebank_path):
    treebank_path.write_text(TREEBANK.replace("2\tpunct", "9\tpunct"), encoding="utf-8")
    with pytest.raises(InputError, match=r"work\.conllu:4: HEAD is 9"):
        treewright.select(treebank_path, model=nlp)


def test_select_command_writes_unchanged_sentences_best_first(treebank_path, tmp_path):
    invoke_cli("select", treebank_path, "--count", 2, "--model", "fast", "-o", tmp_path / "batch.conllu")
    assert (tmp_path / "batch.conllu").read_text(encoding="utf-8") == IMPLAUSIBLE_TREE + PLAUSIBLE_TREE


def test_select_command_json_equals_python_result(treebank_path, tmp_path):
    invoke_cli("select", treebank_path, "--model", "fast", "-o", tmp_path / "batch.json")
    records = list(map(json.loads, (tmp_path / "batch.json").read_text(encoding="utf-8").splitlines()))
    assert records == [selection.to_dict() for selection in treewright.select(treebank_path, model="fast")]
    assert records[0]["location"] == f"{treebank_path}:6"


def test_select_command_refuses_to_overwrite_input(treebank_path):
    with pytest.raises(InputError, match="also an input"):
        invoke_cli("select", treebank_path, "-o", treebank_path)
