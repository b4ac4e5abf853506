"""Empty, invalid, long and pre-annotated inputs, with each bundled model and each interface."""

import json
import subprocess
import sys
import unicodedata

import pytest
from support.helpers import CONLLU_VARIANTS, EDGE_CASE_CONLLU, assert_valid_tree, format_sentences
from support.interface_clients import HttpClient
from support.parse_results import PROSE, get_word_fields

from treewright import InputError, Sentence
from treewright.document.limits import MAX_SENTENCE_WORDS


@pytest.mark.filterwarnings("ignore:.*record [34]")
def test_parse_invalid_record_does_not_affect_other_records(client):
    texts = ["Go.", None, 7, "\ud83d", "Stop."]
    documents = client.parse_records(texts, on_error="record")
    assert [get_word_fields(document, "form") for document in documents] == [
        [["Go", "."]],
        [],
        [],
        [],
        [["Stop", "."]],
    ]
    assert [number for number, document in enumerate(documents, 1) if "error" in document] == [3, 4]
    assert "4" in documents[3]["error"]
    assert "surrogate" in documents[3]["error"]
    with pytest.raises(InputError, match=r"3.* is of type int"):
        client.parse_records(texts)


def test_parse_empty_input_writes_no_output(client):
    assert [client.parse_text(text, "conllu") for text in ("", "  ", " \r\n\n")] == ["", "", ""]
    documents = client.parse_records(["A.\n\nB.", "", None, "  \n", "C."])
    assert [[sentence["text"] for sentence in document["sentences"]] for document in documents] == [
        ["A.", "B."],
        [],
        [],
        [],
        ["C."],
    ]


def test_parse_multi_window_sentence_yields_accurate_tree(client):
    long_line = " , ".join(["the old farmer sold a horse", "a girl painted the red door"] * 86) + " ."
    sentences = client.parse_to_sentences(
        "\n".join(["Stop !"] * 25 + [long_line] + ["Stop !"] * 25), input="tokens"
    )
    parsed = sentences.pop(25)
    assert len(parsed) > 1200
    assert_valid_tree(parsed)
    determiners = [word for word in parsed.words if word.form in ("the", "a")]
    correctly_attached = [
        word for word in determiners if word.deprel == "det" and 0 < word.head - word.id <= 2
    ]
    assert len(correctly_attached) > 0.97 * len(determiners)
    assert [sentence.heads for sentence in sentences] == [[0, 1]] * 50


def test_parse_sentence_above_word_limit_raises(client):
    with pytest.raises(InputError, match=r":2: .* has 4001 words, and the limit is 4000"):
        client.parse_text("Fine\n" + "word " * (MAX_SENTENCE_WORDS + 1), "conllu", input="tokens")


@pytest.mark.parametrize("text", ["Which Red Sox Fan Club Won?", "... !!"])
def test_parse_fragment_yields_single_root(client, text):
    (parsed,) = client.parse_to_sentences(text, input="lines")
    assert_valid_tree(parsed)


@pytest.mark.filterwarnings("ignore:.*every HEAD was given")
def test_parse_done_conllu_is_unchanged(client):
    conllu = "# status = done\n" + EDGE_CASE_CONLLU
    assert client.parse_text(conllu, "conllu", input="conllu") == conllu


def test_parse_conllu_variant_matches_canonical_file(client):
    canonical, *variant_outputs = (
        client.parse_text(text, "conllu", input="conllu") for text in CONLLU_VARIANTS
    )
    assert variant_outputs == [canonical] * len(variant_outputs)
    with pytest.raises(InputError, match=":2: columns are separated by spaces"):
        client.parse_text(CONLLU_VARIANTS[0].replace("\t", " "), "conllu", input="conllu")


def test_parse_nfd_conllu_matches_nfc(client):
    text = format_sentences([Sentence.from_forms(["Ele", "vai", "até", "o", "café", "ótimo"])])
    composed, decomposed = (
        client.parse_text(unicodedata.normalize(form, text), "conllu", input="conllu")
        for form in ("NFC", "NFD")
    )
    assert unicodedata.normalize("NFC", decomposed) == composed


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            "Der alte Mann ging mit dem Hund zum Fluss, und sie sahen ein Boot auf dem See.",
            "not in a language of the model",
        ),
        ("ძაღლი ყეფს.", "marked as foreign"),
        ("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ.", "cannot tokenize"),
        (PROSE, None),
    ],
)
def test_server_reports_unsupported_language_warning(model, http_client, text, expected_message):
    client = HttpClient(model, http_client)
    json_responses = [
        client.post_json("/parse", text=text),
        client.post_json("/parse/batch", texts=[None, text] * 90),
    ]
    other_responses = [
        client.post_json("/parse", text=text, output="conllu"),
        http_client.post("/process", data={"model": model, "data": text, "tokenizer": "", "parser": ""}),
        http_client.post(
            "/process", data={"model": model, "data": text, "input": "horizontal", "parser": ""}
        ),
    ]
    warning_messages = [response.json().get("warning") for response in json_responses]
    warning_messages += [
        json.loads(response.headers.get("Treewright-Warning", "null"))
        for response in json_responses + other_responses
    ]
    if expected_message:
        assert all(expected_message in warning for warning in warning_messages)
        is_marked = "marked as foreign" in warning_messages[0]
        assert all(("# lang = " in response.text) == is_marked for response in other_responses)
    else:
        assert warning_messages == [None] * 7


def test_server_accepts_five_megabytes_of_escaped_cyrillic(http_client):
    text = ("я" * 1000 + " ") * 2500
    # Parsing would take minutes, so the request fails the first validation after the size limit.
    with pytest.raises(InputError, match="phrases and triples need json or csv"):
        HttpClient("fast", http_client).post_json("/parse", text=text, output="conllu", triples=True)


def test_parse_long_line_streams_offline_until_stdout_closes(model, tmp_path):
    (path := tmp_path / "long.txt").write_text("They chased the cats away. " * 200_000)
    offline_script = (
        "import sys; from treewright.cli import main\n"
        "def reject_connections(event, arguments): assert event != 'socket.connect'\n"
        "sys.addaudithook(reject_connections); main()"
    )
    arguments = [sys.executable, "-c", offline_script, "parse", path, "--model", model, "--threads", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"# newdoc id = long\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1  # The exit status for a closed stdout.
