import re
from xml.etree import ElementTree

import pytest
from support.helpers import EDGE_CASE_CONLLU, build_sentence, build_tree, parse_sentences

from treewright import Sentence
from treewright.render.diagram import Figure
from treewright.render.svg import iter_svg_document
from treewright.render.tikz import TIKZ_HEADER, escape_latex, format_tikz, iter_tikz_document

TREE = "The/DET/2/det owl/NOUN/3/nsubj hunts/VERB/0/root"


def get_form_cells(tikz):
    row = tikz.split("\\begin{deptext}\n")[1].splitlines()[0]
    return re.split(r" \\&\[.*?\] ", row.strip().removesuffix(r" \\"))


def test_format_tikz_has_each_word_and_arc():
    tikz = format_tikz(build_tree(TREE))
    assert get_form_cells(tikz) == ["The", "owl", "hunts"]
    assert re.findall(r"\\dep(?:edge|root).*", tikz) == [
        r"\depedge[edge height=3ex]{2}{1}{det}",
        r"\depedge[edge height=3ex]{3}{2}{nsubj}",
        r"\deproot[edge height=6ex]{3}{root}",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R&D", r"R\symbol{38}D"),
        ("50%_$#{}", r"50\%\_\$\#\{\}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]", "{[}1{]}"),
        ("^^~", r"\textasciicircum{}\textasciicircum{}\textasciitilde{}"),
        ("|<>", r"\textbar{}\textless{}\textgreater{}"),
        ("a--b-c", r"a-{\kern0pt}-b-c"),
        ("їжак", "їжак"),
    ],
)
def test_escape_latex_prints_text_literally(text, expected):
    assert escape_latex(text) == expected


def test_format_tikz_escapes_form_tag_label_and_id():
    tikz = format_tikz(build_sentence("# sent_id = a\x0c\\bad", "1 a%b _ X_Y _ _ 0 r}t"))
    assert tikz.splitlines()[0] == r"% sent_id = a\u000C\bad"
    assert get_form_cells(tikz) == [r"a\%b"]
    assert r"X\_Y" in tikz
    assert r"{1}{r\}t}" in tikz


def test_format_tikz_empty_node_shifts_columns_and_has_arc_below():
    sentence = build_sentence(
        "1 a _ _ _ _ 0 root 0:root", "1.1 b _ _ _ _ _ _ 1:conj", "2 c _ _ _ _ 1 conj 1.1:obj"
    )
    tikz = format_tikz(sentence)
    assert get_form_cells(tikz) == ["a", "(b)", "c"]
    assert re.findall(r"\\depedge\[(edge below)?.*\](.*)", tikz) == [
        ("", "{1}{3}{conj}"),
        ("edge below", "{2}{3}{obj}"),
        ("edge below", "{1}{2}{conj}"),
    ]


def test_format_tikz_unparsed_sentence_has_only_words():
    tikz = format_tikz(Sentence.from_forms(["Go"]))
    assert tikz.split() == [
        r"\begin{dependency}",
        r"\begin{deptext}",
        "Go",
        "\\\\",
        r"\end{deptext}",
        r"\end{dependency}",
    ]


def test_iter_tikz_document_has_one_header_and_one_environment_per_sentence():
    text = "".join(iter_tikz_document(map(Figure, parse_sentences(EDGE_CASE_CONLLU * 2))))
    assert text.count(TIKZ_HEADER) == 1
    assert text.count(r"\begin{dependency}") == 2


def test_highlighted_ids_mark_only_those_words():
    figure = Figure(build_tree(TREE), {"2"})
    assert get_form_cells(format_tikz(*figure)) == ["The", r"\textbf{owl}", "hunts"]
    svg = ElementTree.fromstring("".join(iter_svg_document([figure])))
    assert [node.get("data-id") for node in svg.iter() if node.get("class") == "match word"] == ["2"]
