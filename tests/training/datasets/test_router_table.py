"""The table that routes text between a fine-tuned network and its parent."""

import pytest
from support.helpers import build_conllu, parse_sentences

from treewright.model_format.directory import find_model_directory, read_model
from treewright.runtime.features import language_router
from treewright.runtime.features.language_router import LanguageRouter
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.label_inventory import build_inventory
from treewright.training.datasets.router_table import build_router_table

TRAINING_TEXT = "onte unha muller non quixo ir coa súa nai á cidade porque chovía moito"


@pytest.fixture(scope="module")
def corpora():
    rows = [f"{word_id} {form} {form} NOUN" for word_id, form in enumerate(TRAINING_TEXT.split(), 1)]
    return [Corpus("toy", "xx", parse_sentences(build_conllu(*rows)))]


@pytest.fixture(scope="module")
def model(corpora):
    model = read_model(find_model_directory("fast"))
    model.manifest.fine_tuned_languages, model.manifest.parent_languages = ["xx"], ["pt"]
    model.tables.router = build_router_table(corpora, {}, {"pt": model.tables})
    return model


@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        ("Onte non chovía moito.", True),
        ("ONTE NON CHOVI\u0301A MOITO.", True),
        ("Ontem não choveu muito, e as mulheres foram à cidade.", False),
        ("12:30", False),
        ("Ο σκύλος γαβγίζει στον κήπο σήμερα.", False),
        ("🏊\u200d♀\ufe0f 🏊\u200d♀\ufe0f 🏊\u200d♀\ufe0f", False),
        ("http://onte.gal/moito", False),
    ],
)
def test_score_text_selects_own_network_only_with_evidence(model, text, is_own):
    assert (LanguageRouter(model).score_text(text) > 0) == is_own


def test_build_router_table_does_not_count_words_of_own_lemma_table_twice(model, corpora):
    _, own_tables = build_inventory(corpora, None)
    assert build_router_table(corpora, {"xx": own_tables}, {"pt": model.tables}) == model.tables.router


@pytest.mark.parametrize(("word_count", "is_own"), [(1, False), (10, True)])
def test_score_text_trusts_identifier_only_for_longer_text(model, monkeypatch, word_count, is_own):
    monkeypatch.setattr(model.manifest, "fine_tuned_languages", ["gl"])
    monkeypatch.setattr(language_router, "predict_language", lambda text: ("gl", 1.0))
    assert (LanguageRouter(model).score_text("cidade " * word_count) > 0) == is_own
