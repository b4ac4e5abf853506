"""The schema of an experiment file. The field names are its TOML keys."""

# msgspec copies an empty list or dict default for each instance.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from treewright.config_schema import StrictSection
from treewright.document.hints import HintMode
from treewright.runtime.options import Enhance
from treewright.training.recipe import LanguageCode

_SectionName = Annotated[str, Meta(pattern=r"\w")]
_SeedList = Annotated[list[Annotated[int, Meta(ge=0, lt=2**31)]], Meta(min_length=1)]


class ParsingConfig(StrictSection, kw_only=True):
    """A `parse` table: the options of `treewright.load`, and the decoder."""

    lang: LanguageCode | None = None
    task: Literal["parse", "chunk"] = "parse"
    hint_mode: HintMode = HintMode.prompted
    decoder: Literal["mst", "argmax"] = "mst"
    grammar: list[str] = []
    lexicon: list[str] = []
    enhance: Enhance = Enhance.none
    profile: str | None = None
    chunks: bool = False


class EvaluationConfig(StrictSection, kw_only=True):
    """A `[[test]]` table: a gold file, and the part of its annotation that the model receives."""

    name: _SectionName
    gold: str
    input: Literal["words", "text"] = "words"
    given: list[Literal["lemma", "upos", "xpos", "feats", "head", "deprel"]] = []
    hints: str = "none"
    grammar: list[str] = []
    lexicon: list[str] = []
    parse: dict[str, Any] = {}


class SystemConfig(StrictSection, kw_only=True):
    """A `[[row]]` table merged with the top-level settings.

    `train` overrides `recipe`. `model` names a trained model, which is evaluated without training.
    """

    name: _SectionName
    model: str | None = None
    recipe: str | None = None
    train: dict[str, Any] = {}
    parse: dict[str, Any] = {}
    seeds: _SeedList | None = None


class ExperimentConfig(StrictSection, kw_only=True):
    """The top-level settings that apply to the whole experiment."""

    title: str = ""
    data: str | None = None
    metrics: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["UAS", "LAS"])
    baseline: str | None = None
    rows: list[dict[str, Any]] = field(default_factory=list, name="row")
    tests: list[dict[str, Any]] = field(default_factory=list, name="test")
