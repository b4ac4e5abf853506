import pytest
from support.helpers import build_conllu, parse_sentences, run_cli

import treewright

GOLD = build_conllu(
    "# sent_id = s1",
    "1 Sit sit VERB _ _ 0 root _ Bare|Bare",
    "2 on on ADP _ _ 4 case",
    "3 the the DET _ _ 4 det",
    "4 mat mat NOUN _ _ 1 obl",
)


def test_enhance_without_lang_changes_only_deps_and_warns():
    result = run_cli("enhance", stdin=GOLD)
    (sentence,) = parse_sentences(result.stdout)
    assert sentence.deps == ["0:root", "4:case", "4:det", "1:obl:on"]
    sentence.clear_graph()
    assert [sentence] == parse_sentences(GOLD)
    assert result.stderr.count("neutral profile") == 1


def build_tree(*comments, preposition="zorp"):
    """Return a sentence whose marker the English profile rejects and the neutral profile accepts."""
    return build_conllu(
        *comments,
        "1 Sit sit VERB _ _ 0 root",
        f"2 {preposition} {preposition} ADP _ _ 3 case",
        "3 it it PRON _ _ 1 obl",
    )


ENGLISH_TEXT = "# text = The children were playing in the garden when their mother came home from work."
RUSSIAN_TEXT = "# text = Дети весело играли в большом саду, когда их мама вернулась домой с работы поздно."


@pytest.mark.parametrize(
    ("file_name", "comments"),
    [
        ("en_toy-ud-dev.conllu", []),
        ("toy.conllu", ["# lang = en-GB"]),
        ("toy.conllu", ["# meta::language = en"]),
        ("ru_toy-ud-dev.conllu", ["# lang = en"]),
        ("toy.conllu", [ENGLISH_TEXT]),
    ],
)
def test_enhance_without_lang_uses_the_language_of_the_file(tmp_path, file_name, comments):
    path = tmp_path / file_name
    path.write_text(build_tree(*comments))
    assert parse_sentences(run_cli("enhance", path, "--lang", "und").stdout)[0].deps[2] == "1:obl:zorp"
    result = run_cli("enhance", path)
    assert parse_sentences(result.stdout)[0].deps[2] == "1:obl"
    assert result.stderr == ""
    assert next(treewright.enhance(treewright.read(path))).deps[2] == "1:obl"


def test_enhance_short_sentences_get_the_language_of_their_context(tmp_path):
    paths = [tmp_path / "first.conllu", tmp_path / "second.conllu"]
    paths[0].write_text(
        build_tree() + build_tree(ENGLISH_TEXT) * 20 + build_tree(RUSSIAN_TEXT) + build_tree()
    )
    paths[1].write_text(build_tree())
    sentences = treewright.enhance(sentence for path in paths for sentence in treewright.read(path))
    assert [sentence.lang for sentence in sentences] == ["en"] * 21 + ["ru", "ru", None]


def test_enhance_language_without_profile_warns():
    result = run_cli("enhance", stdin=build_tree("# lang = de"))
    assert "de has no bundled profile, so the neutral profile was used" in result.stderr


def test_enhance_overwrite_without_markers_replaces_deps():
    enhanced = run_cli("enhance", stdin=GOLD).stdout
    result = run_cli("enhance", "--lang", "en", "--without", "markers,control", "--overwrite", stdin=enhanced)
    assert parse_sentences(result.stdout)[0].deps[3] == "1:obl"
    assert result.stderr == ""
