"""Reading and writing CoNLL-U."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import (
    CANONICAL_CONLLU,
    CONLLU_VARIANTS,
    EDGE_CASE_CONLLU,
    build_conllu,
    format_sentences,
    parse_sentences,
)

import treewright


@pytest.mark.parametrize("name", ["file.conllu", "file.conllu.gz"])
def test_read_write_round_trip_preserves_bytes(tmp_path, name):
    compress, decompress = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    path = tmp_path / name
    path.write_bytes(compress(EDGE_CASE_CONLLU.encode() * 2))
    treewright.write(treewright.read(path), path)
    assert decompress(path.read_bytes()) == EDGE_CASE_CONLLU.encode() * 2


CELL_STRATEGY = st.text(st.characters(exclude_characters="\t\r\n", exclude_categories=["Cs"]), min_size=1)


@given(
    st.lists(
        st.lists(CELL_STRATEGY.filter(lambda cell: cell == cell.strip(" ")), min_size=8, max_size=8),
        min_size=1,
    )
)
def test_format_conllu_arbitrary_cells_round_trip(rows):
    lines = ["\t".join([str(word_id), *row[:5], "0", *row[5:]]) for word_id, row in enumerate(rows, 1)]
    text = "\n".join(lines) + "\n\n"
    assert format_sentences(parse_sentences(text)) == text


@pytest.mark.parametrize("variant", CONLLU_VARIANTS)
def test_read_formatting_variant_equals_canonical_file(tmp_path, variant):
    path = tmp_path / "variant.conllu"
    path.write_bytes(variant.encode())
    assert format_sentences(treewright.read(path)) == CANONICAL_CONLLU


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("# a\n1 Dogs dog NOUN _ _ 0 root _ _\n", r":2: columns are separated by spaces"),
        ("1\tDogs\tdog\n", r":1: expected 10 tab-separated columns, found 3"),
        (
            build_conllu("# sent_id = s", "1 a", "2 b _ _ _ _ 9"),
            r":3: HEAD is 9, but sentence s has 2 words.*'b'",
        ),
        (build_conllu("1 a _ _ _ _ x"), r":1: HEAD is x"),
        (build_conllu("1 a", "3 b"), r":2: ID is '3', but the expected ID is 2"),
        (build_conllu("1 a", "1 b"), r":2: .*blank line between sentences"),
        (build_conllu("1 a", "# text = b", "1 b"), r":2: a comment follows a word"),
        (build_conllu("1-3 ab", "1 a", "2 b"), r":1: the range 1-3 extends past the last word, 2"),
        (build_conllu("1 a", "1-2 ab", "2 b"), r":2: the range 1-2 must immediately precede"),
        (build_conllu("1 a", "", "# alone"), r":3: the sentence has no words"),
    ],
)
def test_parse_conllu_malformed_input_reports_line_and_cause(text, expected_message):
    with pytest.raises(treewright.InputError, match=expected_message):
        parse_sentences(text)


def test_write_failure_keeps_existing_file(tmp_path):
    input_path, output_path = tmp_path / "in.conllu", tmp_path / "out.conllu"
    input_path.write_text(CANONICAL_CONLLU + "1\tbroken\n")
    output_path.write_text("old")
    with pytest.raises(treewright.InputError):
        treewright.write(treewright.read(input_path), output_path)
    assert output_path.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [input_path, output_path]


def test_write_existing_file_keeps_permissions_and_symlinks(tmp_path):
    output_path, link_path = tmp_path / "private.conllu", tmp_path / "link.conllu"
    output_path.touch(0o600)
    link_path.symlink_to(output_path)
    treewright.write(parse_sentences(CANONICAL_CONLLU), link_path)
    assert output_path.read_text() == CANONICAL_CONLLU
    assert output_path.stat().st_mode & 0o777 == 0o600
    assert link_path.is_symlink()


def test_write_file_descriptor_appends(tmp_path):
    with (tmp_path / "all.conllu").open("a") as stream:
        print("# earlier", file=stream, flush=True)
        treewright.write(parse_sentences(CANONICAL_CONLLU), f"/dev/fd/{stream.fileno()}")
    assert (tmp_path / "all.conllu").read_text() == "# earlier\n" + CANONICAL_CONLLU


@pytest.mark.parametrize("form", ["a\tb", "", "a\nb"])
def test_write_invalid_cell_raises_and_creates_no_file(tmp_path, form):
    with pytest.raises(treewright.InputError, match=r"FORM of row 2 is .*a cell cannot be empty"):
        treewright.write(treewright.Sentence.from_forms(["Dogs", form]), tmp_path / "out.conllu")
    assert not list(tmp_path.iterdir())
