"""Schema and loader for `enhanced.toml`: the enhancement settings of a language or treebank."""

from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from treewright.config import merge_settings, read_toml
from treewright.config_schema import StrictSection, convert_settings
from treewright.filesystem.text_files import PathLike
from treewright.rules.language_data import NEUTRAL_LANGUAGE, find_bundled_file

PROFILE_FILE_NAME = "enhanced.toml"


class Enhancement(StrEnum):
    """The enhancements, in the order in which they are applied."""

    gapping = "gapping"
    markers = "markers"
    parents = "parents"
    dependents = "dependents"
    control = "control"
    relatives = "relatives"


class WordSet(frozenset[str]):
    """A set that a profile specifies as one whitespace-separated string."""


class GappingSettings(StrictSection):
    """The `[gapping]` table."""

    punctuation: bool


class MarkerSettings(StrictSection, dict=True, eq=False):
    """The `[markers]` table. It is hashed by identity, so that it can be part of a cache key."""

    by: dict[str, WordSet]
    adverbs: WordSet
    spelling: Literal["lemma", "form"]
    fixed: bool
    case: WordSet
    without_subtype: WordSet
    aliases: dict[str, str]
    only_known: bool
    known: dict[str, WordSet]

    @cached_property
    def known_labels(self) -> frozenset[str]:
        """The complete labels that `known` lists."""
        return frozenset(
            f"{deprel}:{suffix}"
            for deprels, suffixes in self.known.items()
            for deprel in deprels.split()
            for suffix in suffixes
        )


class ParentSettings(StrictSection):
    """The `[parents]` table."""

    never: WordSet
    only: WordSet


class DependentSettings(StrictSection, dict=True):
    """The `[dependents]` table."""

    shared: WordSet
    following: WordSet

    @cached_property
    def modifier_relations(self) -> frozenset[str]:
        """The relations of `shared` and `following`, except the keywords for subjects and complements."""
        return (self.shared - {"nsubj", "obj"}) | self.following


class ControlSettings(StrictSection):
    """The `[control]` table."""

    labels: dict[str, Annotated[str, Meta(pattern="^[a-z]*$")] | bool]
    by_object: bool
    subject_verbs: WordSet
    predicates: WordSet
    passive: bool


class RelativeSettings(StrictSection):
    """The `[relatives]` table."""

    clauses: WordSet
    words: WordSet
    without_word: bool
    adverbial_nouns: WordSet
    adverb_label: Annotated[str, Meta(pattern="^[a-z]+(:[a-z]+)?$")]
    keeps_tree: bool


class Profile(StrictSection):
    """All enhancement settings. languages/und/enhanced.toml documents each of them."""

    use: set[Enhancement]
    gapping: GappingSettings
    markers: MarkerSettings
    parents: ParentSettings
    dependents: DependentSettings
    control: ControlSettings
    relatives: RelativeSettings


def read_profile(
    path: PathLike | None,
    lang: str | None,
    *,
    apply_all: bool = False,
    model_settings: dict[str, Any] | None = None,
) -> Profile:
    """Merge the neutral profile, that of `lang`, `model_settings` and `path`, in increasing precedence.

    With `apply_all`, the merged `[all]` table overrides the result.
    """
    settings: dict[str, Any] = {}
    neutral_path = find_bundled_file(NEUTRAL_LANGUAGE, PROFILE_FILE_NAME)
    language_path = find_bundled_file(lang or "", PROFILE_FILE_NAME)
    for layer in filter(None, (neutral_path, language_path, model_settings, path)):
        settings = merge_settings(settings, layer if isinstance(layer, dict) else read_toml(Path(layer)))
    all_overrides = convert_settings(settings.pop("all"), dict[str, Any], location=path)
    if apply_all:
        settings = merge_settings(settings, all_overrides)
    return convert_settings(settings, Profile, location=path, dec_hook=_decode_word_set)


def _decode_word_set(_: type, value: object) -> WordSet:
    if not isinstance(value, str):
        raise TypeError(f"Expected one string of space-separated words, got `{type(value).__name__}`")
    return WordSet(value.split())
