"""Merge the evidence for each cell into one finding, and sort the findings."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from treewright.checking.findings import Category, Evidence, Finding
from treewright.document.columns import Column
from treewright.document.sentence import Sentence

# Frequency evidence is downweighted when it is added to model evidence, because the two are correlated.
_FREQUENCY_EVIDENCE_WEIGHT = 0.25
_FREQUENCY_PRIOR_LOG_ODDS = -4.0
_MODEL_AGREEMENT_LOG_ODDS = -6.5  # for a cell that the model scored and did not report
_MAX_UNCERTAIN_SCORE = 0.9999
_CATEGORY_RANKS = {category: rank for rank, category in enumerate(Category)}

_Cell = tuple[int, int, Column]


def rank_findings(
    sentences: Sequence[Sentence], evidence: Iterable[Evidence], scored_indices: Collection[int]
) -> list[Finding]:
    """Return the findings, most likely first. The model scored the sentences with `scored_indices`."""
    evidence = sorted(evidence, key=lambda item: -item.log_odds)
    model_evidence_by_cell: dict[_Cell, Evidence] = {}
    for item in evidence:
        if item.category == Category.improbable:
            model_evidence_by_cell.setdefault(item.cell, item)
    evidence_by_cell = defaultdict(list)
    for item in evidence:
        item = _assign_violation(item, sentences[item.sentence_index], model_evidence_by_cell)
        evidence_by_cell[item.cell].append(item)
    merged_evidence = [
        _merge_evidence(items, model_evidence_by_cell.get(cell), is_scored=cell[0] in scored_indices)
        for cell, items in evidence_by_cell.items()
    ]
    merged_evidence.sort(key=lambda item: (-item.log_odds, _CATEGORY_RANKS[item.category], item.cell))
    return [_build_finding(sentences[item.sentence_index], item) for item in merged_evidence]


def _assign_violation(
    item: Evidence, sentence: Sentence, model_evidence_by_cell: dict[_Cell, Evidence]
) -> Evidence:
    """Assign a violation that involves several words to the word with the least probable arc.

    Punctuation is attached according to the other arcs, so a probable error in one of those takes precedence.
    """
    if not item.related_word_ids:
        return item

    def get_log_odds(word_id: int) -> float:
        model_evidence = model_evidence_by_cell.get((item.sentence_index, word_id, Column.HEAD))
        return model_evidence.log_odds if model_evidence else -math.inf

    word_ids = [item.word_id, *item.related_word_ids]
    probable_error_ids = [
        word_id for word_id in word_ids if sentence.upos[word_id - 1] != "PUNCT" and get_log_odds(word_id) > 0
    ]
    return replace(item, word_id=max(probable_error_ids or word_ids, key=get_log_odds))


def _merge_evidence(items: list[Evidence], model_evidence: Evidence | None, *, is_scored: bool) -> Evidence:
    """Merge the evidence for one cell, which is in descending order of log odds."""
    non_model_evidence = [item for item in items if item.category != Category.improbable]
    if not non_model_evidence:
        return items[0]
    top_evidence = non_model_evidence[0]
    reasons = [item.reason for item in non_model_evidence if item.log_odds == math.inf] or [
        top_evidence.reason
    ]
    merged = replace(top_evidence, reason="; ".join(dict.fromkeys(reasons)))
    # Suggestions in order of precedence: definite errors, then the model, then frequency evidence.
    sources = [item for item in non_model_evidence if item.log_odds == math.inf] + [
        model_evidence,
        *non_model_evidence,
    ]
    merged.suggestion = next((item.suggestion for item in sources if item and item.suggestion), {})
    if is_scored and top_evidence.column != Column.LEMMA and top_evidence.log_odds < math.inf:
        model_log_odds = model_evidence.log_odds if model_evidence else _MODEL_AGREEMENT_LOG_ODDS
        merged.log_odds = model_log_odds + _FREQUENCY_EVIDENCE_WEIGHT * (
            top_evidence.log_odds - _FREQUENCY_PRIOR_LOG_ODDS
        )
        if model_evidence:
            merged.reason += f"; {model_evidence.reason}"
    return merged


def _build_finding(sentence: Sentence, evidence: Evidence) -> Finding:
    probability = 1 / (1 + math.exp(-evidence.log_odds))
    return Finding(
        sentence=sentence,
        sent_id=sentence.id,
        location=_format_word_location(sentence, evidence.word_id),
        word=evidence.word_id,
        form=sentence.forms[evidence.word_id - 1],
        category=evidence.category,
        reason=evidence.reason,
        suggestion=evidence.suggestion,
        score=1.0 if evidence.log_odds == math.inf else min(round(probability, 4), _MAX_UNCERTAIN_SCORE),
    )


def _format_word_location(sentence: Sentence, word_id: int) -> str | None:
    """Return the `file:line` of a word, from the location of the first line of its sentence."""
    name, _, line_text = (sentence.source_info.origin or "").rpartition(":")
    if not line_text.isdecimal():
        return sentence.source_info.origin
    token_count = sum(token.first <= word_id for token in sentence.multiword_tokens)
    empty_node_count = sum(node.after < word_id for node in sentence.empty_nodes)
    return f"{name}:{int(line_text) + len(sentence.comments) + token_count + empty_node_count + word_id - 1}"
