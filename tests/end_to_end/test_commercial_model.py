"""The bundled model for commercial use has no non-commercial source."""

import pytest
from support.interface_clients import load_cached_pipeline

import treewright


def test_commercial_model_credits_only_sources_that_allow_commercial_use():
    manifest = load_cached_pipeline("commercial").manifest
    assert manifest.licence == "CC BY-SA 4.0"
    assert {credit.licence for credit in manifest.credits} == {"MIT", "CC BY 4.0", "CC BY-SA 4.0"}
    assert manifest.languages == ["be", "en", "pt", "ru", "uk"]


@pytest.mark.parametrize(
    ("model_name", "expected_file"), [("commercial", "en/lexicon-commercial.txt"), ("fast", "en/lexicon.txt")]
)
def test_bundled_lexicon_depends_on_model_licence(model_name, expected_file):
    (sentence,) = treewright.load(model_name, lexicon="bundled")("We sell fruit such as apples.")
    assert {hint.rule.partition(":")[0] for hint in sentence.hints} == {expected_file}


def test_commercial_model_marks_bulgarian_as_foreign():
    with pytest.warns(treewright.TreewrightWarning, match="not in a language of the model"):
        (sentence,) = load_cached_pipeline("commercial")(
            "Правителството реши да увеличи пенсиите от първи юли, съобщи министърът на финансите."
        )
    assert sentence.lang == "bg"
