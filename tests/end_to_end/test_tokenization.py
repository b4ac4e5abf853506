"""Tokenization, spans and sentence boundaries, with each bundled model and each interface."""

import textwrap
import unicodedata
from xml.etree import ElementTree

import pytest
from support.helpers import assert_valid_conllu, parse_sentences, reconstruct_text
from support.interface_clients import load_cached_pipeline
from support.parse_results import MARKUP, PROSE, get_annotation, get_word_fields

import treewright


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("Veja loja.com.br hoje.", "Veja loja.com.br hoje ."),
        ("Mail a.b@x.org or see https://x.org/a?b=1.", "Mail a.b@x.org or see https://x.org/a?b=1 ."),
        ("Mail john.o'brien@x.org today.", "Mail john.o'brien@x.org today ."),
        ("Nice🎉work", "Nice 🎉 work"),
        ("Hi 👩\u200d🚀", "Hi 👩\u200d🚀"),
        ("Let 𝒙 grow", "Let 𝒙 grow"),
        ("end\x97 here", "end\x97 here"),
        ("We co\u00adoperate", "We co\u00adoperate"),
        ("\u200b", "\u200b"),
        ("Це вода\u0301.", "Це вода\u0301 ."),
        ("м'яч м’яч мʼяч сям’я", "м'яч м’яч мʼяч сям’я"),
        ("Vou comprá-la.", "Vou comprá la ."),
        ("Ele nos viu nos jardins.", "Ele nos viu em os jardins ."),
        ("Dogs chase cats.", "Dogs chase cats ."),
        ("the anesthesiologist's view", "the anesthesiologist 's view"),
        ("Doctors treat heart failure.", "Doctors treat heart failure ."),
        ("I don't know.", "I do n't know ."),
    ],
)
def test_tokenization_edge_case_yields_expected_words(client, text, expected_words):
    assert [sentence.forms for sentence in client.parse_to_sentences(text)] == [expected_words.split()]


def test_tokenization_separates_emoji_run_from_words(client):
    first, *emoji, last = (
        form for sentence in client.parse_to_sentences("Nice🎉🎉work") for form in sentence.forms
    )
    assert first == "Nice"
    assert "".join(emoji) == "🎉🎉"
    assert last == "work"


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("🙂 ok", [[0, 1], [2, 4]]),
        ("the cafe\u0301's view", [[0, 3], [4, 9], [9, 11], [12, 16]]),
        ("the anesthesiologist's view", [[0, 3], [4, 20], [20, 22], [23, 27]]),
        ("Gosto do mar.", [[0, 5], [6, 8], [6, 8], [9, 12], [12, 13]]),
        ("Vou comprá-la.", [[0, 3], [4, 10], [11, 13], [13, 14]]),
    ],
)
def test_spans_count_code_points_of_original_text(client, text, spans):
    (document,) = client.parse_records([text])
    assert [span for sentence in get_word_fields(document, "span") for span in sentence] == spans


def test_conllu_output_with_unusual_whitespace_restores_text(client, tmp_path):
    text = f" We ran 5\u00a0km\tto  the\u2028cafe\u0301\x0cto rest.\r\n\r\n{MARKUP}\n\n\u200b\n"
    (path := tmp_path / "out.conllu").write_bytes((output := client.parse_text(text, "conllu")).encode())
    assert reconstruct_text(parse_sentences(output)) == unicodedata.normalize("NFC", text)
    assert_valid_conllu(path)


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        (PROSE, textwrap.fill(PROSE, 30)),
        (PROSE, textwrap.fill(PROSE, 70).replace("\n", "\r\n")),
        (PROSE, PROSE.replace(" ", "\u00a0 \t")),
        (PROSE, PROSE.replace("committee", "com\u00admittee\u200b")),
        ("It's late, isn't it?", "It’s late, isn’t it?"),
        ("It's late, isn't it?", "It´s late, isn`t it?"),
        ("Ele disse-me que vai comprá-la.", "Ele disse\u2011me que vai comprá\u2010la."),
        ("Він кинув м'яч.", "Він кинув мʼяч."),
        ("Це вода.", "Це вода\u0301."),
        ("O café está ótimo.", unicodedata.normalize("NFD", "O café está ótimo.")),
    ],
    ids=[
        "wrapped",
        "crlf",
        "spaces",
        "invisible",
        "apostrophe",
        "accents",
        "hyphens",
        "modifier",
        "stress",
        "nfd",
    ],
)
def test_parse_typographic_variant_yields_same_annotation(client, text, variant):
    expected, actual = map(get_annotation, client.parse_records([text, variant]))
    assert actual == expected


def test_segmentation_splits_prose_and_at_blank_lines(client):
    assert list(map(len, client.parse_to_sentences(PROSE))) == [18, 14, 4]
    parsed = client.parse_to_sentences("the end of\r\n \r\nthe line")
    assert [(sentence.text, sentence.starts_paragraph) for sentence in parsed] == [
        ("the end of", True),
        ("the line", True),
    ]


@pytest.mark.parametrize("text", ["The dog barked at the mailman", "The dog barked at John"])
def test_parse_casing_variant_yields_same_heads(client, text):
    original, upper, lower = (
        get_word_fields(document, "head")
        for document in client.parse_records([text, text.upper(), text.lower()])
    )
    assert upper == lower == original


def test_json_and_svg_output_preserve_markup_as_text(client):
    (document,) = client.parse_records([MARKUP])
    forms = [form for sentence in get_word_fields(document, "form") for form in sentence]
    assert "".join(forms) == "".join(MARKUP.split())
    assert "_" in forms
    assert "<script>" in forms
    svg = ElementTree.fromstring(client.parse_text(MARKUP, "svg"))
    assert [node.text for node in svg.iter() if node.get("class") == "form"] == forms


def test_parse_multi_segment_line_preserves_all_words(client):
    text = f"They saw {'x' * 190} there. " * 220
    parsed = client.parse_to_sentences(text)
    assert reconstruct_text(parsed) == text
    assert all(sentence.heads.count(0) == 1 and None not in sentence.heads for sentence in parsed)


def test_parse_line_input_with_ranges_applies_both(model, cli_client, http_client):
    text = "Go. Stop.\n🙂  ok\n"
    udpipe_request = {"model": model, "data": text, "tokenizer": "presegmented;ranges"}
    for first, second in (
        load_cached_pipeline(model).with_options(ranges=True)(text, input="lines"),
        parse_sentences(cli_client.run_parse_command(text, "--input", "lines", "--ranges")),
        parse_sentences(http_client.post("/process", data=udpipe_request).json()["result"]),
    ):
        assert first.text == "Go. Stop."
        assert second.misc == ["SpacesAfter=\\s\\s|TokenRange=10:11", "SpacesAfter=\\n|TokenRange=13:15"]


def test_split_lines_ends_sentence_at_every_line_break():
    text = "\nI bought the\r\nred one. It broke.\n\nwe went to\u2028the shop\n"
    document = treewright.load(split_lines=True)(text)
    assert [sentence.text for sentence in document] == [
        "I bought the",
        "red one.",
        "It broke.",
        "we went to",
        "the shop",
    ]
    assert [text[slice(*sentence.spans[0])] for sentence in document] == ["I", "red", "It", "we", "the"]
