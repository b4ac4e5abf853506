"""Label inventories."""

import numpy as np
import pytest
from support.helpers import build_conllu, parse_sentences
from support.toy_models import build_toy_treebank

from treewright.model_format.directory import find_model_directory, read_model
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing.lemmatizer import Lemmatizer
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.label_inventory import build_inventory


def test_build_inventory_records_labels_per_language():
    corpora = [
        Corpus("toy", lang, parse_sentences(build_toy_treebank(5, object_label=f"obj:{lang}")))
        for lang in ("aa", "bb")
    ]
    labels, tables = build_inventory(corpora, None)
    assert {"obj:aa", "obj:bb"} <= set(labels.deprels)
    assert set(tables.usage["aa"].deprels) - set(tables.usage["bb"].deprels) == {"obj:aa"}


def test_build_inventory_omits_labels_of_treebank_with_own_conventions():
    sentences = parse_sentences(build_toy_treebank(5, object_label="obj:own"))
    corpora = [
        Corpus("main", "aa", parse_sentences(build_toy_treebank(5))),
        Corpus("other", "aa", sentences, has_own_conventions=True),
    ]
    labels, _ = build_inventory(corpora, None)
    assert "obj:own" not in labels.deprels


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("Nestes dias não chove.", None, "Em"),
        ("Nestes días non chove.", None, "En"),
        ("Nestes días non chove.", "pt", "Em"),
    ],
)
def test_build_inventory_conflicting_contractions_are_expanded_by_language(text, lang, expected):
    galician_rows = ["1-2 Nestes", "1 En en ADP _ _ 3 case", "2 estes este DET _ _ 3 det"]
    galician_rows += [
        "3 días día NOUN _ _ 5 obl",
        "4 non non ADV _ _ 5 advmod",
        "5 chove chover VERB _ _ 0 root",
    ]
    corpora = [
        Corpus("galician", "gl", parse_sentences(build_conllu(*galician_rows))),
        Corpus("portuguese", "pt", parse_sentences(build_conllu("1 Chove chover VERB _ _ 0 root"))),
    ]
    model = read_model(find_model_directory("fast"))
    _, model.tables = build_inventory(corpora, model)

    def mark_all_tokens_as_multiword(inputs):
        row_count = len(inputs["context"])
        return [np.tile([0.0, 0.0, 1.0], (row_count, 1)), np.full(row_count, -9.0)]

    reader = LoadedModel(model, {"segmenter": mark_all_tokens_as_multiword}).create_reader(lang)
    (sentence,) = reader.segment_text(text)
    assert sentence.forms[:2] == [expected, "estes"]


@pytest.mark.parametrize(("occurrence_count", "expected_lemma"), [(1, None), (2, "pineapple")])
def test_build_inventory_learns_truncated_form_only_if_repeated(occurrence_count, expected_lemma):
    conllu = build_conllu("1 pi pineapple NOUN _ _ 0 root", "2 pies pie NOUN _ _ 1 conj")
    _, tables = build_inventory([Corpus("toy", "aa", parse_sentences(conllu * occurrence_count))], None)
    assert tables.lemmas.get_known_lemmas("aa")["NOUN"].get("pi") == expected_lemma


@pytest.mark.parametrize(("lang", "expected"), [("xx", "_"), ("en", "dog")])
def test_build_inventory_new_language_without_lemmas_gets_no_lemma_from_parent(lang, expected):
    corpus = Corpus("toy", lang, parse_sentences(build_conllu("1 dogs _ NOUN _ _ 0 root")))
    labels, tables = build_inventory([corpus], read_model(find_model_directory("fast")))
    lemmatizer = Lemmatizer(tables.lemmas, labels.upos, lambda _: [np.zeros((1, len(tables.lemmas.rules)))])
    upos_indices, scores = np.array([labels.upos.index("NOUN")]), np.zeros((1, 4))
    assert lemmatizer.predict_lemmas(["dogs"], lang, upos_indices, scores, scores) == [expected]
