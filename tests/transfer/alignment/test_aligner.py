from dataclasses import astuple

import pytest
from support.helpers import assert_cli_error, format_sentences, run_cli
from support.parallel_sentences import build_untagged_sentence, get_index_pairs

import treewright


def test_align_bundled_model_links_translations():
    long_text = " ".join(["the cat saw the cat ,"] * 60)
    sources = ["My brother bought a new house .", "The red car stopped .", "", "Yes", long_text]
    russian_sentence = build_untagged_sentence("Мой брат купил новый дом .")
    targets = [russian_sentence, "O carro vermelho parou .", "Так", "Да", long_text]
    russian_pairs, portuguese_pairs, empty_pairs, one_word_pairs, long_pairs = map(
        get_index_pairs, treewright.align(sources, targets)
    )
    assert set(russian_pairs) - {(3, 3), (3, 4)} == {(0, 0), (1, 1), (2, 2), (4, 3), (5, 4), (6, 5)}
    assert portuguese_pairs == [(0, 0), (1, 2), (2, 1), (3, 3), (4, 4)]
    assert empty_pairs == []
    assert one_word_pairs == [(0, 0)]
    assert long_pairs == [(index, index) for index in range(360)]


def test_align_sentence_input_is_not_modified():
    target = build_untagged_sentence("Мой брат купил новый дом .")
    expected_fields = astuple(target)
    list(treewright.align(["My brother bought a new house ."], [target]))
    assert astuple(target) == expected_fields


def test_align_out_of_vocabulary_script_raises_input_error():
    with pytest.raises(treewright.InputError, match=r"cannot tokenize the target.*--encoder"):
        list(treewright.align(["The dog barks"], ["ძაღლი ყეფს"]))


def test_align_command_pretokenized_input_is_not_retokenized(tmp_path):
    target_path = tmp_path / "pt.conllu"
    target_path.write_text(format_sentences([build_untagged_sentence("Ana dorme.")] * 2))
    result = run_cli("align", "-", target_path, "--confidence", stdin="\ufeffAna sleeps.\r\n\r\n\r\n")
    first_line, second_line = result.stdout.splitlines()
    links = [link.split(":") for link in first_line.split()]
    assert [index_pair for index_pair, _ in links] == ["0-0", "1-1"]
    assert all(0 < float(confidence) <= 1 for _, confidence in links)
    assert second_line == ""
    assert result.stderr == ""


def test_align_command_different_line_counts_fail_without_output(tmp_path):
    (tmp_path / "a").write_text("one\ntwo\nthree\n")
    (tmp_path / "b").write_text("um\ndois\n")
    assert_cli_error(run_cli("align", "a", "b", cwd=tmp_path), "3 in a and 2 in b")
