"""The models loaded at startup. A request can select one of them by name, and cannot load any other."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from treewright.errors import InputError
from treewright.model_format.manifest import UNKNOWN_LANGUAGE
from treewright.pipeline import Pipeline
from treewright.runtime.annotation.language_checks import parse_language_codes, validate_languages

MAX_CACHED_PIPELINE_COUNT = 32


class ModelRegistry:
    """The server's pipelines, of which the first is the default.

    `lang`, such as `en,pt`, applies to requests that specify no language.
    """

    def __init__(self, pipelines: Sequence[Pipeline], lang: str | None = None) -> None:
        self.pipelines_by_name = {nlp.name: nlp for nlp in pipelines}
        if len(self.pipelines_by_name) < len(pipelines):
            names = ", ".join(nlp.name for nlp in pipelines)
            raise InputError(f"two models have the same name ({names}); change `name` in one manifest.json")
        self.default_pipeline = pipelines[0]
        self._default_codes = sorted(parse_language_codes(lang))
        self._configure_pipeline = lru_cache(MAX_CACHED_PIPELINE_COUNT)(Pipeline.with_options)

    def select_pipeline(self, name: str | None, lang: str | None, **options: Any) -> Pipeline:
        """Return the pipeline `name`, configured with `lang` and `options`. `threads` defaults to 1."""
        nlp = self.pipelines_by_name.get(name) if name else self.default_pipeline
        if nlp is None:
            raise InputError(f"unknown model {name!r}; this server has {', '.join(self.pipelines_by_name)}")
        codes = self._resolve_language_codes(lang)
        validate_languages(codes, self.get_languages(nlp), nlp.name)
        return self._configure_pipeline(nlp, **{"lang": ",".join(codes) or None, "threads": 1, **options})

    def get_fixed_language(self, lang: str | None = None) -> str | None:
        """Return the language of a request with this `lang` field, or None if it must be detected."""
        codes = self._resolve_language_codes(lang)
        return codes[0] if len(codes) == 1 else None

    def get_languages(self, nlp: Pipeline) -> list[str]:
        """Return the codes that `nlp` accepts. A model of unknown language accepts the server's codes."""
        if self._default_codes and nlp.languages == [UNKNOWN_LANGUAGE]:
            return self._default_codes
        return nlp.languages

    def _resolve_language_codes(self, lang: str | None) -> list[str]:
        return sorted(parse_language_codes(lang)) or self._default_codes
