import pytest
from support.helpers import assert_valid_tree, build_tree
from support.parallel_sentences import BELARUSIAN_TEXTS, RUSSIAN_TEXTS

import treewright
from treewright import InputError, TreewrightWarning
from treewright.document.columns import Column
from treewright.document.provenance import write_predictions
from treewright.transfer.model_stages import ModelStages


def test_predict_trees_improbable_projected_tags_are_preserved():
    stages, target = ModelStages("base"), build_tree("The dog barked")
    encoded_sentences = stages.predict_tags([target], None, map)
    write_predictions(target, Column.UPOS, [0, 1, 2], ["SYM", "SYM", "SYM"])
    stages.predict_trees(encoded_sentences, map)
    assert_valid_tree(target)
    assert target.upos == ["SYM", "SYM", "SYM"]


@pytest.mark.parametrize(
    ("lang", "expected_message"), [("BE", "the supported code is be"), ("be,ru", "a single language code")]
)
def test_target_language_malformed_code_raises_input_error(lang, expected_message):
    with pytest.raises(InputError, match=expected_message):
        treewright.project(BELARUSIAN_TEXTS, sources=[RUSSIAN_TEXTS], lang=lang)


def test_target_language_regional_variant_of_supported_code_warns():
    with pytest.warns(TreewrightWarning, match="the supported code is be"):
        treewright.project(BELARUSIAN_TEXTS, sources=[RUSSIAN_TEXTS], lang="be-BY")
