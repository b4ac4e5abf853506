import csv

import pytest
from support.helpers import build_conllu, build_conllu_plus, build_sentence, parse_sentences

from treewright import Document, InputError
from treewright.render.json_output import OptionalFields
from treewright.render.rows import iter_csv_table

ROWS = (
    "# sent_id = s",
    "1 Owls owl NOUN _ Number=Plur 2 nsubj 2:nsubj Confidence=0.5",
    "2 hunt hunt VERB _ _ 0 root 0:root",
)


def read_table(items, *arguments, **options):
    text = "".join(iter_csv_table(items, OptionalFields(**options), *arguments))
    return list(csv.DictReader(text.splitlines(keepends=True)))


def test_iter_csv_table_has_header_and_row_per_word():
    assert "".join(iter_csv_table([build_sentence(*ROWS)], OptionalFields())).splitlines() == [
        "doc_id,sent_id,lang,id,form,lemma,upos,xpos,feats,head,deprel,deps,misc,start,end,confidence",
        ",s,,1,Owls,owl,NOUN,,Number=Plur,2,nsubj,2:nsubj,Confidence=0.5,,,0.5",
        ",s,,2,hunt,hunt,VERB,,,0,root,0:root,,,,",
    ]


def test_iter_csv_table_empty_input_has_header():
    (header,) = iter_csv_table([], OptionalFields(triples=True), ["stars"])
    assert header.endswith(",passive,sentence,stars\n")


def test_iter_csv_table_document_id_applies_until_next_newdoc():
    text = build_conllu("# newdoc id = a", "1 x", "", "1 y", "", "# newdoc", "1 z")
    assert [row["doc_id"] for row in read_table(parse_sentences(text))] == ["a", "a", ""]


def test_iter_csv_table_escapes_formulas_in_every_user_cell():
    document = Document("", [build_sentence("1 =A1")], "@id", fields={"=name": "+SUM(A1)"})
    (row,) = read_table([document], ["=name"])
    assert (row["doc_id"], row["form"], row["'=name"]) == ("'@id", "'=A1", "'+SUM(A1)")


def test_iter_csv_table_field_named_like_column_gets_prefix():
    document = Document("", [build_sentence("1 Go")], fields={"form": "poem", "tags": ["é", 1]})
    (row,) = read_table([document], ["form", "tags"])
    assert (row["form"], row["meta::form"], row["tags"]) == ("Go", "poem", '["é", 1]')


def test_iter_csv_table_has_conllu_plus_columns():
    sentences = parse_sentences(build_conllu_plus("ID FORM NER", "1 Kyiv LOC", "2 sleeps _"))
    assert [row["NER"] for row in read_table(sentences)] == ["LOC", ""]
    with pytest.raises(InputError, match="has the column NER"):
        read_table([build_sentence("1 Go"), *sentences])


def test_to_rows_triples_have_columns_of_triple_row():
    sentence = build_sentence(*ROWS)
    (triple,) = sentence.triples()
    expected = {"doc_id": None, "sent_id": "s", "lang": None, **triple.row(), "sentence": "Owls hunt"}
    assert sentence.to_rows(triples=True) == [expected]


def test_to_rows_phrases_add_subtree_text():
    assert [row["phrase"] for row in build_sentence(*ROWS).to_rows(phrases=True)] == ["Owls", "Owls hunt"]


def test_to_rows_keeps_types_and_does_not_escape():
    (row,) = Document("", [build_sentence("1 =A1 _ _ _ _ 0")], 7, fields={"stars": 5}).to_rows()
    assert (row["doc_id"], row["form"], row["head"], row["upos"], row["stars"]) == (7, "=A1", 0, None, 5)


def test_to_rows_distinguishes_sentences_without_ids():
    document = Document("", [build_sentence("1 Go"), build_sentence("1 Stop")])
    assert [row["sent_id"] for row in document.to_rows()] == ["text-1", "text-2"]
