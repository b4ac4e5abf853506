"""A dependency tree as plain text for a terminal.

    She kicked the bucket.
      ┌───► She     nsubj  PRON   she
    ──┼───► kicked  root   VERB   kick
      │ ┌─► the     det    DET    the
      ├─┴─► bucket  obj    NOUN   bucket
      └───► .       punct  PUNCT  .

All arcs of a head share one vertical line. Its lane (column) is to the left of the lanes of its dependents,
so every arc points from left to right. At a crossing, the vertical line is continuous: ─│─.
"""

import re
from functools import lru_cache

from rich.cells import cell_len

from treewright.document.attributes import escape_misc_value, parse_attributes
from treewright.document.sentence import Sentence

# A wider diagram would wrap in any terminal, and its size is quadratic in the sentence length.
MAX_LANE_COUNT = 48

# A longer cell, such as a URL, overflows its column instead of widening every row.
_MAX_COLUMN_WIDTH = 40

# Terminal control codes, bidirectional controls and invisible characters. Zero-width joiners and
# non-joiners are not escaped, because some scripts require them.
_CONTROL_CHARACTER_PATTERN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufffe\uffff]"
)

# Junction characters for the top, middle and bottom of a vertical line, without and with a line to the left.
_BRANCH_CHARACTERS = ("┌", "├", "└")
_THROUGH_CHARACTERS = ("┬", "┼", "┴")


def format_tree(sentence: Sentence) -> str:
    """Return the text, one line per word (arcs, form, DEPREL, UPOS, lemma, confidence), and a blank line.

    A word without a head has no arrowhead. If the heads form a cycle, or the tree needs more than
    `MAX_LANE_COUNT` lanes, the arcs are shown by word id instead, as `head ─► word`.
    """
    confidences = [
        parse_attributes(misc).get("Confidence", "") if "Confidence" in misc else "" for misc in sentence.misc
    ]
    columns = [sentence.forms, sentence.deprels, sentence.upos, sentence.lemmas, confidences]
    arc_column = _draw_arcs(sentence.heads) or _format_arcs_by_id(sentence.heads)
    rows = map("  ".join, zip(*map(_pad_column, columns), strict=True))
    lines = [f"{arc} {row}".rstrip(" ") for arc, row in zip(arc_column, rows, strict=True)]
    return "\n".join([escape_control_characters(sentence.text), *lines]) + "\n\n"


def escape_control_characters(text: str) -> str:
    """Replace control and invisible characters with backslash escapes."""
    if text.isprintable():
        return text
    return _CONTROL_CHARACTER_PATTERN.sub(
        lambda match: escape_misc_value(match[0]) if match[0].isspace() else f"\\u{ord(match[0]):04X}", text
    )


def escape_cells(cells: list[str]) -> list[str]:
    """Apply `escape_control_characters` to each of `cells`. The result may be `cells` itself."""
    return cells if "".join(cells).isprintable() else list(map(escape_control_characters, cells))


def _pad_column(column: list[str]) -> list[str]:
    cells = list(map(_measure_cell, column))
    column_width = max([width for _, width in cells if width <= _MAX_COLUMN_WIDTH], default=0)
    return [cell + " " * (column_width - width) for cell, width in cells]


@lru_cache(maxsize=20_000)
def _measure_cell(cell: str) -> tuple[str, int]:
    """Return `cell` with its control characters escaped, and its width in a terminal."""
    cell = escape_control_characters(cell)
    return cell, cell_len(cell)


def _format_arcs_by_id(heads: list[int | None]) -> list[str]:
    id_width = len(str(len(heads)))
    arrows = ["" if head is None else f"{head} ─►" for head in heads]
    return [f"{arrow:>{id_width + 3}} {word_id:>{id_width}}" for word_id, arrow in enumerate(arrows, 1)]


def _draw_arcs(heads: list[int | None]) -> list[str] | None:
    """Return the diagram row of each word, or None if no lanes can be assigned."""
    line_ranges = _compute_line_ranges(heads)
    lanes = _assign_lanes(heads, line_ranges)
    if lanes is None:
        return None
    # A lane is two cells wide. Lane 1 is next to the arrowheads, and the root arc starts at x = 0.
    width = 2 * max(lanes.values(), default=0) + 3
    x_by_head = {head: width - 1 - 2 * lane for head, lane in lanes.items()} | {0: 0}
    grid = [[" "] * width for _ in heads]
    for line_head, line_range in line_ranges.items():
        x = x_by_head[line_head]
        for row in grid[line_range.start - 1 : line_range.stop - 1]:
            row[x] = "│"

    for word_id, (row, head) in enumerate(zip(grid, heads, strict=True), 1):
        start_x = x_by_head.get(word_id, width) if head is None else x_by_head[head]
        row[start_x:] = "".join(row[start_x:]).replace(" ", "─")
        if word_id in line_ranges:
            characters = _BRANCH_CHARACTERS if head is None else _THROUGH_CHARACTERS
            row[x_by_head[word_id]] = _select_junction(characters, line_ranges[word_id], word_id)
        if head:
            row[start_x] = _select_junction(_BRANCH_CHARACTERS, line_ranges[head], word_id)
        if head is not None:
            row[-1] = "►"
    return ["".join(row) for row in grid]


def _select_junction(characters: tuple[str, str, str], line_range: range, word_id: int) -> str:
    top, middle, bottom = characters
    return top if word_id == line_range[0] else bottom if word_id == line_range[-1] else middle


def _compute_line_ranges(heads: list[int | None]) -> dict[int, range]:
    """Return the word ids that the vertical line of each head covers, including both ends."""
    first_child_ids: dict[int, int] = {}
    last_child_ids = {}
    for word_id, head in enumerate(heads, 1):
        if head:
            first_child_ids.setdefault(head, word_id)
            last_child_ids[head] = word_id
    return {
        head: range(min(head, first_id), max(head, last_child_ids[head]) + 1)
        for head, first_id in first_child_ids.items()
    }


def _assign_lanes(heads: list[int | None], line_ranges: dict[int, range]) -> dict[int, int] | None:
    """Give each head the first free lane after those of its dependents, in bottom-up order.

    Return None if the heads form a cycle, or if more than `MAX_LANE_COUNT` lanes are needed.
    """
    pending_child_counts = dict.fromkeys(line_ranges, 0)
    for word_id in line_ranges:
        if head := heads[word_id - 1]:
            pending_child_counts[head] += 1
    queue = [word_id for word_id in line_ranges if not pending_child_counts[word_id]]
    min_lanes = dict.fromkeys(line_ranges, 1)
    occupied_masks = [0] * (MAX_LANE_COUNT + 1)  # For each lane, a bit mask of the word ids that lines cover.
    lanes = {}
    for word_id in queue:  # The queue grows during iteration.
        mask = (1 << line_ranges[word_id].stop) - (1 << line_ranges[word_id].start)
        lane = min_lanes[word_id]
        while lane <= MAX_LANE_COUNT and occupied_masks[lane] & mask:
            lane += 1
        if lane > MAX_LANE_COUNT:
            return None
        lanes[word_id] = lane
        occupied_masks[lane] |= mask
        if head := heads[word_id - 1]:
            min_lanes[head] = max(min_lanes[head], lane + 1)
            pending_child_counts[head] -= 1
            if not pending_child_counts[head]:
                queue.append(head)
    return lanes if len(lanes) == len(line_ranges) else None
