"""Coordinates of the nodes, arcs and labels of an SVG diagram, chosen so that no two texts overlap."""

import unicodedata
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise
from math import inf
from operator import attrgetter

LABEL_FONT_SIZE = 12
CORNER_RADIUS = 8

_PORT_SPACING = 7  # A port is the point at which an arc is connected to a node.
_NODE_SPACING = 14
_LABEL_MARGIN = 4
# The label of a long arc stays near the dependent, so that both are visible when the diagram is scrolled.
_MAX_LABEL_DISTANCE = 130


class ArcLayout:
    """The geometry of one arc. For the root arc, `head_index` equals `dependent_index`."""

    __slots__ = (
        *("head_index", "dependent_index", "left_index", "right_index", "is_root", "length"),
        *("label", "label_width", "level", "head_x", "dependent_x", "label_x"),
    )

    def __init__(self, head_index: int, dependent_index: int, label: str) -> None:
        self.head_index, self.dependent_index, self.label = head_index, dependent_index, label
        if head_index < dependent_index:
            self.left_index, self.right_index = head_index, dependent_index
        else:
            self.left_index, self.right_index = dependent_index, head_index
        self.is_root = head_index == dependent_index
        self.length = self.right_index - self.left_index or inf
        self.label_width = _estimate_label_width(label)
        """Including its margins."""
        self.level = 0
        self.head_x = self.dependent_x = self.label_x = 0.0


def estimate_text_width(text: str, font_size: float) -> float:
    """Return a slight overestimate of the width of `text` in Helvetica, without loading font metrics."""
    return font_size * sum(map(_estimate_character_width, text))


def compute_layout(node_widths: list[float], *arc_groups: list[ArcLayout]) -> list[float]:
    """Return the result of `position_nodes`, and set the coordinates of each arc and its label."""
    centres = position_nodes(node_widths, *arc_groups)
    for arcs in filter(None, arc_groups):
        for arc in arcs:
            arc.head_x += centres[arc.head_index]
            arc.dependent_x += centres[arc.dependent_index]
        _position_labels(arcs, len(centres))
    return centres


def position_nodes(node_widths: list[float], *arc_groups: list[ArcLayout]) -> list[float]:
    """Return the x coordinate of the centre of each node, and set the level and the ports of each arc.

    Each of `arc_groups` holds the arcs on one side of the row of nodes: above it or below it. The nodes are
    far enough apart for the label of each arc.
    """
    widths = node_widths[:]
    arcs_by_right_node: list[list[ArcLayout]] = [[] for _ in widths]
    for arcs in filter(None, arc_groups):
        arcs = sorted(arcs, key=attrgetter("length"))
        _assign_levels(arcs, len(widths))
        for node_index, port_count in enumerate(_assign_ports(arcs, len(widths))):
            if port_count * _PORT_SPACING > widths[node_index]:
                widths[node_index] = port_count * _PORT_SPACING
        for arc in arcs:
            if arc.is_root:
                widths[arc.head_index] = max(widths[arc.head_index], arc.label_width)
            else:
                arcs_by_right_node[arc.right_index].append(arc)
    centres: list[float] = []
    left_edge = 0.0
    for width, arcs in zip(widths, arcs_by_right_node, strict=True):
        centre = width / 2 + left_edge
        for arc in arcs:
            port_inset = arc.head_x - arc.dependent_x
            if arc.head_index == arc.right_index:
                port_inset = -port_inset
            min_centre = centres[arc.left_index] + port_inset + arc.label_width + 2 * CORNER_RADIUS
            if min_centre > centre:
                centre = min_centre
        centres.append(centre)
        left_edge = centre + width / 2 + _NODE_SPACING
    return centres


@lru_cache(maxsize=4096)
def _estimate_label_width(label: str) -> float:
    return estimate_text_width(label, LABEL_FONT_SIZE) + 2 * _LABEL_MARGIN


@lru_cache(maxsize=4096)
def _estimate_character_width(character: str) -> float:
    """Return the width of `character` as a fraction of the font size."""
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if character in "fijlrtI іїј.,:;!'’|()[]/-":
        return 0.36
    if character in "mwMW@%æœÆŒжфшщыюмљњЖФШЩЫЮМЉЊ—…":
        return 1.02
    if character >= "\u0530" and not "\u1e00" <= character < "\u2100":
        return 1.3  # Other scripts and emoji use fallback fonts of unknown width.
    return 0.8 if character.isupper() else 0.6


def _assign_levels(arcs: list[ArcLayout], node_count: int) -> None:
    """Set each of `arcs`, which are sorted by length, one level above the earlier arcs that it overlaps."""
    max_levels = [0] * node_count
    for arc in arcs:
        left, right = arc.left_index, arc.right_index
        if arc.length == 1:
            arc.level = max_levels[left] = max_levels[left] + 1
        elif arc.is_root:
            arc.level = max_levels[left] = max(max_levels) + 1
        else:
            arc.level = max(max_levels[left:right]) + 1
            max_levels[left:right] = [arc.level] * (right - left)


def _assign_ports(arcs: list[ArcLayout], node_count: int) -> list[int]:
    """Set `head_x` and `dependent_x` relative to the node centres, and return the port count of each node.

    The ports of a node are evenly spaced. `arcs` are sorted by length and take the outermost free port on
    their side, so the highest arc is in the middle.
    """
    port_counts = [0] * node_count
    for arc in arcs:
        port_counts[arc.left_index] += not arc.is_root
        port_counts[arc.right_index] += 1
    rightmost_ports = [(port_count - 1) * (_PORT_SPACING / 2) for port_count in port_counts]
    leftmost_ports = [-x for x in rightmost_ports]
    for arc in arcs:
        left_x = right_x = leftmost_ports[arc.right_index]
        leftmost_ports[arc.right_index] = right_x + _PORT_SPACING
        if not arc.is_root:
            left_x = rightmost_ports[arc.left_index]
            rightmost_ports[arc.left_index] = left_x - _PORT_SPACING
        if arc.head_index == arc.left_index:
            arc.head_x, arc.dependent_x = left_x, right_x
        else:
            arc.head_x, arc.dependent_x = right_x, left_x
    return port_counts


def _position_labels(arcs: list[ArcLayout], node_count: int) -> None:
    """Set `label_x` on the segment nearest to the dependent that is wide enough and crossed by no arc."""
    max_levels = [0] * node_count
    for arc in sorted(arcs, key=attrgetter("level")):
        max_levels[arc.left_index] = max_levels[arc.right_index] = arc.level
    vertical_lines: list[tuple[float, int]] = []
    for arc in arcs:
        near_x, far_x = arc.dependent_x, arc.head_x
        min_width = arc.label_width + 2 * CORNER_RADIUS
        if 1 < arc.length < inf and max(max_levels[arc.left_index + 1 : arc.right_index]) > arc.level:
            vertical_lines = vertical_lines or sorted(
                (x, other.level) for other in arcs for x in (other.head_x, other.dependent_x)
            )
            near_x, far_x = _find_uncrossed_segment(arc, vertical_lines, min_width)
        distance = abs(far_x - near_x) / 2
        if distance > _MAX_LABEL_DISTANCE:
            distance = min(distance, max(_MAX_LABEL_DISTANCE, min_width / 2))
        arc.label_x = near_x + distance if near_x <= far_x else near_x - distance


def _find_uncrossed_segment(
    arc: ArcLayout, vertical_lines: list[tuple[float, int]], min_width: float
) -> tuple[float, float]:
    """Return the first segment from the dependent with `min_width` between higher lines, or the whole arc."""
    left, right = sorted((arc.head_x, arc.dependent_x))
    start, end = bisect_right(vertical_lines, (left + 1,)), bisect_left(vertical_lines, (right,))
    boundaries = [left, *(x for x, level in vertical_lines[start:end] if level > arc.level), right]
    segments = pairwise(boundaries if arc.dependent_x == left else boundaries[::-1])
    return next(
        ((near_x, far_x) for near_x, far_x in segments if abs(far_x - near_x) >= min_width),
        (arc.dependent_x, arc.head_x),
    )
