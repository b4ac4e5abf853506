"""Application of the six enhancements in order, and output of the result to DEPS."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from treewright.config import parse_enum_option
from treewright.document.columns import Column
from treewright.document.enhanced_deps import connect_graph, find_deps_conflict, has_complete_graph
from treewright.document.hints import validate_complete_tree
from treewright.document.pins import find_pinned_deps
from treewright.document.provenance import has_done_status, write_predicted_columns
from treewright.document.sentence import BLANK, EmptyNode, Sentence
from treewright.filesystem.text_files import PathLike
from treewright.formats.concatenation import SentenceInput, flatten_sentences
from treewright.progress import WarningDeduplicator
from treewright.rules.enhanced.control import add_controlled_subjects
from treewright.rules.enhanced.dependents import share_dependents
from treewright.rules.enhanced.gapping import restore_gaps
from treewright.rules.enhanced.graph_builder import EnhancedGraph
from treewright.rules.enhanced.input_language import assign_languages
from treewright.rules.enhanced.markers import add_markers
from treewright.rules.enhanced.parents import share_parents
from treewright.rules.enhanced.profile import Enhancement, Profile, read_profile
from treewright.rules.enhanced.relatives import resolve_relatives

_Rule = Callable[[EnhancedGraph, Profile], None]

_RULE_BY_ENHANCEMENT: dict[Enhancement, _Rule] = {
    Enhancement.gapping: restore_gaps,
    Enhancement.markers: add_markers,
    Enhancement.parents: share_parents,
    Enhancement.dependents: share_dependents,
    Enhancement.control: add_controlled_subjects,
    Enhancement.relatives: resolve_relatives,
}
_DEPS_CONFLICT_KEY = "deps_conflict"


class Enhancer:
    """Builds enhanced graphs with the profile of each language, overridden by the file `profile`.

    `apply_all` enables all six enhancements regardless of the profile, and `without` disables the named ones.
    `model_profiles` are the settings that a model has learned, by language.
    """

    def __init__(
        self,
        profile: PathLike | None = None,
        *,
        apply_all: bool = False,
        without: Iterable[str] = (),
        model_profiles: Mapping[str, dict[str, Any]] | None = None,
    ) -> None:
        self._model_profiles = model_profiles or {}
        self._profile_path = profile
        self._apply_all = apply_all
        disabled_names = [without] if isinstance(without, str) else without
        self._disabled_enhancements = {
            parse_enum_option(Enhancement, name, "an enhancement") for name in disabled_names
        }
        self._profile_by_language: dict[str | None, Profile] = {}
        self._rules_by_language: dict[str | None, list[_Rule]] = {}
        self.load_profile(None)  # Report an invalid file before the first sentence is read.

    def load_profile(self, lang: str | None) -> Profile:
        """Return the effective profile for `lang`. The result is cached."""
        if lang not in self._profile_by_language:
            profile = read_profile(
                self._profile_path,
                lang,
                apply_all=self._apply_all,
                model_settings=self._model_profiles.get(lang or ""),
            )
            enhancements = profile.use - self._disabled_enhancements
            self._rules_by_language[lang] = [
                rule for enhancement, rule in _RULE_BY_ENHANCEMENT.items() if enhancement in enhancements
            ]
            self._profile_by_language[lang] = replace(profile, use=enhancements)
        return self._profile_by_language[lang]

    def build_graph(self, sentence: Sentence, lang: str | None) -> EnhancedGraph:
        """Return the enhanced graph of `sentence`, which must have a complete and valid tree."""
        profile, graph = self.load_profile(lang), EnhancedGraph(sentence)
        for apply_rule in self._rules_by_language[lang]:
            if apply_rule is not restore_gaps or (
                "orphan" in graph.relations and can_add_empty_nodes(sentence)
            ):
                apply_rule(graph, profile)
        return graph


def validate_profile(path: PathLike | None) -> None:
    """Raise `InputError` or `OSError` if `path` is given and cannot be loaded as a profile."""
    read_profile(path, None)


def can_add_empty_nodes(sentence: Sentence) -> bool:
    """Return False if `sentence` already has empty nodes, or if its first orphan has given DEPS."""
    has_given_orphan = (
        "orphan" in sentence.deprels and sentence.deps[sentence.deprels.index("orphan")] != BLANK
    )
    return not (sentence.empty_nodes or has_given_orphan)


def write_enhanced_graph(sentence: Sentence, deps: list[str], empty_nodes: list[EmptyNode]) -> None:
    """Write `deps` to the DEPS cells of `sentence` that are not given, and append `empty_nodes`.

    Pinned cells can come from another tree, so the graph is reconnected if it has any.
    """
    has_pins = sentence.deps.count(BLANK) < len(sentence) and bool(find_pinned_deps(sentence))
    write_predicted_columns(sentence, {Column.DEPS: deps})
    sentence.empty_nodes += empty_nodes
    for node in sentence.empty_nodes:
        if node.deps == BLANK:
            node.deps = f"{sentence.heads.index(0) + 1}:dep"
    if has_pins:
        connect_graph(sentence)


def enhance(
    sentences: SentenceInput,
    *,
    lang: str | None = None,
    profile: PathLike | None = None,
    all: bool = False,
    without: Iterable[str] = (),
    overwrite: bool = False,
) -> Iterator[Sentence]:
    """Add enhanced graphs in place to sentences that have trees, and yield the sentences lazily.

    If `lang` is None, each sentence uses the profile of its `Sentence.lang`, which is set from its comments,
    file name or text if it is missing. `profile` is a TOML file that overrides settings. `all` applies all
    six enhancements, `without` names those to disable, and `overwrite` recomputes unpinned graphs.
    """
    enhancer = Enhancer(profile, apply_all=all, without=without)
    sentences = flatten_sentences(sentences)
    return _enhance_sentences(
        sentences if lang else assign_languages(sentences), enhancer, lang, overwrite=overwrite
    )


def _enhance_sentences(
    sentences: Iterable[Sentence], enhancer: Enhancer, lang: str | None, *, overwrite: bool
) -> Iterator[Sentence]:
    deduplicator = WarningDeduplicator()
    for sentence in sentences:
        is_overwritten = overwrite and not has_done_status(sentence)
        if is_overwritten or not has_complete_graph(sentence):
            validate_complete_tree(sentence)
            if is_overwritten:
                sentence.clear_graph()
            graph = enhancer.build_graph(sentence, lang or sentence.lang)
            write_enhanced_graph(sentence, *graph.to_conllu_cells())
        if not deduplicator.has_warned(_DEPS_CONFLICT_KEY) and (
            message := build_deps_conflict_warning(sentence)
        ):
            deduplicator.warn_once(_DEPS_CONFLICT_KEY, message)
        yield sentence


def build_deps_conflict_warning(sentence: Sentence) -> str | None:
    """Return a warning message if the DEPS of `sentence` contradict its basic tree, and otherwise None."""
    word_id = find_deps_conflict(sentence)
    if not word_id:
        return None
    remedy = (
        "its DEPS are kept because MISC has Pinned=Deps"
        if word_id - 1 in find_pinned_deps(sentence)
        else "given DEPS are kept unless you set overwrite (--overwrite)"
    )
    return f"{sentence.location}: the given graph contradicts the HEAD and DEPREL of word {word_id}; {remedy}"
