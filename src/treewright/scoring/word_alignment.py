"""Alignment of system words with gold words, as defined by the CoNLL 2017 and 2018 shared tasks.

Words outside multiword tokens are aligned if they have the same character span. The words of a multiword
token have no spans of their own, so wherever gold or the system has such a token, words are aligned by a
longest common subsequence (LCS) of their forms.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from treewright.scoring.passages import Passage

AlignedPairs = list[tuple[int, int]]
"""Pairs of a gold word index and a system word index, increasing in both components."""


@dataclass(slots=True)
class _WordCursor:
    passage: Passage
    index: int = 0

    @property
    def has_word(self) -> bool:
        return self.index < self.passage.word_count

    @property
    def start(self) -> int:
        return self.passage.word_spans[self.index][0]

    @property
    def end(self) -> int:
        return self.passage.word_spans[self.index][1]

    @property
    def is_in_multiword(self) -> bool:
        return self.passage.is_in_multiword[self.index]

    def is_in_region(self, region_end: int) -> bool:
        """Return whether the word is in the region up to `region_end`. A multiword token may end after it."""
        return self.has_word and (self.start < region_end if self.is_in_multiword else self.end <= region_end)

    def get_lowercase_forms(self, start_index: int) -> list[str]:
        """Return the forms from `start_index` up to the cursor, exclusive."""
        return [form.lower() for form in self.passage.forms[start_index : self.index]]


def align_words(gold: Passage, system: Passage) -> AlignedPairs:
    """Align the words of two passages that have the same text."""
    if gold.has_same_words(system):
        return list(enumerate(range(len(gold))))
    pairs: AlignedPairs = []
    gold_cursor, system_cursor = _WordCursor(gold), _WordCursor(system)
    while gold_cursor.has_word and system_cursor.has_word:
        if gold_cursor.is_in_multiword or system_cursor.is_in_multiword:
            pairs += _align_multiword_region(gold_cursor, system_cursor)
        elif gold.word_spans[gold_cursor.index] == system.word_spans[system_cursor.index]:
            pairs.append((gold_cursor.index, system_cursor.index))
            gold_cursor.index += 1
            system_cursor.index += 1
        else:
            _select_earlier_cursor(gold_cursor, system_cursor).index += 1
    return pairs


def _select_earlier_cursor(gold: _WordCursor, system: _WordCursor) -> _WordCursor:
    return gold if not system.has_word or (gold.has_word and gold.start <= system.start) else system


def _align_multiword_region(gold: _WordCursor, system: _WordCursor) -> AlignedPairs:
    """Advance both cursors past a multiword token and all that overlap it, and align the skipped words."""
    multiword_cursor, other_cursor = (gold, system) if gold.is_in_multiword else (system, gold)
    if multiword_cursor.start == multiword_cursor.end:  # A token of only spaces has an empty span.
        multiword_cursor.index += 1
        return []
    if not other_cursor.is_in_multiword and other_cursor.start < multiword_cursor.start:
        other_cursor.index += 1  # For parity with udeval, skip one word even if more precede the token.
    gold_start_index, system_start_index = gold.index, system.index
    region_end = multiword_cursor.end
    while gold.is_in_region(region_end) or system.is_in_region(region_end):
        cursor = _select_earlier_cursor(gold, system)
        if cursor.is_in_multiword:
            region_end = max(region_end, cursor.end)
        cursor.index += 1
    matches = _find_longest_common_subsequence(
        gold.get_lowercase_forms(gold_start_index), system.get_lowercase_forms(system_start_index)
    )
    return [(gold_start_index + row, system_start_index + column) for row, column in matches]


def _find_longest_common_subsequence(gold: list[str], system: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of an LCS. Ties are broken by skipping the gold word."""
    # lengths[row][column] is the LCS length of gold[row:] and system[column:].
    lengths = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for row in reversed(range(len(gold))):
        row_lengths, next_row_lengths = lengths[row], lengths[row + 1]
        for column in reversed(range(len(system))):
            if gold[row] == system[column]:
                row_lengths[column] = next_row_lengths[column + 1] + 1
            else:
                row_lengths[column] = max(next_row_lengths[column], row_lengths[column + 1])
    row = column = 0
    while lengths[row][column]:
        if gold[row] == system[column]:
            yield row, column
            row, column = row + 1, column + 1
        elif lengths[row + 1][column] == lengths[row][column]:
            row += 1
        else:
            column += 1
