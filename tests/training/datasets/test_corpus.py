"""Reading treebanks as training data."""

import pytest
from support.helpers import build_conllu
from support.toy_models import build_toy_treebank

from treewright import InputError, TreewrightWarning
from treewright.progress import install_stderr_handler
from treewright.training.datasets.corpus import UNKNOWN_CELL, read_treebanks
from treewright.training.recipe import Treebank


def read_corpus(directory, text, file_name="a.conllu", **settings):
    (directory / file_name).write_text(text, encoding="utf-8")
    paths = [str(directory / file_name)]
    (corpus,), _ = read_treebanks([Treebank(train=paths, dev=paths, **settings)], "utf-8", None)
    return corpus


def test_read_treebanks_blank_cell_is_unknown_unless_word_is_tagged_and_column_is_used(tmp_path):
    corpus = read_corpus(tmp_path, build_conllu("1 dogs _ NOUN _ Number=Plur", "", "1 often _ ADV", "2 bark"))
    assert [sentence.feats for sentence in corpus.sentences] == [["Number=Plur"], ["_", UNKNOWN_CELL]]
    assert [sentence.xpos for sentence in corpus.sentences] == [[UNKNOWN_CELL], [UNKNOWN_CELL, UNKNOWN_CELL]]


def test_read_treebanks_rename_replaces_and_removes_labels(tmp_path):
    replacements = {"deprel": {"obj": "obl:arg"}, "feats": {"Tense=Past": ""}}
    (sentence,) = read_corpus(tmp_path, build_toy_treebank(1), rename=replacements).sentences
    assert sentence.deprels[4] == "obl:arg"
    assert sentence.feats[2] == "_"


def test_read_treebanks_ignore_clears_columns(tmp_path):
    (sentence,) = read_corpus(tmp_path, build_toy_treebank(1), ignore=["xpos", "lemma"]).sentences
    assert set(sentence.xpos) == {UNKNOWN_CELL}
    assert set(sentence.lemmas) == {"_"}


@pytest.mark.parametrize(
    ("file_name", "expected"), [("mk_x-ud-train.conllu", "mk"), ("my_data-train.conllu", "und")]
)
def test_read_treebanks_takes_language_only_from_ud_file_name(tmp_path, file_name, expected):
    assert read_corpus(tmp_path, build_toy_treebank(1), file_name).lang == expected


def test_read_treebanks_with_status_comments_keeps_only_reviewed_cells(tmp_path, capsys):
    install_stderr_handler()
    rows = ("1 Dogs dog NOUN _ Number=Plur 2 nsubj", "2 bark bark VERB _ _ 0 root")
    pinned_rows = (rows[0] + " _ Pinned=Head,Upos", rows[1])
    text = build_conllu("# status = done", *rows, "", "# status = draft", *pinned_rows, "", *rows)
    done, draft = read_corpus(tmp_path, text).sentences
    assert done.heads == [2, 0]
    assert done.feats == ["Number=Plur", "_"]
    assert draft.heads == [2, None]
    assert draft.deprels == ["_", "_"]
    assert draft.upos == ["NOUN", "_"]
    assert draft.feats == [UNKNOWN_CELL, UNKNOWN_CELL]
    assert "1 done sentences, and 2 pinned cells of the 2 others" in capsys.readouterr().err


def test_read_treebanks_cyclic_tree_warns_and_keeps_tags(tmp_path):
    with pytest.warns(TreewrightWarning, match="1→2 and 2→1"):
        (sentence,) = read_corpus(tmp_path, build_conllu("1 a _ X _ _ 2 dep", "2 b _ X _ _ 1 dep")).sentences
    assert sentence.heads == [None, None]
    assert sentence.upos == ["X", "X"]


def test_read_treebanks_without_dev_files_holds_out_sentences(tmp_path):
    (tmp_path / "a.conllu").write_text(build_toy_treebank(30))
    (train_corpus,), (dev_corpus,) = read_treebanks(
        [Treebank(train=[str(tmp_path / "a.conllu")])], "utf-8", None
    )
    assert len(train_corpus.sentences) == 27
    assert len(dev_corpus.sentences) == 3
    assert len({sentence.id for sentence in [*train_corpus.sentences, *dev_corpus.sentences]}) == 30


@pytest.mark.parametrize("setting", ["model_labelled", "own_conventions"])
def test_read_treebanks_holds_out_no_sentences_of_non_reference_treebank(tmp_path, setting):
    for name in ("a", "b"):
        (tmp_path / f"{name}.conllu").write_text(build_toy_treebank(30))
    treebanks = [
        Treebank(train=[str(tmp_path / "a.conllu")]),
        Treebank(train=[str(tmp_path / "b.conllu")], **{setting: True}),
    ]
    train_corpora, dev_corpora = read_treebanks(treebanks, "utf-8", None)
    assert [corpus.is_reference for corpus in train_corpora] == [True, False]
    assert [corpus.name for corpus in dev_corpora] == ["a (held out)"]


def test_read_treebanks_language_with_only_own_conventions_raises(tmp_path):
    with pytest.raises(InputError, match="no other treebank has the language und"):
        read_corpus(tmp_path, build_toy_treebank(1), own_conventions=True)


WITHHELD_SENTENCE = build_conllu("1 _ _ NOUN _ _ 2 nsubj", "2 _ _ VERB _ _ 0 root", "3 . _ PUNCT _ _ 2 punct")


def test_read_treebanks_ignores_sentences_with_withheld_text(tmp_path):
    with pytest.warns(TreewrightWarning, match='2 of 5 sentences have "_" instead of their text'):
        corpus = read_corpus(tmp_path, build_toy_treebank(3) + 2 * WITHHELD_SENTENCE)
    assert [sentence.forms[0] for sentence in corpus.sentences] == ["The"] * 3


def test_read_treebanks_file_with_withheld_text_raises(tmp_path):
    with pytest.raises(InputError, match=r"a\.conllu: 3 of 3 sentences .*; restore the text"):
        read_corpus(tmp_path, 3 * WITHHELD_SENTENCE)
