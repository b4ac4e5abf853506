"""Tests of SVG diagrams."""

from xml.etree import ElementTree

from support.helpers import build_sentence, parse_sentences, run_cli
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE

from treewright import Document, Sentence
from treewright.render.svg import format_svg


def extract_texts(svg, css_class):
    """Return the text of each element of `svg` that has `css_class`."""
    return [
        " ".join(" ".join(element.itertext()).split())
        for element in ElementTree.fromstring(svg).iter()
        if css_class in element.get("class", "").split()
    ]


def test_format_svg_enhanced_graph_draws_tree_additions_and_spans():
    svg = format_svg(parse_sentences(GAPPING_CONLLU)[0])
    expected_labels = ["nsubj", "aux", "advmod", "root", "obj", "punct", "conj", "orphan", "punct"]
    assert extract_texts(svg, "arc") == expected_labels
    assert extract_texts(svg, "enhanced") == ["(order) 7.1 VERB", "obl:own", "punct", "nsubj", "obj", "conj"]
    assert extract_texts(svg, "token") == ["didn't"]
    assert extract_texts(svg, "chunk")[:3] == ["NP", "VP", "NP"]


def test_format_svg_partial_and_invalid_annotation_is_drawn():
    sentence = build_sentence(
        "1 a _ _ _ _ 2 dep nonsense Pinned=Head", "2 b _ _ _ _ 1 obj", "3 c", "4 d _ _ _ _ 4"
    )
    sentence.confidences = [1, 0.3, 1, 1]
    svg = format_svg(sentence)
    assert extract_texts(svg, "pinned") == ["dep"]
    assert extract_texts(svg, "doubtful") == ["obj"]
    assert len(extract_texts(svg, "word")) == 4


def test_format_svg_markup_and_control_characters_are_escaped():
    svg = format_svg(Sentence.from_forms(["<script>", "&amp;", "a\x00\uffff"]))
    assert extract_texts(svg, "form") == ["<script>", "&amp;", "a\\u0000\\uFFFF"]


def test_svg_output_several_sentences_writes_one_document():
    result = run_cli("parse", "--output", "svg", stdin=GAPPING_CONLLU + IMPLAUSIBLE_TREE)
    assert extract_texts(result.stdout, "arc").count("root") == 2


def test_notebook_html_sentence_contains_svg():
    (sentence,) = parse_sentences(IMPLAUSIBLE_TREE)
    assert format_svg(sentence) in sentence._repr_html_()


def test_notebook_html_long_document_is_truncated():
    html = Document("", parse_sentences(IMPLAUSIBLE_TREE) * 25)._repr_html_()
    assert html.count("<svg") == 20
    assert "5 more" in html
