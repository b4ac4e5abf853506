"""Project tags through word links, in either direction."""

from collections import defaultdict
from collections.abc import Sequence

from treewright.document.columns import Column
from treewright.document.provenance import write_predictions
from treewright.document.sentence import BLANK, Sentence
from treewright.runtime.dictionary.entries import Entries
from treewright.transfer.alignment.linking import HIGH_CONFIDENCE_THRESHOLD, Link
from treewright.transfer.projection.correspondence import Correspondence

# Projected tags override those of the tagger if their total link confidence exceeds this.
_TAGGER_OVERRIDE_THRESHOLD = 0.5


def project_upos_to_source(source: Sentence, given_upos: Sequence[str], links: list[Link]) -> list[str]:
    """Project the target's `given_upos` onto `source`, to prompt the parse of a noisy translation."""
    tags = [BLANK] * len(source)
    for link in links:
        if link.confidence > HIGH_CONFIDENCE_THRESHOLD:
            tags[link.source] = given_upos[link.target]
    return tags


def project_tags(
    target: Sentence,
    correspondences: list[Correspondence],
    *,
    is_tagger_reliable: bool,
    word_entries: Sequence[Entries] = (),
) -> None:
    """Replace the predicted UPOS and FEATS of a target in an unsupported language with projected tags.

    Predicted lemmas and XPOS are cleared, because they are language-specific. The cells in `word_entries`
    take precedence, and the projected tags choose among the entries of a word.
    """
    votes_by_index: dict[int, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
    for correspondence in correspondences:
        source = correspondence.source
        for target_id, source_id in correspondence.source_by_target.items():
            if correspondence.target_by_source[source_id] == target_id:
                tags = source.upos[source_id - 1], source.feats[source_id - 1]
                votes_by_index[target_id - 1][tags] += correspondence.link_confidences[target_id]
    upos, feats = target.upos[:], target.feats[:]
    lemmas, xpos = [BLANK] * len(target), [BLANK] * len(target)
    for index, votes in votes_by_index.items():
        best_tags = max(votes, key=votes.__getitem__)
        can_overwrite = index in target.predictions.get_indices(Column.UPOS) or best_tags[0] == upos[index]
        if can_overwrite and (votes[best_tags] > _TAGGER_OVERRIDE_THRESHOLD or not is_tagger_reliable):
            upos[index], feats[index] = best_tags
    for index, entries in enumerate(word_entries):
        if not entries:
            continue
        if not any(entry.upos in ("", upos[index]) for entry in entries):
            upos[index], feats[index] = target.upos[index], target.feats[index]
        entry = max(
            (entry for entry in entries if entry.upos in ("", upos[index])),
            key=lambda entry: (
                entry.feats == feats[index],
                entry.feats == target.feats[index],
                entry.lemma == target.lemmas[index],
            ),
        )
        lemmas[index], xpos[index] = entry.lemma or BLANK, entry.xpos or BLANK
        feats[index] = entry.feats or feats[index]
    for column, cells in (
        (Column.UPOS, upos),
        (Column.FEATS, feats),
        (Column.LEMMA, lemmas),
        (Column.XPOS, xpos),
    ):
        if target.predictions.has_column(column):
            write_predictions(target, column, list(target.predictions.get_indices(column)), cells)
