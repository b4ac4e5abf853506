"""The workbench and the server keep the columns of CoNLL-U Plus."""

import pytest
from support.helpers import build_conllu, build_conllu_plus

from treewright.formats.conllu import parse_conllu_string
from treewright.formats.conllu_writer import format_standalone_conllu
from treewright.server.workbench.sentence_boundaries import join_sentences, split_sentence
from treewright.server.workbench.serializers import serialize_entry
from treewright.server.workbench.treebank_file import TreebankFile
from treewright.server.workbench.word_boundaries import join_words, split_word

NAMES = "ID FORM PARSEME:MWE"
ROWS = ("1 Saiu 1:VID", "2-3 do token", "2 de 1", "3 o *", "4 ar 1")
TREEBANK = build_conllu_plus(NAMES, *ROWS, "", "1 Sim *")


@pytest.mark.parametrize(
    ("edit", "expected_cells"),
    [
        (lambda sentence: split_word(sentence, 1, "Sa iu", is_multiword=False), "1:VID _ token 1 * 1"),
        (lambda sentence: split_word(sentence, 3, "o s", is_multiword=False), "1:VID token 1 * * 1"),
        (lambda sentence: join_words(sentence, 2), "1:VID 1 1"),
        (lambda sentence: split_sentence(sentence, 2)[1], "token 1 * 1"),
        (lambda sentence: join_sentences(sentence, sentence), "1:VID token 1 * 1 2:VID token 2 * 2"),
    ],
)
def test_structure_edit_keeps_extra_cells(edit, expected_cells):
    lines = format_standalone_conllu(edit(parse_conllu_string(TREEBANK, "a")[0])).splitlines()
    assert " ".join(line.split("\t")[-1] for line in lines if "\t" in line) == expected_cells


def test_splice_sentences_adds_filled_column_to_whole_file(tmp_path):
    (path := tmp_path / "a.conllup").write_text(build_conllu_plus("ID FORM NER", "1 a O", "", "1 b B-X"))
    treebank_file = TreebankFile(path)
    revision, (first, _) = treebank_file.read_sentences()
    first.word(1).upos = "X"
    revision = treebank_file.splice_sentences(revision, 0, 1, serialize_entry(first)["conllu"])
    treebank_file.splice_sentences(revision, 2, 0, build_conllu("1 c"))
    expected_rows = ("1 a X O", "", "1 b _ B-X", "", "1 c _ _")
    assert path.read_text() == build_conllu_plus("ID FORM UPOS NER", *expected_rows)


def test_splice_sentences_extra_column_converts_plain_file(tmp_path):
    (path := tmp_path / "a.conllu").write_text(build_conllu("1 a"))
    treebank_file = TreebankFile(path)
    treebank_file.splice_sentences(treebank_file.read_sentences()[0], 1, 0, TREEBANK)
    _, sentences = treebank_file.read_sentences()
    assert [sentence.extra_columns["PARSEME:MWE"][0] for sentence in sentences] == ["_", "1:VID", "*"]


def test_parse_and_process_routes_keep_extra_columns(server):
    responses = [
        server.post("/parse", json={"text": TREEBANK, "input": "conllu", "output": "conllu"}).text,
        server.post("/process", data={"data": TREEBANK, "tagger": "", "parser": ""}).json()["result"],
    ]
    for text in responses:
        _, sentence = parse_conllu_string(text, "response")
        assert text.count("global.columns") == 1
        assert sentence.extra_columns == {"PARSEME:MWE": ["*"]}
        assert sentence.heads == [0]
