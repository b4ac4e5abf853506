"""Labelling raw text with a teacher model."""

import torch

from treewright.training import distillation
from treewright.training.distillation import label_with_teacher
from treewright.training.recipe import RawText


def test_label_with_teacher_samples_requested_word_count_across_file(tmp_path):
    (tmp_path / "raw.txt").write_text("".join(f"We saw {index} dogs\n" for index in range(1000)))
    raw_text = RawText(lang="en", files=[str(tmp_path / "raw.txt")], words=400)
    (corpus,) = label_with_teacher("fast", raw_text, tmp_path / "parses", torch.device("cpu"), "utf-8")
    line_indices = [int(sentence.forms[2]) for sentence in corpus.sentences]
    assert 300 < corpus.word_count < 500
    assert line_indices == sorted(line_indices)
    assert line_indices[0] < 100
    assert line_indices[-1] > 900
    assert not corpus.is_gold


def test_label_with_teacher_in_two_processes_equals_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(distillation, "SHARD_CHARACTER_COUNT", 800)
    (tmp_path / "raw.txt").write_text("".join(f"We saw {index} dogs\n" for index in range(100)))
    raw_text = RawText(lang="en", files=[str(tmp_path / "raw.txt")])
    (expected,), (actual,) = (
        label_with_teacher(
            "fast", raw_text, tmp_path / str(count), torch.device("cpu"), "utf-8", process_count=count
        )
        for count in (1, 2)
    )
    assert [sentence.forms[2] for sentence in actual.sentences] == list(map(str, range(100)))
    assert list(actual.sentences) == list(expected.sentences)
    assert [path.suffix for path in (tmp_path / "2").iterdir()] == [".conllu"]
