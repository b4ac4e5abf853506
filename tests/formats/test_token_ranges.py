"""`TokenRange=` in the output of `parse --ranges`."""

from support.helpers import assert_valid_conllu, build_conllu, parse_sentences, run_cli

from treewright.document.attributes import parse_attributes


def test_token_ranges_raw_text_index_the_input(tmp_path):
    text = "  🙂 Gosto do cafe\u0301.\r\n\r\nEle mora na cidade"
    output_path = tmp_path / "out.conllu"
    run_cli("parse", "--ranges", "--lang", "pt", "-o", output_path, stdin=text)
    assert_valid_conllu(output_path)
    sentences = parse_sentences(output_path.read_text(encoding="utf-8"))
    ranges = [
        parse_attributes(token.misc)["TokenRange"].split(":")
        for sentence in sentences
        for token in sentence.tokens
    ]
    assert [text[int(start) : int(end)] for start, end in ranges] == text.replace(".", " .").split()
    assert [word.misc for word in sentences[-1].words[2:4]] == ["_", "_"]  # em + a


def test_token_ranges_conllu_input_are_unchanged():
    result = run_cli("parse", "--ranges", stdin=build_conllu("1 Go _ _ _ _ _ _ _ TokenRange=7:9", "2 on"))
    assert parse_sentences(result.stdout)[0].misc == ["TokenRange=7:9", "_"]
