"""Tests of expanding directories."""

import pytest

from treewright import InputError, TreewrightWarning
from treewright.formats.detection import InputFormat
from treewright.formats.directories import expand_directories


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    return directory


def list_ids(*paths, **options):
    return [path.document_id for path in expand_directories(paths, **options)]


def test_expand_directories_nested_files_are_sorted_by_component(tmp_path):
    expected_ids = [
        "2020/a.txt",
        "2020/b/c.html.gz",
        "2020-notes.MD",
        "2021/a.txt",
        "_index.md",
        "msg.17",
        "z",
    ]
    create_files(tmp_path, *reversed(expected_ids), ".git/config", ".DS_Store", "_settings.json", "_SUCCESS")
    assert list_ids(tmp_path) == expected_ids


def test_expand_directories_several_directories_have_distinct_ids(tmp_path):
    create_files(tmp_path, "2020/a.txt", "2021/a.txt")
    assert list_ids(tmp_path / "2021", tmp_path / "2020") == ["2021/a.txt", "2020/a.txt"]


def test_expand_directories_unknown_extension_is_skipped_with_a_warning(tmp_path):
    with pytest.warns(TreewrightWarning, match=r"skipped 1 of 2 files .*'logo.png'"):
        assert list_ids(create_files(tmp_path, "a.html", "logo.png")) == ["a.html"]


def test_expand_directories_explicit_format_selects_its_extensions(tmp_path):
    create_files(tmp_path, "a.conllu", "README.md", "LICENSE.txt")
    assert list_ids(tmp_path, input_format=InputFormat.conllu) == ["a.conllu"]
    with pytest.warns(TreewrightWarning, match="skipped 2 of 3"):
        assert list_ids(tmp_path, prefer_conllu=True) == ["a.conllu"]


def test_expand_directories_only_unknown_extensions_need_a_format(tmp_path):
    create_files(tmp_path, "a.en", "b.pt")
    assert list_ids(tmp_path, input_format=InputFormat.lines) == ["a.en", "b.pt"]
    with pytest.raises(InputError, match=r"no file has the extension .*--input"):
        list_ids(tmp_path)


def test_expand_directories_empty_directory_raises(tmp_path):
    with pytest.raises(InputError, match="contains no files"):
        list_ids(tmp_path)


def test_expand_directories_symbolic_links_are_followed_without_cycles(tmp_path):
    create_files(tmp_path, "corpus/a.txt", "other/b.txt")
    (tmp_path / "corpus/link").symlink_to(tmp_path / "other")
    (tmp_path / "other/cycle").symlink_to(tmp_path / "corpus")
    assert list_ids(tmp_path / "corpus") == ["a.txt", "link/b.txt"]


def test_expand_directories_line_break_in_name_is_a_space_in_the_id(tmp_path):
    assert list_ids(create_files(tmp_path, "a\nb.txt")) == ["a b.txt"]
