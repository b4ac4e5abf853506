"""Reading and writing CoNLL-U Plus."""

import json

import pytest
from support.helpers import build_conllu, build_conllu_plus, invoke_cli

import treewright
from treewright import InputError
from treewright.formats.conllu import parse_conllu_string

pytestmark = pytest.mark.filterwarnings("ignore:.*every HEAD was given")

STANDARD_COLUMN_NAMES = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
SUBSET_CONLLU = build_conllu_plus("ID FORM UPOS HEAD", "# sent_id = a", "1 Owls NOUN 2", "2 hunt VERB 0")
REORDERED_CONLLU = build_conllu_plus(
    "ID NER FORM UPOS LEMMA XPOS FEATS HEAD DEPREL DEPS MISC",
    "1 B-X Owls NOUN owl _ _ 2 nsubj _ _",
    "2 O hunt VERB hunt _ _ 0 root _ _",
)
CUPT_CONLLU = build_conllu_plus(
    f"{STANDARD_COLUMN_NAMES} PARSEME:MWE",
    "1 Saiu sair VERB _ _ 0 root _ _ 1:VID",
    "1.1 x _ _ _ _ _ _ 1:dep _ node",
    "2-3 do _ _ _ _ _ _ _ _ token",
    "2 de de ADP _ _ 4 case _ _ 1",
    "3 o o DET _ _ 4 det _ _ *",
    "4 ar ar NOUN _ _ 1 obl _ _ 1",
    "",
    "1 Sim sim INTJ _ _ 0 root _ _ *",
)
CONLLU_WITHOUT_IDS = build_conllu_plus("FORM NER", "# text = #1 Oslo", "#1 O", "Oslo B-LOC")


def run_command(tmp_path, text, *arguments):
    (tmp_path / "input").write_text(text)
    invoke_cli(*arguments, tmp_path / "input", "-o", tmp_path / "output")
    return (tmp_path / "output").read_text()


@pytest.mark.parametrize("text", [SUBSET_CONLLU, REORDERED_CONLLU, CUPT_CONLLU, CONLLU_WITHOUT_IDS])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_read_write_round_trip_preserves_columns(tmp_path, text, newline):
    (path := tmp_path / "a.conllup").write_text(text, newline=newline)
    treewright.write(treewright.read(path), path)
    assert path.read_text() == text


def test_parse_conllu_reordered_columns_are_read_by_name():
    (sentence,) = parse_conllu_string(REORDERED_CONLLU, "a")
    assert sentence.lemmas == ["owl", "hunt"]
    assert sentence.upos == ["NOUN", "VERB"]
    assert sentence.extra_columns == {"NER": ["B-X", "O"]}
    assert sentence.comments == []


def test_parse_conllu_concatenated_files_use_their_own_columns():
    sentences = parse_conllu_string(SUBSET_CONLLU.replace("HEAD\n", "HEAD\n\n") + REORDERED_CONLLU, "a")
    assert [sentence.upos for sentence in sentences] == [["NOUN", "VERB"]] * 2


def test_parse_conllu_cupt_without_declaration_keeps_last_column():
    _, sentence = parse_conllu_string(CUPT_CONLLU.partition("\n")[2], "a.cupt")
    assert sentence.extra_columns == {"PARSEME:MWE": ["*"]}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (build_conllu_plus("ID UPOS", "1 X"), "a:1: global.columns is 'ID UPOS'; it must include FORM"),
        (build_conllu_plus("ID FORM form", "1 a a"), "a:1: global.columns lists FORM twice"),
        (build_conllu_plus("ID FORM X", "1 a x", "2 b"), "a:3: expected 3 tab-separated columns, found 2"),
        (build_conllu_plus("ID FORM HEAD", "1 a 0", "2 b 7"), "a:3: HEAD is 7"),
    ],
)
def test_parse_conllu_invalid_layout_reports_line(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_conllu_string(text, "a")


def test_write_adds_column_that_only_last_sentence_fills(tmp_path):
    sentences = parse_conllu_string(build_conllu_plus("ID FORM NER", "1 a O", "", "1 b O"), "a")
    sentences[1].word(1).upos = "X"
    treewright.write(sentences, path := tmp_path / "out")
    assert path.read_text() == build_conllu_plus("ID FORM UPOS NER", "1 a _ O", "", "1 b X O")


def test_write_assigned_extra_column_is_declared(tmp_path):
    sentence = treewright.Sentence.from_forms(["Oslo"])
    sentence.extra_columns["NER"] = ["B-LOC"]
    treewright.write(sentence, path := tmp_path / "out")
    assert path.read_text() == build_conllu_plus(
        f"{STANDARD_COLUMN_NAMES} NER", "1 Oslo _ _ _ _ _ _ _ _ B-LOC"
    )


def test_write_plus_extension_declares_standard_columns(tmp_path):
    treewright.write(treewright.Sentence.from_forms(["Go"]), path := tmp_path / "a.conllup")
    assert path.read_text() == build_conllu_plus(STANDARD_COLUMN_NAMES, "1 Go _ _ _ _ _ _ _ _")


@pytest.mark.parametrize("cells", [["a\tb"], [""], []])
def test_write_invalid_extra_cells_raise(tmp_path, cells):
    sentence = treewright.Sentence.from_forms(["Oslo"])
    sentence.extra_columns["NER"] = cells
    with pytest.raises(InputError, match="column NER"):
        treewright.write(sentence, tmp_path / "out")


@pytest.mark.parametrize("first_text", [build_conllu("1 Go"), SUBSET_CONLLU, CUPT_CONLLU])
def test_write_later_extra_column_raises_instead_of_dropping_it(tmp_path, first_text):
    with pytest.raises(InputError, match="it has the column NER"):
        treewright.write(parse_conllu_string(first_text + REORDERED_CONLLU, "a"), tmp_path / "out")


def test_parse_subset_keeps_given_cells_and_adds_columns(tmp_path):
    (sentence,) = parse_conllu_string(run_command(tmp_path, SUBSET_CONLLU, "parse", "--model", "fast"), "a")
    assert sentence.forms == ["Owls", "hunt"]
    assert sentence.heads == [2, 0]
    assert sentence.deprels[1] == "root"
    assert "_" not in sentence.lemmas


@pytest.mark.parametrize(
    "command", ["parse --model fast --overwrite", "chunk --model fast", "hints --model fast", "enhance"]
)
def test_command_keeps_extra_columns_and_order(tmp_path, command):
    output = run_command(tmp_path, REORDERED_CONLLU, *command.split(), "--lang", "en")
    assert output.splitlines()[0] == REORDERED_CONLLU.splitlines()[0]
    assert parse_conllu_string(output, "a")[0].extra_columns == {"NER": ["B-X", "O"]}


def test_parse_json_output_has_extra_columns(tmp_path):
    output = run_command(tmp_path, REORDERED_CONLLU, "parse", "--model", "fast", "--output", "json")
    assert json.loads(output)["sentences"][0]["extra_columns"] == {"NER": ["B-X", "O"]}
