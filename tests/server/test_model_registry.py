"""Language selection for a server that was started with several languages."""

import pytest

from treewright.server.model_registry import ModelRegistry


@pytest.mark.parametrize(("lang", "expected"), [(None, None), ("bg", "bg"), ("bg,bg", "bg")])
def test_get_fixed_language_requires_single_code(nlp, lang, expected):
    assert ModelRegistry([nlp], "en,pt").get_fixed_language(lang) == expected


def test_select_pipeline_without_lang_detects_among_server_languages(nlp):
    pipeline = ModelRegistry([nlp], "en,pt").select_pipeline(None, None)
    assert pipeline("Котката спи.").sentences[0].lang in ("en", "pt")
