"""Tests of the coordinates in SVG diagrams."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from treewright.render.svg_layout import ArcLayout, compute_layout


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.text("iW", min_size=1, max_size=12))))
def test_compute_layout_any_graph_keeps_labels_on_arcs_without_overlap(labelled_arcs):
    arcs = [ArcLayout(head, dependent, label) for head, dependent, label in labelled_arcs]
    centres = compute_layout([10] * 8, arcs)
    assert centres == sorted(centres)
    for arc in arcs:
        left_x, right_x = sorted((arc.head_x, arc.dependent_x))
        if not arc.is_root:
            assert left_x + arc.label_width / 2 < arc.label_x < right_x - arc.label_width / 2
    for first_arc, second_arc in combinations(arcs, 2):
        if first_arc.level == second_arc.level:
            min_distance = (first_arc.label_width + second_arc.label_width) / 2
            assert abs(first_arc.label_x - second_arc.label_x) >= min_distance
