"""Input above a limit raises an error that states the limit. Below it, the cost grows linearly."""

import subprocess
import sys
from functools import partial

import pytest
from support.helpers import assert_cli_error, build_tagged_sentence, build_tree

import treewright
from treewright import InputError
from treewright.render.json_output import OptionalFields, build_sentence_record
from treewright.render.svg import format_svg
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.rules.rule_set import RuleSet

# Each builder returns the words of a tree that repeats one construction `repeat_count` times.
TREE_BUILDERS = {
    "verbs": lambda repeat_count: "he/PRON/2/nsubj go/VERB/0/root" + " go/VERB/2/conj" * repeat_count,
    "objects": lambda repeat_count: (
        "go/VERB/0/root it/NOUN/1/obj" + " it/NOUN/2/conj" * repeat_count + f" or/CCONJ/{repeat_count + 2}/cc"
    ),
    "controlled": lambda repeat_count: (
        "he/PRON/2/nsubj go/VERB/0/root go/VERB/2/xcomp" + " go/VERB/3/conj" * repeat_count
    ),
    "chain": lambda repeat_count: (
        "he/PRON/2/nsubj go/VERB/0/root"
        + "".join(f" go/VERB/{2 + index}/xcomp" for index in range(repeat_count))
    ),
    "gaps": lambda repeat_count: (
        "go/VERB/0/root"
        + "".join(f" he/X/1/conj it/X/{2 + 2 * index}/orphan" for index in range(repeat_count))
    ),
}


def count_trace_events(function):
    """Measure the cost of calling `function` in a way that does not depend on CPU load."""
    event_count = 0

    def record_event(*_):
        nonlocal event_count
        event_count += 1
        return record_event

    previous_tracer = sys.gettrace()
    sys.settrace(record_event)
    try:
        function()
    finally:
        sys.settrace(previous_tracer)
    return event_count


@pytest.mark.parametrize("construction", TREE_BUILDERS)
def test_build_graph_cost_is_linear_in_sentence_length(construction):
    enhancer = Enhancer(apply_all=True)
    enhancer.load_profile("en")
    short_sentence = build_tree(TREE_BUILDERS[construction](40))
    long_sentence = build_tree(TREE_BUILDERS[construction](400))
    long_cost = count_trace_events(lambda: enhancer.build_graph(long_sentence, "en"))
    short_cost = count_trace_events(lambda: enhancer.build_graph(short_sentence, "en"))
    assert long_cost < 12 * short_cost


def test_enhance_long_coordination_adds_arcs_for_every_conjunct():
    (sentence,) = treewright.enhance([build_tree(TREE_BUILDERS["verbs"](50))])
    assert sentence.deps[0] == "|".join(f"{verb_id}:nsubj" for verb_id in range(2, 53))
    (sentence,) = treewright.enhance([build_tree(TREE_BUILDERS["objects"](50))])
    assert sentence.deps[2:-1] == ["1:obj|2:conj:or"] * 50
    (sentence,) = treewright.enhance([build_tree(TREE_BUILDERS["gaps"](50))])
    assert [node.deps for node in sentence.empty_nodes] == ["1:conj"] * 50


def test_enhance_above_arc_limit_raises():
    sentence = build_tree("go/VERB/0/root" + " he/PRON/1/nsubj" * 501 + " go/VERB/1/conj" * 500)
    with pytest.raises(InputError, match="over 250,000 arcs"):
        list(treewright.enhance([sentence]))


def test_triples_above_limit_raise():
    (sentence,) = treewright.enhance([build_tree("go/VERB/0/root" + " he/PRON/1/nsubj it/PRON/1/obj" * 317)])
    with pytest.raises(InputError, match="over 100,000 triples"):
        sentence.triples()


def test_sentence_above_word_limit_is_rejected_only_by_quadratic_operations():
    (sentence,) = treewright.enhance([build_tree(TREE_BUILDERS["chain"](4000))])
    assert sentence.deps[0].endswith("|4002:nsubj:xsubj")
    for operation in (
        format_svg,
        treewright.Sentence.triples,
        partial(build_sentence_record, optional_fields=OptionalFields(phrases=True)),
    ):
        with pytest.raises(InputError, match="has 4002 words, and the limit is 4000"):
            operation(sentence)


def test_cli_infinite_line_is_rejected_in_bounded_memory():
    resource = pytest.importorskip("resource")
    command = ["sh", "-c", 'yes | tr -d "\\n" | "$@"', "sh", sys.executable, "-m", "treewright", "enhance"]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)),
    )
    assert_cli_error(result, "stdin:1: this line has over 20,000,000 characters")


EXPONENTIAL_GRAMMAR = "A0 = NOUN\n" + "".join(
    f"A{index + 1} = A{index}[Case=A{index}] | A{index}[Case=B{index}]\n" for index in range(60)
)
READERS = {
    "grammar": RuleSet,
    "lexicon": lambda path: RuleSet(lexicons=path),
    "profile": Enhancer,
    "records": lambda path: list(treewright.read_records(path, input="jsonl")),
}


@pytest.mark.parametrize(
    ("file_type", "text", "expected_message"),
    [
        ("grammar", EXPONENTIAL_GRAMMAR, ":15: the statement has over 10,000 alternatives"),
        ("grammar", "ANY " * 30_000, ":1: this line has over 100,000 characters"),
        ("grammar", "@ANY[form=" + "«да»|" * 80 + "] -> A", ":1: cannot read"),
        ("lexicon", "a>2 [form=" + "'a'|" * 80 + "]", ":1: cannot read"),
        ("lexicon", "one, two, " * 100_000, ":1: this line has over 5,000 characters"),
        ("lexicon", "a>2" + " ... a" * 5, ":1: the entry has 5 gaps, but the limit is 4"),
        ("profile", "use = " + "[" * 10_000, "more than 100 levels deep"),
        ("profile", "a" + ".a" * 2000 + " = 1", "more than 100 levels deep"),
        ("records", '{"text": ' + "[" * 100_000, ":1: record file-1: not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_reader_rejects_input_above_limit(tmp_path, file_type, text, expected_message):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=expected_message):
        READERS[file_type](tmp_path / "file")


def test_grammar_wildcard_does_not_backtrack_and_question_mark_is_literal(tmp_path):
    (tmp_path / "grammar").write_text("ANY[form=" + "*a" * 30 + "*b|x?*] @NOUN -> A")
    words = ["a" * 200, "a" * 200 + "b", "xy", "x?z"]
    hints_by_sentence = RuleSet(tmp_path / "grammar").find_hints(
        [build_tagged_sentence(f"{word}/X dog/NOUN") for word in words], None
    )
    assert list(map(len, hints_by_sentence)) == [0, 1, 0, 1]
