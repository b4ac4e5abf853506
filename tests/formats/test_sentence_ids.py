"""Generating sentence ids and keeping them unique."""

from contextlib import closing

import pytest
from support.helpers import build_conllu, format_sentences, parse_sentences

import treewright
from treewright import InputError, Record, TreewrightWarning
from treewright.formats import sentence_ids
from treewright.formats.sentence_ids import IdRegistry, assign_fallback_ids


def build_conllu_with_ids(*ids):
    """Return one sentence per id. None produces a sentence without an id."""
    return "".join(
        build_conllu(f"# sent_id = {sentence_id}", "1 Go") if sentence_id else build_conllu("1 Go")
        for sentence_id in ids
    )


@pytest.mark.parametrize(
    ("given_ids", "expected_ids"),
    [
        ([None, None], ["a-1", "a-2"]),
        (["a-1", None, "a-2"], ["a-1", "a-1.2", "a-2"]),
        ([None, None, "a-1", "a-2"], ["a-1(2)", "a-2(2)", "a-1", "a-2"]),
        ([None, "a-1(2)", "a-1"], ["a-1(2)(2)", "a-1(2)", "a-1"]),
        (["a-1", None, "a-1.2"], ["a-1", "a-1.2(2)", "a-1.2"]),
    ],
)
def test_parse_files_generated_ids_avoid_given_ids(nlp, tmp_path, given_ids, expected_ids):
    path = tmp_path / "a.conllu"
    path.write_text(build_conllu_with_ids(*given_ids))
    assert [sentence.id for sentence in nlp.parse_files(path)] == expected_ids


def test_write_generated_id_avoids_later_given_ids(nlp, tmp_path):
    path = tmp_path / "a.conllu"
    treewright.write([nlp("Stop."), *parse_sentences(build_conllu_with_ids("a-1", "a-2"))], path)
    assert [sentence.id for sentence in treewright.read(path)] == ["a-1(2)", "a-1", "a-2"]


def test_write_duplicate_record_ids_get_suffixes(nlp, tmp_path):
    path = tmp_path / "a.conllu"
    documents = list(nlp.pipe([Record("r", "Go."), Record("r", "Stop."), Record("r", "Wait.")]))
    with pytest.warns(TreewrightWarning, match="the id r-1 is repeated") as recorded_warnings:
        treewright.write(documents, path)
    assert [sentence.id for sentence in treewright.read(path)] == ["r-1", "r-1(2)", "r-1(3)"]
    assert len(recorded_warnings) == 1
    assert documents[1].sentences[0].id == "r-1"


def test_write_duplicate_given_ids_are_kept_with_warning(tmp_path):
    path = tmp_path / "a.conllu"
    with pytest.warns(TreewrightWarning, match="the id 1 is repeated.*given ids are kept"):
        treewright.write(parse_sentences(build_conllu_with_ids("1", "1")), path)
    assert format_sentences(treewright.read(path)) == build_conllu_with_ids("1", "1")


def test_id_registry_detects_duplicates_after_cache_flush(monkeypatch):
    monkeypatch.setattr(sentence_ids, "_MAX_IDS_IN_MEMORY", 2)
    with closing(IdRegistry()) as registry:
        assert list(map(registry.reserve_id, "abcabda")) == ["a", "b", "c", "a(2)", "b(2)", "d", "a(3)"]


def test_assign_fallback_ids_infinite_input_has_bounded_lookahead():
    infinite_sentences = iter(lambda: treewright.Sentence.from_forms(["a"] * 100), None)
    assert next(assign_fallback_ids(infinite_sentences, "a")).source_info.fallback_id == "a-1"


def test_assign_fallback_ids_input_error_flushes_pending_sentences():
    def iter_sentences_then_raise():
        yield from parse_sentences(build_conllu_with_ids(None, None))
        raise InputError("invalid input")

    sentences = assign_fallback_ids(iter_sentences_then_raise(), "a")
    assert next(sentences).source_info.fallback_id == "a-1"
    assert next(sentences).source_info.fallback_id == "a-2"
    with pytest.raises(InputError):
        next(sentences)
