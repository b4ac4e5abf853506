"""Splitting text into pre-tokens."""

from itertools import chain

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from treewright.runtime.features import pretokenizer
from treewright.runtime.features.pretokenizer import pretokenize


def test_pack_fragment_plain_word_equals_general_result(monkeypatch):
    pattern = pretokenizer._PLAIN_WORD_PATTERN
    letters = list(filter(pattern.fullmatch, map(chr, range(0x3000))))
    words = [*letters, *(f"a{letter}я" for letter in letters), "www", "http", "mailto", "a" * 200]
    fragments = [word + punctuation for word in words for punctuation in ("", *",.:;?!")]
    assert all(map(pattern.fullmatch, fragments))
    packed_fragments = [pretokenizer._pack_fragment(True, fragment) for fragment in fragments]
    monkeypatch.setattr(pretokenizer, "_PLAIN_WORD_PATTERN", regex.compile("(?!)"))
    assert packed_fragments == [pretokenizer._pack_fragment(True, fragment) for fragment in fragments]


@pytest.mark.parametrize(
    "url_or_email",
    [
        "loja.com.br",
        "a.b+c@x-y.org",
        "https://x.org/a?b=1&c=%20#d",
        "www.example.de/über",
        "https://en.wikipedia.org/wiki/Tree_(graph_theory)",
        "пример.рф",
    ],
)
@pytest.mark.parametrize(("before", "after"), [("", "."), ("(", ")"), ("«", "»"), ("<", ">"), ('"', '"')])
def test_pretokenize_separates_url_from_surrounding_punctuation(url_or_email, before, after):
    assert pretokenize(before + url_or_email + after).texts == [*before, url_or_email, after]


@given(st.text("aя1 .'\u0301\u200d\ufe0f\u20e3👩🚀🏽🇧🇬한न्ि\n"))
def test_pretokenize_covers_text_and_preserves_grapheme_clusters(text):
    assert "".join(pretokenize(text).texts) == "".join(text.split())
    for fragment in text.split():
        clusters = [regex.findall(r"\X", pretoken) for pretoken in pretokenize(fragment).texts]
        assert list(chain(*clusters)) == regex.findall(r"\X", fragment)


@pytest.mark.parametrize(
    "path",
    [
        "/etc/hosts",
        "/srv/мой/notes.txt",
        "~/.ssh/",
        "../a-b/c.pdf",
        r"C:\Temp\a.docx",
        r"\\nas\docs",
        "lib/io.rs",
    ],
)
@pytest.mark.parametrize(("before", "after"), [("", ""), ("", "."), ("(", "),"), ("«", "»")])
def test_pretokenize_keeps_file_path_only_on_request(path, before, after):
    assert pretokenize(before + path + after, keep_paths=True).texts == [*before, path, *after]
    assert path not in pretokenize(before + path + after).texts


@pytest.mark.parametrize(
    "text", ["and/or", "/s", "км/ч", "/смех/", "1/2/2020", "</em>", "x.org/a/b.html", ":/"]
)
def test_pretokenize_keep_paths_does_not_affect_other_slashes(text):
    assert pretokenize(text, keep_paths=True).texts == pretokenize(text).texts
