"""Learn the enhancement profile of a language from the DEPS column of its treebanks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from treewright.config import merge_settings
from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.document.tagsets import strip_subtype
from treewright.model_format.manifest import UNKNOWN_LANGUAGE
from treewright.progress import logger
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.rules.enhanced.input_language import has_bundled_profile
from treewright.rules.enhanced.profile import Enhancement
from treewright.scoring.metrics import evaluate
from treewright.training.datasets.corpus import Corpus, sample_items

ProfileSettings = dict[str, Any]

_MAX_SAMPLE_SENTENCE_COUNT = 400  # per corpus
_MARKER_SOURCES = {"nmod": "case", "obl": "case", "acl": "mark case", "advcl": "mark case", "conj": "cc"}
_CASE_RELATIONS = ("nmod", "obl")
_SUBTYPE_PATTERN = re.compile("[a-z]+")


def learn_profiles(
    corpora: list[Corpus], inherited: dict[str, ProfileSettings]
) -> dict[str, ProfileSettings]:
    """Return `inherited` plus the settings for each language of `corpora` that has no bundled profile.

    A language whose new data has no DEPS keeps its inherited settings.
    """
    profiles = dict(inherited)
    for lang in sorted({corpus.lang for corpus in corpora}):
        if lang != UNKNOWN_LANGUAGE and has_bundled_profile(lang):
            continue
        language_corpora = [
            corpus for corpus in corpora if corpus.lang == lang and not corpus.has_own_conventions
        ]
        labels = {label for corpus in language_corpora for label in _iter_enhanced_labels(corpus)}
        gold = [
            sentence
            for corpus in language_corpora
            for sentence in sample_items(corpus.sentences, _MAX_SAMPLE_SENTENCE_COUNT)
            if has_complete_tree(sentence) and has_complete_graph(sentence)
        ]
        if gold:
            profiles[lang], elas = _fit_settings(gold, labels)
            logger.info(f"learned the enhancement profile of {lang} from DEPS: ELAS {elas:.2f} on gold trees")
        elif lang not in profiles:
            profiles[lang] = _build_basic_label_settings()
    return profiles


def _build_basic_label_settings() -> ProfileSettings:
    """Return settings that add only arcs. UD rejects a marker or subtype that a language has not declared."""
    return {
        "use": [name.value for name in Enhancement if name != Enhancement.markers],
        "control": {"labels": {"xcomp": "", "xcomp:pred": ""}},
    }


def _iter_enhanced_labels(corpus: Corpus) -> Iterator[str]:
    for cell in corpus.sentences.count_values(Column.DEPS).keys() - {BLANK}:
        yield from (arc.partition(":")[2] for arc in cell.split("|"))


def _fit_settings(gold: list[Sentence], labels: set[str]) -> tuple[ProfileSettings, float]:
    """Return the settings that a greedy search finds, and their ELAS on `gold`."""
    suffixes_by_deprel = defaultdict(list)
    for deprel, _, suffix in sorted(label.partition(":") for label in labels):
        if suffix and deprel in _MARKER_SOURCES:
            suffixes_by_deprel[deprel].append(suffix)
    deprels = sorted({deprel for sentence in gold for deprel in sentence.deprels})
    settings = merge_settings(
        _build_basic_label_settings(),
        {
            "use": [name.value for name in Enhancement],
            "markers": {
                "by": {
                    deprel: _MARKER_SOURCES[relation]
                    for deprel in deprels
                    if (relation := strip_subtype(deprel)) in _MARKER_SOURCES
                },
                "case": " ".join(deprel for deprel in deprels if strip_subtype(deprel) in _CASE_RELATIONS),
                "only_known": True,
                "known": {deprel: " ".join(suffixes) for deprel, suffixes in suffixes_by_deprel.items()},
            },
        },
    )
    best_score = _score_settings(gold, settings)

    def try_overrides(overrides: ProfileSettings) -> None:
        nonlocal settings, best_score
        candidate = merge_settings(settings, overrides)
        if (score := _score_settings(gold, candidate)) > best_score:
            settings, best_score = candidate, score

    for overrides in _iter_alternatives(deprels, labels):
        try_overrides(overrides)
    for enhancement in Enhancement:
        try_overrides({"use": [name for name in settings["use"] if name != enhancement]})
    return settings, best_score


def _iter_alternatives(deprels: list[str], labels: set[str]) -> Iterator[ProfileSettings]:
    """Yield the overrides for the conventions in which treebanks differ."""
    yield {"markers": {"spelling": "form"}}
    yield {"markers": {"fixed": False}}
    yield {"markers": {"case": ""}}
    yield {"markers": {"without_subtype": " ".join(deprel for deprel in deprels if ":" in deprel)}}
    controlled_deprels = [deprel for deprel in deprels if strip_subtype(deprel) == "xcomp"]
    new_subtypes = (
        label.removeprefix("nsubj:") for label in labels.difference(deprels) if label.startswith("nsubj:")
    )
    for subtype in ("", *sorted(filter(_SUBTYPE_PATTERN.fullmatch, new_subtypes))):
        yield {"control": {"labels": dict.fromkeys(controlled_deprels, subtype)}}
    yield {"control": {"by_object": False}}
    yield {"parents": {"never": "root parataxis"}}
    for shared_deprels in ("nsubj", "nsubj obj obl", "nsubj obj amod nmod det"):
        yield {"dependents": {"shared": shared_deprels}}
    yield {"relatives": {"clauses": "acl:relcl"}}
    yield {"relatives": {"without_word": True}}
    yield {"relatives": {"keeps_tree": True}}
    yield {"relatives": {"adverb_label": "advmod"}}


def _score_settings(gold: list[Sentence], settings: ProfileSettings) -> float:
    enhancer = Enhancer(model_profiles={UNKNOWN_LANGUAGE: settings})
    predicted = []
    for sentence in gold:
        basic = replace(sentence, deps=[BLANK] * len(sentence), empty_nodes=[])
        basic.deps, basic.empty_nodes = enhancer.build_graph(basic, UNKNOWN_LANGUAGE).to_conllu_cells()
        predicted.append(basic)
    return evaluate(gold, predicted)["ELAS"].f1
