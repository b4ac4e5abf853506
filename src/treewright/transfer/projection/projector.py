"""Annotate a block of target sentences with the tags, trees and graphs of their translations."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from typing import Any

from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.hints import Hint
from treewright.document.provenance import has_done_status, is_fully_annotated, write_predicted_columns
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.filesystem.text_files import PathLike
from treewright.rules.enhanced.enhancer import Enhancer, write_enhanced_graph
from treewright.rules.enhanced.profile import PROFILE_FILE_NAME
from treewright.rules.language_data import NEUTRAL_LANGUAGE, find_bundled_file
from treewright.runtime.parsing.sentence_state import EncodedSentence
from treewright.transfer.alignment.aligner import Aligner, is_in_vocabulary
from treewright.transfer.alignment.linking import Link
from treewright.transfer.input_checks import BlockReport
from treewright.transfer.model_stages import InterpolationSource, interpolate_states
from treewright.transfer.options import EnhancementSource, ProjectionMethod
from treewright.transfer.projection.correspondence import Correspondence
from treewright.transfer.projection.graph_projection import GraphProjector
from treewright.transfer.projection.label_rules import create_subtype_mapper
from treewright.transfer.projection.paper_graph import can_project_entire_graph, project_entire_graph
from treewright.transfer.projection.punctuation import reattach_punctuation
from treewright.transfer.projection.tag_projection import project_tags, project_upos_to_source
from treewright.transfer.projection.tree_voting import ArcVote, WeightedVotes, decode_voted_trees
from treewright.transfer.projection.weighting import collect_parser_votes, combine_votes, select_hints

# The weight of a word state of a fully literal translation, relative to 1 for the target's state.
_INTERPOLATION_WEIGHT = 1.5


@dataclass(slots=True)
class ProjectionInput:
    """A target sentence and its available translations, which the projector may modify."""

    target: Sentence
    target_name: str
    sources: list[Sentence] = field(default_factory=list)
    source_names: list[str] = field(default_factory=list)
    """The name of the input of each source, for error messages."""


@dataclass(slots=True)
class _ProjectionState:
    """The intermediate results for one target. The lists have one entry per source."""

    target: Sentence
    encoded_target: EncodedSentence
    encoded_sources: list[EncodedSentence] = field(default_factory=list)
    links: list[list[Link]] = field(default_factory=list)
    correspondences: list[Correspondence] = field(default_factory=list)
    projects_entire_graph: bool = False
    """Whether the graph is built as in the paper, so that it can differ from the target's given tree."""
    vote_sets: list[WeightedVotes] = field(default_factory=list)
    """The votes of each source, or else the combined votes if the parser has run."""


class Projector:
    """An annotator of target sentences. `project` documents its keyword parameters."""

    def __init__(
        self,
        aligner: Aligner,
        *,
        lang: str | None,
        method: ProjectionMethod,
        enhance: EnhancementSource,
        profile: PathLike | None,
        subtypes: Collection[str] | None,
    ) -> None:
        self._constructor = partial(
            Projector, aligner, lang=lang, method=method, enhance=enhance, profile=profile, subtypes=subtypes
        )
        self._aligner = aligner
        self._stages = aligner.stages
        self._lang = lang
        self._method = method
        self._enhancement_source = enhance
        self._stages.validate_target_language(lang)
        self._is_unsupported_language = lang is not None and lang not in self._stages.deprels_by_language
        self._target_enhancer = Enhancer(profile)
        self._source_enhancer = Enhancer()
        self._get_subtype_mapper: Callable[[str | None], Callable[[str], str]] = cache(
            lambda lang: create_subtype_mapper(self._stages.deprels_by_language, lang, subtypes)
        )
        self._has_profile: Callable[[str | None], bool] = cache(
            lambda lang: bool(
                profile or (lang != NEUTRAL_LANGUAGE and find_bundled_file(lang or "", PROFILE_FILE_NAME))
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self._constructor, ()

    def is_incomplete(self, target: Sentence) -> bool:
        """Return whether `target` lacks annotation that this projector would add."""
        return not is_fully_annotated(target) or self._is_graph_missing(target)

    def annotate_block(
        self, block: list[ProjectionInput], map_batches: BatchMapper
    ) -> tuple[list[Sentence], BlockReport]:
        """Annotate the incomplete targets of `block` in place, and return all of its targets."""
        items = [item for item in block if self.is_incomplete(item.target)]
        report = self._measure_coverage(items)
        states = self._align_inputs(items, map_batches, report)
        sources = [encoded for state in states for encoded in state.encoded_sources]
        self._stages.predict_trees(
            [encoded for encoded in sources if not has_complete_tree(encoded.sentence)], map_batches
        )
        for state in states:
            target = state.target
            target.lang = self._lang or target.lang
            state.projects_entire_graph = (
                self._method == ProjectionMethod.paper
                and self._enhancement_source == EnhancementSource.projection
                and can_project_entire_graph(target)
            )
            state.correspondences = [
                Correspondence(
                    encoded.sentence, target, links, prefer_content_words=not state.projects_entire_graph
                )
                for encoded, links in zip(state.encoded_sources, state.links, strict=True)
            ]
            if self._is_unsupported_language:
                is_tagger_reliable = is_in_vocabulary(state.encoded_target)
                project_tags(
                    target,
                    state.correspondences,
                    is_tagger_reliable=is_tagger_reliable,
                    word_entries=state.encoded_target.word_entries,
                )
        self._project_trees([state for state in states if _is_tree_missing(state.target)], map_batches)
        for state in states:
            if self._is_graph_missing(state.target):
                self._write_graph(state)
        return [item.target for item in block], report

    def _measure_coverage(self, items: list[ProjectionInput]) -> BlockReport:
        sentences_by_input = defaultdict(list)
        for item in items:
            sentences_by_input[item.target_name].append(item.target)
            for source, source_name in zip(item.sources, item.source_names, strict=True):
                sentences_by_input[source_name].append(source)
        report = BlockReport()
        for input_name, sentences in sentences_by_input.items():
            report.measure_coverage(self._aligner.subword_encoder, sentences, input_name)
        return report

    def _is_graph_missing(self, target: Sentence) -> bool:
        return (
            self._enhancement_source != EnhancementSource.none
            and has_complete_tree(target)
            and not has_complete_graph(target)
        )

    def _align_inputs(
        self, items: list[ProjectionInput], map_batches: BatchMapper, report: BlockReport
    ) -> list[_ProjectionState]:
        """Tag and align the sentences.

        The sources are parsed afterwards, so that the target's given tags can prompt their parse.
        """
        targets = self._stages.predict_tags(
            [item.target for item in items], self._lang, map_batches, is_target=True
        )
        sources = self._aligner.tag_sources(
            [source for item in items for source in item.sources], map_batches, report
        )
        target_inputs = [
            target_input
            for item, target_input in zip(items, self._aligner.build_inputs(targets), strict=True)
            for _ in item.sources
        ]
        input_pairs = list(zip(self._aligner.build_inputs(sources), target_inputs, strict=True))
        remaining_sources = zip(sources, self._aligner.align_pairs(input_pairs), strict=True)
        states = []
        for item, encoded_target in zip(items, targets, strict=True):
            state = _ProjectionState(item.target, encoded_target)
            given_upos = encoded_target.given_upos
            for encoded_source, links in islice(remaining_sources, len(item.sources)):
                state.encoded_sources.append(encoded_source)
                state.links.append(links)
                if given_upos and not encoded_source.given_upos and self._method != ProjectionMethod.paper:
                    encoded_source.given_upos = project_upos_to_source(
                        encoded_source.sentence, given_upos, links
                    )
            states.append(state)
        return states

    def _project_trees(self, states: list[_ProjectionState], map_batches: BatchMapper) -> None:
        """Write each target's tree by a vote of its sources.

        With the method "hints", the target is parsed directly. If a projected arc is more probable than a
        direct one, it is parsed again with a prompt, and both trees vote with the sources. A target without
        sources is only parsed directly.
        """
        for state in states:
            state.vote_sets = [correspondence.collect_votes() for correspondence in state.correspondences]
        uses_hints = self._method == ProjectionMethod.hints
        states_to_parse = [
            state
            for state in states
            if not state.vote_sets or (uses_hints and is_in_vocabulary(state.encoded_target))
        ]
        direct_trees = self._parse_copies([state.encoded_target for state in states_to_parse], map_batches)
        prompted_pairs, prompted_inputs = [], []
        for state, direct_tree in zip(states_to_parse, direct_trees, strict=True):
            if state.vote_sets and (hints := select_hints(state.vote_sets, direct_tree)):
                prompted_pairs.append((state, direct_tree))
                prompted_inputs.append(_build_prompted_input(state, hints))
            else:
                state.vote_sets = [WeightedVotes(direct_tree, 1)]
        prompted_trees = self._parse_copies(prompted_inputs, map_batches)
        for (state, direct_tree), prompted_tree in zip(prompted_pairs, prompted_trees, strict=True):
            votes = combine_votes(state.vote_sets, direct_tree, prompted_tree)
            state.vote_sets = [WeightedVotes(votes, 1)]
        trees = decode_voted_trees(
            [(state.target, state.vote_sets) for state in states],
            use_tag_constraints=self._method != ProjectionMethod.paper,
        )
        for state, tree in zip(states, trees, strict=True):
            self._write_tree(state.target, tree)

    def _parse_copies(self, targets: list[EncodedSentence], map_batches: BatchMapper) -> list[list[ArcVote]]:
        """Return the parser's tree for each of `targets`, which are not modified."""
        copies = [replace(encoded, sentence=encoded.sentence.copy()) for encoded in targets]
        self._stages.predict_trees(copies, map_batches)
        return [
            collect_parser_votes(
                encoded.sentence,
                self._stages.compute_unknown_word_rate(encoded) if self._is_unsupported_language else 0.0,
            )
            for encoded in copies
        ]

    def _write_tree(self, target: Sentence, tree: list[ArcVote]) -> None:
        if self._method != ProjectionMethod.paper:
            tree = reattach_punctuation(target, tree)
        map_subtype = self._get_subtype_mapper(target.lang)
        write_predicted_columns(
            target,
            {
                Column.HEAD: [arc.head for arc in tree],
                Column.DEPREL: [map_subtype(arc.deprel or "dep") for arc in tree],
            },
        )
        predictions = target.predictions
        predicted_indices = predictions.get_indices(Column.HEAD) | predictions.get_indices(Column.DEPREL)
        target.confidences = [
            round(arc.confidence, 4) if index in predicted_indices else 1.0 for index, arc in enumerate(tree)
        ]

    def _write_graph(self, state: _ProjectionState) -> None:
        target, correspondences = state.target, state.correspondences
        lang, enhancer = target.lang, self._target_enhancer
        if self._enhancement_source == EnhancementSource.both and self._has_profile(lang):
            # The rules of the source language add nothing to those of the target language.
            correspondences = [
                correspondence
                for correspondence in correspondences
                if has_complete_graph(correspondence.source)
            ]
        if self._enhancement_source == EnhancementSource.rules or not correspondences:
            write_enhanced_graph(target, *enhancer.build_graph(target, lang).to_conllu_cells())
            return
        for correspondence in correspondences:
            source = correspondence.source
            if not has_complete_graph(source):
                source_graph = self._source_enhancer.build_graph(source, source.lang)
                write_enhanced_graph(source, *source_graph.to_conllu_cells())
        profile, map_subtype = enhancer.load_profile(lang), self._get_subtype_mapper(lang)
        projector = GraphProjector(profile, map_subtype, is_strict=self._method != ProjectionMethod.paper)
        if state.projects_entire_graph:
            graph = project_entire_graph(target, correspondences[0], profile, map_subtype)
        elif self._enhancement_source == EnhancementSource.both:
            projected_arcs = projector.project_arcs(target, correspondences)
            graph = projector.extend_graph(enhancer.build_graph(target, lang), target, projected_arcs)
        else:
            graph = projector.build_graph(target, projector.project_arcs(target, correspondences))
        write_enhanced_graph(target, *graph.to_conllu_cells())


def _is_tree_missing(target: Sentence) -> bool:
    return not (has_complete_tree(target) or has_done_status(target))


def _build_prompted_input(state: _ProjectionState, soft_hints: list[Hint]) -> EncodedSentence:
    """Return the encoded target with `soft_hints` and with interpolated source states."""
    sources = [
        InterpolationSource(
            encoded, correspondence.confident_pairs, _INTERPOLATION_WEIGHT * correspondence.weight
        )
        for encoded, correspondence in zip(state.encoded_sources, state.correspondences, strict=True)
        if is_in_vocabulary(encoded)
    ]
    return replace(interpolate_states(state.encoded_target, sources), soft_hints=soft_hints)
