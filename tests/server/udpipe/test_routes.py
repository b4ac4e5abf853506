"""The UDPipe-compatible routes, with their form parser and formats."""

import json
import re
import subprocess

import pytest
from support.helpers import assert_valid_tree, parse_sentences, reconstruct_text
from support.sample_data import IMPLAUSIBLE_TREE, add_status_comment
from udapi.core.document import Document
from udapi.tool.udpipeonline import UDPipeOnline

ALL_STAGES = {"tokenizer": "", "tagger": "1", "parser": "yes"}
IRREGULARLY_SPACED_TEXT = "Go. Stop.\n🙂  ok\n"


def post_process_request(server, **parameters):
    response = server.post("/process", data=parameters)
    assert response.status_code == 200, response.text
    return response.json()["result"]


def post_multipart_data(server, data):
    parts = [b'data"\r\n\r\n' + data, b'tokenizer"\r\n\r\n', b'output"\r\n\r\nplaintext']
    body = b"".join(b'--=b=\r\nContent-Disposition: form-data; name="%s\r\n' % part for part in parts)
    headers = {"Content-Type": 'multipart/form-data; boundary="=b="'}
    return server.post("/process", content=body + b"--=b=--\r\n", headers=headers)


def test_process_udapi_client_matches_pipeline(server, nlp, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = UDPipeOnline("eng", server=server.address)
    assert "base-en" in client.list_models()
    # As with UDPipe, an empty line separates the paragraphs.
    segments = client.segment_text("They chased cats.\n\nWe run away.")
    assert segments == ["They chased cats.", "", "We run away."]
    root = Document().create_bundle().create_tree()
    root.text = "They chased cats."
    client.tokenize_tag_parse_tree(root)
    english_nlp = nlp.with_options(lang="en")
    assert [node.deprel for node in root.descendants] == english_nlp(root.text).sentences[0].deprels
    root.descendants[0].form = "Foxes"
    client.tag_parse_tree(root)
    assert root.descendants[0].lemma == english_nlp("Foxes chased cats.").sentences[0].lemmas[0]


def test_process_curl_file_upload_is_parsed(server, tmp_path):
    (tmp_path / "text.txt").write_bytes("\ufeffКотката спи.\r\n".encode())
    fields = ["-Fdata=@text.txt", "-Ftokenizer=", "-Ftagger=", "-Fparser=", "-Finput=conllu"]
    command = ["curl", "-sS", "--noproxy", "*", *fields, f"{server.address}/process"]
    (sentence,) = parse_sentences(json.loads(subprocess.check_output(command, cwd=tmp_path))["result"])
    assert_valid_tree(sentence)
    assert reconstruct_text([sentence]) == "Котката спи.\r\n"
    assert "_" not in sentence.upos


def test_form_parser_quoted_boundary_is_accepted(server):
    assert post_multipart_data(server, "Да.\r\n".encode()).json()["result"] == "Да.\r\n"


def test_form_parser_invalid_utf8_is_rejected(server):
    assert "not valid UTF-8" in post_multipart_data(server, "Да.".encode("cp1251")).text


@pytest.mark.parametrize("alias", ["base-bg", "bg", "bul", "bulgarian"])
def test_process_language_alias_selects_model(server, alias):
    body = server.get("/process", params={"data": "Да.", "model": alias, **ALL_STAGES}).json()
    assert body["model"] == "base-bg"
    assert body["acknowledgements"]
    assert_valid_tree(*parse_sentences(body["result"]))


def test_process_tokenizer_only_returns_unannotated_tokens(server):
    result = post_process_request(server, data=IRREGULARLY_SPACED_TEXT, tokenizer="presegmented;ranges")
    first, second = parse_sentences(result)
    assert reconstruct_text([first, second]) == IRREGULARLY_SPACED_TEXT
    assert second.id == "2"
    assert set(first.upos) == {"_"}
    assert set(first.heads) == {None}


def test_process_normalized_spaces_omits_spacing_attributes(server):
    result = post_process_request(server, data=IRREGULARLY_SPACED_TEXT, tokenizer="normalized_spaces")
    assert "Spaces" not in result


def test_process_plaintext_output_reconstructs_input(server):
    result = post_process_request(
        server, data=IRREGULARLY_SPACED_TEXT, input="generic_tokenizer", output="plaintext"
    )
    assert result == IRREGULARLY_SPACED_TEXT


def test_process_tagger_only_preserves_arcs(server, reparsed_implausible_tree):
    (given,) = parse_sentences(IMPLAUSIBLE_TREE)
    (tagged,) = parse_sentences(post_process_request(server, data=IMPLAUSIBLE_TREE, tagger="", parser="none"))
    assert tagged.xpos == reparsed_implausible_tree.xpos
    assert tagged.heads == given.heads
    assert tagged.deps == given.deps


def test_process_parser_only_preserves_tags(server):
    (given,) = parse_sentences(IMPLAUSIBLE_TREE)
    (parsed,) = parse_sentences(post_process_request(server, data=IMPLAUSIBLE_TREE, parser=""))
    assert parsed.xpos == given.xpos
    assert parsed.feats == given.feats
    assert parsed.deprels != given.deprels


def test_process_without_stages_returns_input(server):
    assert post_process_request(server, data=IMPLAUSIBLE_TREE) == IMPLAUSIBLE_TREE


def test_process_done_sentence_is_unchanged(server):
    done_conllu = add_status_comment(IMPLAUSIBLE_TREE, "done")
    assert post_process_request(server, data=done_conllu, tagger="", parser="") == done_conllu


def test_process_horizontal_and_vertical_formats_round_trip(server):
    horizontal, vertical = "New\xa0York sleeps\nYes\n", "New York\nsleeps\n\nYes\n\n"
    crlf_vertical = vertical.replace("\n", "\r\n")
    assert post_process_request(server, data=horizontal, input="horizontal", output="vertical") == vertical
    assert (
        post_process_request(server, data=crlf_vertical, input="vertical", output="horizontal") == horizontal
    )


@pytest.mark.parametrize(
    ("output", "expected"),
    [  # UDPipe 1.4 produces these results.
        ("horizontal", "New\xa0York sleeps\nYes\nGo on\n"),
        ("horizontal=paragraphs", "New\xa0York sleeps\nYes\n\nGo on\n"),
        ("vertical", "New York\nsleeps\n\nYes\n\nGo\non\n\n"),
        ("vertical=paragraphs", "New York\nsleeps\n\nYes\n\n\nGo\non\n\n"),
        ("plaintext=normalized_spaces", "New York sleeps\nYes\n\nGo on\n"),
    ],
)
def test_process_output_option_matches_udpipe(server, output, expected):
    data = "New\xa0York sleeps\nYes\n\nGo on\n"
    assert post_process_request(server, data=data, input="horizontal", output=output) == expected


def test_process_conllu_version_option_matches_udpipe(server):
    data = "1\tA b\ta b\t_\t_\t_\t0\troot\t0:root\t_\n1.1\tx\t_\t_\t_\t_\t_\t_\t1:dep\t_\n\n"
    expected_v1 = "1\tA_b\ta_b\t_\t_\t_\t0\troot\t0:root\t_\n\n"
    assert post_process_request(server, data=data, input="conllu=v2", output="conllu=v2") == data
    assert post_process_request(server, data=data, output="conllu=v1") == expected_v1


def test_process_ranges_count_nfc_characters(server):
    result = post_process_request(server, data="cafe\u0301 open", tokenizer="ranges")
    assert re.findall(r"TokenRange=(\d+:\d+)", result) == ["0:4", "5:9"]


def test_process_unicode_spaces_are_not_escaped(server):
    data = "\u2003Dogs\xa0 bark\u2009\n"
    result = post_process_request(server, data=data, tokenizer="presegmented")
    assert "SpacesAfter=\xa0\\s" in result
    assert "\\u" not in result
    assert reconstruct_text(parse_sentences(result)) == data
    assert post_process_request(server, data=data, tokenizer="", output="plaintext") == data


def test_form_parser_long_percent_encoded_value_is_unchanged(server):
    data = ("# note = " + "я+%& " * 5000 + "я\n1\tGo" + "\t_" * 8 + "\n\n") * 4
    assert post_process_request(server, data=data) == data


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ("tokenizer=", "data is missing"),
        ("data=Go&tokenizer=&model=./base", "unknown model"),
        ("data=Go&tokenizer=joint_with_parsing", "tokenizer option"),
        ("data=Go&tokenizer=&output=epe", "output is 'epe'"),
        ("data=Go", "tab-separated"),
        ("data=caf%E9&tokenizer=", "UTF-8"),
    ],
)
def test_process_invalid_request_returns_plain_text_error(server, body, expected_message):
    headers = {"Content-Type": "application/x-www-form-urlencoded; charset=UTF-8"}
    response = server.post("/process", content=body, headers=headers)
    assert response.status_code == 400
    assert response.headers["content-type"] == "text/plain; charset=utf-8"
    assert expected_message in response.text
