"""Searching a file gives the same result, or the same error, as reading it and searching its sentences."""

import gzip
import os
from random import Random

import pytest
from support.helpers import CONLLU_VARIANTS, EDGE_CASE_CONLLU, build_conllu, build_tree

from treewright import InputError, count_matches, read, search
from treewright.formats.conllu import format_conllu
from treewright.query import block_search, blocks

PATTERN = "pattern { X [] }"
COUNT_KEYS = ["X.form", "X.lemma", "X.deprel", "X.A", "X.Case", "meta.sent_id"]
VALID_SENTENCE = build_conllu(
    "# sent_id = a", "1-2 del", "1 де _ ADP _ Case=Dat 2 case", "2 el el DET _ _ 0 root _ A=1", "2.1 x"
)


@pytest.fixture(autouse=True)
def reduce_block_size(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)


def summarize_search(get_corpus, **options):
    try:
        matches = list(search(PATTERN, get_corpus(), **options))
        counts = count_matches(PATTERN, get_corpus(), COUNT_KEYS, **options)
    except InputError as error:
        return str(error)
    return counts, [
        (match.sentence.location, format_conllu(match.sentence), match["X"].id) for match in matches
    ]


def assert_equal_to_reader(path, threads=1, **options):
    expected = summarize_search(lambda: read(path, **options))
    assert summarize_search(lambda: path, threads=threads, **options) == expected
    return expected


@pytest.mark.parametrize("prefix", ["", VALID_SENTENCE * 7])
@pytest.mark.parametrize(
    "text",
    [
        *CONLLU_VARIANTS,
        EDGE_CASE_CONLLU,
        "",
        build_conllu("1 a _ _ _ _ 0 ROOT"),
        build_conllu("1 a _ _ _ _ 0 root 0 A"),
    ],
)
def test_search_file_variant_equals_reader(tmp_path, prefix, text):
    path = tmp_path / "a.conllu"
    path.write_bytes((prefix + text).encode())
    assert not isinstance(assert_equal_to_reader(path), str)


@pytest.mark.parametrize("prefix_count", [1, 20])
@pytest.mark.parametrize("threads", [1, 2])
def test_search_later_declaration_applies_to_the_remaining_file(tmp_path, prefix_count, threads):
    path = tmp_path / "a.conllu"
    declaration = "# global.columns = ID FORM UPOS LEMMA XPOS FEATS HEAD DEPREL DEPS MISC\n"
    reordered_sentence = build_conllu("1 cats NOUN cat _ _ 0 root")
    path.write_bytes((VALID_SENTENCE * prefix_count + declaration + reordered_sentence * 60).encode())
    assert not isinstance(assert_equal_to_reader(path, threads=threads), str)
    assert len(list(search("pattern { X [lemma=cat, upos=NOUN] }", path, threads=threads))) == 60


def test_search_mutated_file_equals_reader(tmp_path):
    random, path, error_count = Random(0), tmp_path / "a.conllu", 0
    for _ in range(500):
        characters = list(VALID_SENTENCE * 2)
        for _ in range(random.randint(1, 2)):
            index = random.randrange(len(characters))
            characters[index : index + random.randint(0, 1)] = random.choice(
                ["", *"\t\n\r #_-.0123\x01\ufeff"]
            )
        path.write_bytes((VALID_SENTENCE + "".join(characters)).encode())
        error_count += isinstance(assert_equal_to_reader(path), str)
    assert 100 < error_count < 400


@pytest.mark.parametrize("terminator", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("suffix", ["", "1\tbroken\n"])
def test_search_in_workers_equals_reader(tmp_path, terminator, suffix):
    path = tmp_path / "a.conllu.gz"
    path.write_bytes(gzip.compress((VALID_SENTENCE * 40 + suffix).replace("\n", terminator).encode()))
    assert isinstance(assert_equal_to_reader(path, threads=2), str) == bool(suffix)


def test_map_blocks_several_byte_blocks_use_worker_processes():
    input_blocks = [blocks.ByteBlock(VALID_SENTENCE.encode(), "a", 1)] * 4
    process_ids = set(block_search._map_blocks(lambda _: os.getpid(), input_blocks, 2))
    assert len(process_ids) == (3 if block_search.can_fork() else 1)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_search_other_encoding_equals_reader(tmp_path, encoding):
    path = tmp_path / "a.conllu"
    path.write_text(VALID_SENTENCE * 20, encoding=encoding)
    assert not isinstance(assert_equal_to_reader(path, encoding=encoding), str)


def test_search_late_invalid_utf8_is_reported(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(VALID_SENTENCE.encode() * 1000 + VALID_SENTENCE.encode("cp1251"))
    assert "not valid utf-8" in assert_equal_to_reader(path)


def test_search_builds_only_matching_sentences(tmp_path, monkeypatch):
    path, built_sentences = tmp_path / "a.conllu", []
    path.write_text(VALID_SENTENCE * 20 + build_conllu("1 rare"), encoding="utf-8")
    parse_conllu = block_search.parse_conllu
    monkeypatch.setattr(
        block_search, "parse_conllu", lambda *arguments: built_sentences.append(1) or parse_conllu(*arguments)
    )
    assert len(list(search("pattern { X [form=rare] }", path, threads=1))) == 1
    assert len(built_sentences) == 1


def test_search_infinite_input_is_consumed_lazily():
    sentence = build_tree("a/X/0/root")
    match = next(search(PATTERN, iter(lambda: sentence, None)))
    assert match.sentence is sentence


def test_search_tab_in_cell_raises():
    sentence = build_tree("a/X/0/root")
    sentence.forms[0] = "a\tb"
    with pytest.raises(InputError, match="cannot be empty or contain a tab"):
        count_matches(PATTERN, sentence)
