"""The matcher against an independent brute-force matcher, on generated trees and requests."""

from itertools import product
from random import Random
from typing import NamedTuple

import pytest
from support.helpers import build_conllu, build_tree, parse_sentences

from treewright import InputError, TreewrightWarning, count_matches, search
from treewright.query import blocks

LABELS = ["nsubj", "nsubj:pass", "obj", "conj"]


class Node(NamedTuple):
    id: str
    position: float
    values: dict


class Graph(NamedTuple):
    comments: dict
    nodes: list
    arcs: list

    def list_ancestors(self, node_id):
        head_by_id = {dependent: head for head, dependent, label in self.arcs if label[:2] != "E:"}
        ancestors = []
        while (node_id := head_by_id.get(node_id)) and node_id not in ancestors:
            ancestors.append(node_id)
        return ancestors


class Clause(NamedTuple):
    text: str
    variables: list
    is_satisfied: object
    anchor_variables: tuple = ()
    empty_variables: tuple = ()


def generate_graph(random):
    """Return a graph and its CoNLL-U, possibly with a cycle, a missing head, an empty node or a range."""
    word_count = random.randint(1, 6)
    word_ids = list(map(str, range(1, word_count + 1)))
    node_ids = sorted(word_ids + [f"{random.randint(0, word_count)}.1"] * (random.random() < 0.3), key=float)
    order = ["0", *random.sample(word_ids, word_count)]
    head_by_id = {word_id: random.choice(order[: index or 1]) for index, word_id in enumerate(order)}
    if word_count > 1 and random.random() < 0.2:
        head_by_id[order[2]] = random.choice(["_", *word_ids])
    graph = Graph({"genre": random.choice(["news", "fiction"])}, [Node("0", 0, {})], [])
    rows = [f"# genre = {graph.comments['genre']}"]
    for node_id in node_ids:
        values = {"form": random.choice(["a", "ab", "Б"]), "upos": random.choice(["NOUN", "VERB"])}
        case, note = random.choice(["Nom", "Dat", None]), random.choice(["x", None])
        graph.nodes.append(Node(node_id, float(node_id), values | {"Case": case, "Note": note}))
        head = "_" if "." in node_id else head_by_id[node_id]
        deprel = "_" if head == "_" else random.choice(LABELS)
        deps = sorted({(random.choice(["0", *node_ids]), random.choice(LABELS)) for _ in range(2)})
        graph.arcs.extend([(head, node_id, deprel)] * (head != "_"))
        graph.arcs.extend((source, node_id, f"E:{label}") for source, label in deps)
        if node_id == "2" and word_count > 2 and random.random() < 0.3:
            rows.append("2-3 token")
        cells = [values["form"], "_", values["upos"], "_", f"Case={case}" if case else "_", head, deprel]
        rows.append(
            " ".join([node_id, *cells, "|".join(map(":".join, deps)), f"Note={note}" if note else "_"])
        )
    return graph, build_conllu(*rows)


NODE_TESTS = {
    "[]": lambda values: True,
    "[upos=VERB]": lambda values: values.get("upos") == "VERB",
    "[Case=Nom|Dat, upos=NOUN]": lambda values: values.get("Case") and values["upos"] == "NOUN",
    "[Case<>Nom]": lambda values: values.get("Case") == "Dat",
    "[!Case]": lambda values: not values.get("Case"),
    "[Note]": lambda values: values.get("Note"),
    '[form=re"a."]': lambda values: values.get("form") == "ab",
    "[form=/б/i]|[Case=Dat]": lambda values: values.get("form") == "Б" or values.get("Case") == "Dat",
}
ARC_TESTS = {
    "->": lambda label: label[:2] != "E:",
    "-[nsubj]->": lambda label: label == "nsubj",
    "-[obj|conj]->": lambda label: label in ("obj", "conj"),
    "-[^obj]->": lambda label: label in LABELS and label != "obj",
    "-[1=nsubj]->": lambda label: label.startswith("nsubj"),
    '-[re"n.*s"]->': lambda label: label == "nsubj:pass",
    "-[E:obj]->": lambda label: label == "E:obj",
    "-[obj|E:obj|E:conj]->": lambda label: label in ("obj", "E:obj", "E:conj"),
    "-[!2, enhanced=yes]->": lambda label: label[:2] == "E:" and "pass" not in label,
}


def is_word(node):
    return node.id != "0" and "." not in node.id


def have_different_cases(graph, x, y):
    return {x.values.get("Case"), y.values.get("Case")} == {"Nom", "Dat"}


BINARY_TESTS = {
    "{0} < {1}": lambda graph, x, y: is_word(x) and is_word(y) and y.position - x.position == 1,
    "{0} << {1}": lambda graph, x, y: x.position < y.position,
    "{0} ->> {1}": lambda graph, x, y: x.id in graph.list_ancestors(y.id),
    "{0} []; {1} []; {0}.Case <> {1}.Case": have_different_cases,
    "{0} []; {1} []; {0}.form = {1}.form": lambda graph, x, y: (
        x.values.get("form", 0) == y.values.get("form")
    ),
    "{0} []; {1} []; length({0}, {1}) >= 2": lambda graph, x, y: (
        "." not in x.id + y.id and abs(x.position - y.position) >= 2
    ),
}


def generate_clause(random, variables):
    x, y = random.sample(variables, 2)
    node_text, node_test = random.choice(list(NODE_TESTS.items()))
    arrow, label_test = random.choice(list(ARC_TESTS.items()))
    binary_text, binary_test = random.choice(list(BINARY_TESTS.items()))
    is_enhanced = "E:" in arrow or "enhanced" in arrow

    def has_arc(graph, head=None, dependent=None):
        return any(
            label_test(label)
            and (not head or head.id == source)
            and (not dependent or dependent.id == target)
            for source, target, label in graph.arcs
        )

    def has_incoming_arc(graph, node):
        return has_arc(graph, None, node)

    clauses = [
        Clause(f"{x} {node_text}", [x], lambda graph, node: node_test(node.values)),
        Clause(f"{x} {arrow} {y}", [x, y], has_arc, [x], [x, y] * is_enhanced),
        Clause(binary_text.format(x, y), [x, y], binary_test),
        Clause(f"{x} {arrow} *", [x], has_arc, [], [x] * is_enhanced),
        Clause(f"* {arrow} {x}", [x], has_incoming_arc, [], [x] * is_enhanced),
        Clause("meta.genre = news", [], lambda graph: graph.comments["genre"] == "news"),
    ]
    return random.choices(clauses, weights=[6, 8, 6, 1, 1, 1])[0]


def find_assignments(graph, clauses, bindings):
    """Yield each extension of `bindings` that satisfies all `clauses`, by exhaustive enumeration."""
    variables = [name for clause in clauses for name in clause.variables if name not in bindings]
    domains = {
        name: [
            node
            for node in graph.nodes
            if is_word(node)
            or any(
                name in (item.anchor_variables if node.id == "0" else item.empty_variables)
                for item in clauses
            )
        ]
        for name in variables
    }
    for nodes in product(*domains.values()):
        assignment = bindings | dict(zip(domains, nodes, strict=True))
        injective_ids = [node.id for name, node in assignment.items() if "$" not in name]
        if len(set(injective_ids)) == len(injective_ids) and all(
            clause.is_satisfied(graph, *map(assignment.get, clause.variables)) for clause in clauses
        ):
            yield assignment


def format_item(keyword, clauses):
    return f"{keyword} {{ {'; '.join(clause.text for clause in clauses)} }}"


def test_search_generated_requests_equal_brute_force(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1500)
    random, path, nonempty_count = Random(0), tmp_path / "trees.conllu", 0
    for _ in range(300):
        graphs, texts = zip(*(generate_graph(random) for _ in range(8)), strict=True)
        path.write_text(
            "".join(f"# sent_id = {index}\n{text}" for index, text in enumerate(texts)), encoding="utf-8"
        )
        variables = random.choice([["A", "B"], ["A", "B", "C"], ["A", "B", "C$"]])
        clauses = [generate_clause(random, variables) for _ in range(random.randint(1, 3))]
        filters = [
            (keyword, [generate_clause(random, ["A", "B", "X"]) for _ in range(random.randint(1, 2))])
            for keyword in random.choices(["without", "with"], k=random.randint(0, 2))
        ]
        request = " ".join(format_item(*item) for item in [("pattern", clauses), *filters])
        expected = [
            (str(index), {name: node.id for name, node in assignment.items()})
            for index, graph in enumerate(graphs)
            for assignment in find_assignments(graph, clauses, {})
            if all(
                any(True for _ in find_assignments(graph, items, assignment)) == (keyword == "with")
                for keyword, items in filters
            )
        ]
        actual = [
            (match.sentence.id, {name: str(node.id) if node else "0" for name, node in match.nodes.items()})
            for match in search(request, path, threads=1)
        ]
        assert actual == expected, request
        nonempty_count += bool(expected)
    assert nonempty_count > 150


def test_search_crossing_arcs_matches_both_orders():
    sentence = build_tree("a/X/3/obj b/X/4/nmod c/X/0/root d/X/3/obl")
    counts = count_matches(
        "pattern { e: A -> B; f: C -[^root]-> D; e >< f }", sentence, ["e.label", "f.label"]
    )
    assert counts == {("obj", "nmod"): 1, ("nmod", "obj"): 1, ("root", "nmod"): 1}


def test_search_named_arc_matches_each_parallel_arc():
    sentences = parse_sentences(build_conllu("1 a _ _ _ _ 0 root 0:root", "2 b _ _ _ _ 1 obj 1:obj|1:obl"))
    matches = search("pattern { e: A -[E:obj|E:obl]-> B }", sentences)
    assert [match.labels for match in matches] == [{"e": "E:obj"}, {"e": "E:obl"}]


def test_count_matches_supports_every_key_type():
    rows = ["# newdoc id = d", "1 a _ X _ Number[psor]=Plur 2 obj", "2 b _ X _ _ 0 root"]
    keys = ["A.Number__psor", "A.Number[psor]", "A.lemma", "A.deprel", "delta(B, A)", 'meta."newdoc id"']
    counts = count_matches("pattern { B -[obj]-> A }", parse_sentences(build_conllu(*rows)), keys)
    assert counts == {("Plur", "Plur", None, "obj", -1, "d"): 1}


def test_search_compares_values_in_nfc():
    sentence = build_tree("cafe\u0301/X/0/root caf\xe9/X/1/dep")
    assert count_matches('pattern { X [form="cafe\u0301"] }', sentence, "X.form") == {("caf\xe9",): 2}


def test_search_pattern_above_candidate_limit_raises():
    sentence = build_tree("a/X/0/root " + "a/X/1/dep " * 200)
    with pytest.raises(InputError, match=r"over 2,000,000 candidate matches .* connect its nodes"):
        count_matches("pattern { A []; B []; C []; D []; E []; F [] }", sentence)


def test_search_backtracking_regex_times_out(monkeypatch):
    monkeypatch.setattr("treewright.query.request._REGEX_TIMEOUT_SECONDS", 0.01)
    with pytest.raises(InputError, match="backtracks"):
        count_matches('pattern { X [form=re"(a|aa)+"] }', build_tree("a" * 80 + "b/X/0/root"))


@pytest.mark.parametrize(("arrow", "column"), [("->", "HEAD"), ("-[E:obj]->", "DEPS")])
def test_search_missing_annotation_warns(arrow, column):
    with pytest.warns(TreewrightWarning, match=f"input:1: sentence 'a' has no {column}"):
        assert not count_matches(f"pattern {{ A {arrow} B }}", parse_sentences(build_conllu("1 a")))


@pytest.mark.parametrize("deps", ["7:obj", "1.1:obj", "obj", "01:obj"])
def test_search_malformed_deps_error_includes_word_id(deps):
    sentences = parse_sentences(build_conllu(f"1 a _ _ _ _ 0 root {deps}"))
    with pytest.raises(InputError, match="DEPS of word 1"):
        count_matches("pattern { A -[E:obj]-> B }", sentences)
