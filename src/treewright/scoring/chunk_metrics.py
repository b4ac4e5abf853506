"""Exact-span scores of chunks, in total and per label."""

from collections import Counter
from collections.abc import Iterator

from treewright.document.columns import Column
from treewright.document.extraction.chunk_tags import decode_iob_tags, get_chunk_tags
from treewright.scoring.passages import Passage
from treewright.scoring.score import Counts
from treewright.scoring.word_alignment import AlignedPairs

CHUNK_METRIC = "Chunks"


def score_chunks(gold: Passage, system: Passage, pairs: AlignedPairs) -> Iterator[tuple[str, Counts]]:
    """Yield the total score and one per label, such as "Chunks:NP", if `gold` has `Chunk=` tags."""
    gold_tags = get_chunk_tags(gold.get_column(Column.MISC))
    if not any(gold_tags):
        return
    gold_id_by_system_id = {system_index + 1: gold_index + 1 for gold_index, system_index in pairs}
    gold_chunks = set(decode_iob_tags(gold_tags))
    predicted_chunks = [
        (label, gold_id_by_system_id.get(first_id), gold_id_by_system_id.get(last_id))
        for label, first_id, last_id in decode_iob_tags(get_chunk_tags(system.get_column(Column.MISC)))
    ]
    correct_counts = Counter(label for label, _, _ in gold_chunks.intersection(predicted_chunks))
    gold_counts = Counter(label for label, _, _ in gold_chunks)
    system_counts = Counter(label for label, _, _ in predicted_chunks)
    yield CHUNK_METRIC, (correct_counts.total(), gold_counts.total(), system_counts.total(), 0)
    for label in gold_counts.keys() | system_counts.keys():
        score = (correct_counts[label], gold_counts[label], system_counts[label], 0)
        yield f"{CHUNK_METRIC}:{label}", score
