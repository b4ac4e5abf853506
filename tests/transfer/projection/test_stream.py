from dataclasses import astuple
from itertools import islice, repeat
from operator import is_

import pytest
from support.helpers import (
    assert_cli_error,
    assert_valid_conllu,
    assert_valid_tree,
    build_sentence,
    build_tree,
    format_sentences,
    parse_sentences,
    run_cli,
)
from support.parallel_sentences import BELARUSIAN_TEXTS, EXPECTED_HEADS, RUSSIAN_TEXTS, project_sentences

import treewright
from treewright import InputError, TreewrightWarning

METHODS = ["hints", "projection"]
# The second translator drops the first of `BELARUSIAN_TEXTS`.
LOSSY_TRANSLATORS = ["cat", "sed -E /Мой|брат|купіў/d"]  # The second fails on most words of sentence 1.


@pytest.fixture
def target_path(tmp_path):
    path = tmp_path / "be.txt"
    path.write_text("\n".join(BELARUSIAN_TEXTS))
    return path


@pytest.mark.parametrize("method", METHODS)
def test_project_raw_text_gets_trees_graphs_and_confidences(method):
    sentences = project_sentences(BELARUSIAN_TEXTS, RUSSIAN_TEXTS, method=method, confidence=True)
    assert [sentence.heads for sentence in sentences] == EXPECTED_HEADS
    assert sentences[1].deps[4] == "2:obl:у:loc"
    assert [sentence.comment("source_text") for sentence in sentences] == RUSSIAN_TEXTS
    assert all("Confidence=" in misc for misc in sentences[0].misc)


def test_project_unsupported_language_leaves_lemmas_and_xpos_blank():
    (sentence,) = project_sentences(
        ["Mi hermano compró una casa."], ["O meu irmão comprou uma casa."], lang="es"
    )
    assert sentence.upos == ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]
    assert sentence.heads == [2, 3, 0, 5, 3, 3]
    assert set(sentence.lemmas) == {"_"}
    assert set(sentence.xpos) == {"_"}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("source_arc", "expected_head"), [("2/obl", 2), ("3/nmod", 3)])
def test_project_parsed_source_determines_ambiguous_attachment(method, source_arc, expected_head):
    source = build_tree(
        f"I/PRON/2/nsubj saw/VERB/0/root men/NOUN/2/obj with/ADP/5/case hats/NOUN/{source_arc}"
    )
    original_source_fields = astuple(source)
    (sentence,) = project_sentences(["Eu vi homens com chapéus"], [source], lang="pt", method=method)
    assert sentence.heads == [2, 0, 2, 5, expected_head]
    assert astuple(source) == original_source_fields


@pytest.mark.parametrize(
    ("enhance", "expected_deps"),
    [(None, "2:amod|4:amod"), ("projection", "2:amod|4:amod"), ("rules", "2:amod"), ("none", "_")],
)
def test_project_enhance_option_controls_use_of_source_graph(enhance, expected_deps):
    source = build_tree("old/ADJ/2/amod men/NOUN/0/root and/CCONJ/4/cc women/NOUN/2/conj")
    source.deps = ["2:amod|4:amod", "0:root", "4:cc", "2:conj:and"]
    (sentence,) = project_sentences(["старые мужчины и женщины"], [source], lang="ru", enhance=enhance)
    assert sentence.deps[0] == expected_deps


def project_partial_sentence(method):
    rows = ["1 Мой свой X _ _ 5 dep:odd _ Pinned=Head", "2 брат", "3 купіў", "4 новы _ _ _ _ _ obl", "5 дом"]
    (sentence,) = project_sentences(
        [build_sentence("# note = mine", *rows)], RUSSIAN_TEXTS[:1], method=method
    )
    return sentence


@pytest.mark.parametrize("method", METHODS)
def test_project_given_cells_are_preserved(method):
    sentence = project_partial_sentence(method)
    assert_valid_tree(sentence)
    assert sentence.lemmas[0] == "свой"
    assert sentence.upos[0] == "X"
    assert sentence.deps[0] == "5:dep:odd"
    assert sentence.deprels[3] == "obl"


@pytest.mark.parametrize("method", METHODS)
def test_project_overwrite_preserves_only_pinned_cells(method):
    original = project_partial_sentence(method)
    target = parse_sentences(format_sentences([original]))
    (sentence,) = project_sentences(target, RUSSIAN_TEXTS[:1], method=method, overwrite=True)
    assert sentence.heads[0] == 5
    assert sentence.upos[0] == "DET"
    assert sentence.deprels[3] == "amod"
    assert sentence.comments == original.comments


def test_project_complete_tree_warns_and_adds_only_graph():
    expected = build_tree("у/ADP/2/case горадзе/NOUN/3/obl/Case=Loc жывём/VERB/0/root")
    with pytest.warns(TreewrightWarning, match="every HEAD was given"):
        (actual,) = project_sentences([expected.copy()], ["в городе живём"])
    expected.deps = ["2:case", "3:obl:у:loc", "0:root"]
    assert actual == expected


def test_project_untranslated_sentence_is_reported_and_parsed_directly(target_path):
    with pytest.warns(TreewrightWarning, match="returned no translation for sentence be-1$"):
        sentences = project_sentences(target_path, translate=LOSSY_TRANSLATORS)
    assert [sentence.heads for sentence in sentences] == EXPECTED_HEADS
    assert [sentence.comment("projection") for sentence in sentences] == ["none", None]


def test_project_failed_sentence_is_translated_in_fragments(target_path):
    with pytest.warns(TreewrightWarning, match="translated in fragments"):
        sentences = project_sentences(target_path, translate="sed -e /брат/d -e s/новы/новый/")
    assert sentences[0].comment("source_text") == "Мой брат купіў новый дом."
    assert sentences[0].comment("projection") is None


def test_project_vote_uses_every_translator_as_source(target_path):
    with pytest.warns(TreewrightWarning):
        sentences = project_sentences(target_path, translate=LOSSY_TRANSLATORS, vote=True)
    assert [sentence.comment("projection") for sentence in sentences] == [None, None]
    assert [bool(sentence.comment("source_text_2")) for sentence in sentences] == [False, True]


def test_project_without_any_translation_raises_input_error(target_path):
    with pytest.warns(TreewrightWarning), pytest.raises(InputError, match=r"no sentence of .* translation"):
        project_sentences(target_path, translate="true")


@pytest.mark.filterwarnings("ignore::treewright.TreewrightWarning")
def test_project_out_of_vocabulary_target_raises_input_error():
    with pytest.raises(InputError, match="--encoder"):
        project_sentences(["ძაღლი ყეფს"], ["The dog barks"])


def test_project_infinite_input_streams_batch_invariant_results():
    sentences = treewright.project(
        repeat(BELARUSIAN_TEXTS[0]), sources=[repeat(RUSSIAN_TEXTS[0])], lang="be", threads=1
    )
    assert list(islice(sentences, 2)) == project_sentences(BELARUSIAN_TEXTS[:1], RUSSIAN_TEXTS[:1]) * 2


def test_project_and_align_worker_processes_give_results_of_one_thread():
    targets = [build_tree("Мы жывём у вялікім горадзе .") for _ in range(900)]
    sources = ["Мы живём в большом городе ."] * len(targets)
    expected = project_sentences([targets[0].copy()], sources[:1], model="fast", threads=1)
    expected_links = list(treewright.align(sources[:1], targets[:1], model="fast", threads=1))
    assert list(treewright.align(sources, targets, model="fast", threads=2)) == expected_links * len(targets)
    actual = project_sentences(targets, sources, model="fast", threads=2)
    assert all(map(is_, actual, targets))
    assert targets == expected * len(targets)
    assert targets[-1].confidences == expected[0].confidences


def test_project_and_align_unsupported_source_language_warn():
    german = ["Der alte Mann ging mit dem Hund zum Fluss , und sie sahen dort ein Boot auf dem Wasser ."]
    english = ["The old man went to the river with the dog , and they saw a boat on the water ."]
    with pytest.warns(TreewrightWarning, match="the source does not look like"):
        project_sentences(english, german, lang="en")
    with pytest.warns(TreewrightWarning, match="the source does not look like"):
        list(treewright.align(german, english))


def run_project_command(directory, output_name):
    for name, lines in (
        ("be.txt", BELARUSIAN_TEXTS),
        ("ru.txt", RUSSIAN_TEXTS),
        ("copy.txt", BELARUSIAN_TEXTS),
    ):
        (directory / name).write_text("\r\n".join(lines), encoding="utf-8-sig")
    arguments = ("be.txt", "--source", "ru.txt", "copy.txt", "--lang", "be", "-o", output_name)
    return run_cli("project", *arguments, cwd=directory)


def test_project_command_several_sources_writes_valid_conllu(tmp_path):
    output_path = tmp_path / "output.conllu"
    assert run_project_command(tmp_path, output_path.name).stderr == ""
    assert_valid_conllu(output_path)
    assert [sentence.heads for sentence in treewright.read(output_path)] == EXPECTED_HEADS


def test_project_command_source_as_output_is_rejected(tmp_path):
    assert_cli_error(run_project_command(tmp_path, "ru.txt"), "would be overwritten")
