"""Reading the CoNLL-U and CSV dialects that other tools produce."""

import pytest
from support.helpers import build_conllu, build_sentence, format_sentences

from treewright import Hint, InputError, Record, TreewrightWarning, read_records
from treewright.formats.detection import detect_format


@pytest.mark.parametrize("label", ["ROOT", "Root"])
def test_parse_conllu_root_in_any_case_is_normalized(label):
    sentence = build_sentence(f"1 Go _ _ _ _ 0 {label} 0:{label}", "2 on _ _ _ _ 1 PRT")
    assert sentence.deprels == ["root", "PRT"]
    assert sentence.deps == ["0:root", "_"]
    assert Hint(1, 0, label).deprel == "root"


def test_parse_conllu_conll_x_drops_projective_columns():
    sentence = build_sentence("1 Owls owl N NNS _ 2 SBJ 2 SBJ", "2 hunt hunt V VBP _ 0 ROOT 0 ROOT")
    assert sentence.deps == ["_", "_"]
    assert sentence.misc == ["_", "_"]


def test_parse_conllu_numeric_deps_keep_misc_attributes():
    assert build_sentence("1 Go _ _ _ _ 0 root 0 Pinned=Head").misc == ["Pinned=Head"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", build_conllu("# sent_id = 1", "1 Go"), "conllu"),
        ("a.tsv", "# global.columns = FORM\nGo\n", "conllu"),
        ("a.tsv", "id\ttext\n1\tGo\n", "csv"),
    ],
)
def test_detect_format_tsv_depends_on_content(name, content, expected):
    assert detect_format(name, iter([content]))[0] == expected


def test_parse_empty_sentence_id_is_replaced(nlp, tmp_path):
    (path := tmp_path / "a.conllu").write_text(build_conllu("# sent_id =", "# text = Go", "1 Go"))
    assert format_sentences(nlp.parse_files(path)).startswith("# sent_id = a-1\n# text = Go\n")


@pytest.mark.parametrize(
    "header",
    [
        "Order,,Review,\nid,day,stars,text\n",
        "Order,Order,Review,Review\nid,day,stars,text\n",
        "Export\n\n,Facts,,\nid,day,stars,text\n",
        "id,Facts,,text\n,day,stars,\n",
        'id,"Day of\nthe order",stars,text\n',
        '"id",day,"Stars,\r\nof five","text\n"\n',
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_read_records_header_of_several_lines_is_skipped(tmp_path, header, delimiter):
    content = f"{header}7,Monday,4,It works.\n".replace(",", delimiter)
    (path := tmp_path / "a.csv").write_bytes(content.encode())
    assert list(read_records(path)) == [Record("7", "It works.")]


def test_read_records_line_number_counts_header_lines(tmp_path):
    (path := tmp_path / "a.csv").write_text('"Your\nreply",id\nYes,1,extra\n')
    with pytest.raises(InputError, match=r"a\.csv:3: record 1"):
        list(read_records(path, text_field="Your reply"))


def test_read_records_data_row_is_not_detected_as_header(tmp_path):
    (path := tmp_path / "a.csv").write_text(",type,body\n0,text,Hello\n1,text,Bye\n")
    with pytest.raises(InputError, match="no field 'text'; available fields: 'type', 'body'"):
        list(read_records(path))


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text,body\n1,,Hi\n2, ,Bye\n"), ("a.jsonl", '{"text": null}\n')]
)
def test_read_records_empty_text_column_warns(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.warns(TreewrightWarning, match="the field 'text' is empty in every record"):
        list(read_records(tmp_path / name))
