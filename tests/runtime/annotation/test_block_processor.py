"""With a small network, large inputs are annotated in worker processes, with identical results."""

import gc
import os
import subprocess
import sys

import psutil
import pytest
from support.helpers import wait_until

import treewright
from treewright import InputError, Record, TreewrightError, TreewrightWarning
from treewright.concurrency import process_pool, worker_process
from treewright.document.preformatted import PreformattedSentence
from treewright.formats.detection import InputFormat
from treewright.formats.sources import InputSource
from treewright.render.output_formats import render_output
from treewright.runtime.segmentation.segmenter import Segmenter

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
]

TEXTS = [f"Ann didn't see the {number} men with hats, and Bob the dogs." for number in range(400)]
FOREIGN_TEXT = "Der schnelle braune Fuchs springt über den faulen Hund, und dann läuft er nach Hause zurück."
UNGUARDED_SCRIPT = """
import itertools, threading, treewright
with open("runs.txt", "a") as runs:
    runs.write("run\\n")
print("started", flush=True)
threading.Thread(target=threading.Event().wait, daemon=True).start()
documents = treewright.load("fast", threads=2).pipe(itertools.repeat("Ann saw the men with hats. " * 20))
next(itertools.islice(documents, 20, None))
print("parsed", flush=True)
input()
"""


@pytest.fixture(scope="module")
def fast_pipeline():
    return treewright.load("fast", threads=2, chunks=True, grammar="bundled")


@pytest.fixture(autouse=True)
def enable_forking(monkeypatch):
    """Allow forking despite the threads of the test runner, and for short inputs."""
    monkeypatch.setattr(process_pool, "can_fork", lambda: True)
    monkeypatch.setattr(process_pool, "_MIN_FORK_WORD_COUNT", 100)


@pytest.fixture
def enable_spawning(enable_forking, monkeypatch):
    monkeypatch.setattr(process_pool, "can_fork", lambda: False)
    monkeypatch.setattr(process_pool, "_MIN_SPAWN_WORD_COUNT", 2000)


@pytest.fixture
def get_workers():
    """Return a function that returns the child processes started by the test."""
    initial_children = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - initial_children


def snapshot_sentences(documents):
    return [
        (
            sentence,
            sentence.spans,
            sentence.source_info,
            sentence.confidences,
            sentence.lang,
            sentence.hints,
            sentence.predictions,
        )
        for document in documents
        for sentence in document
    ]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("start_fixture", ["enable_forking", "enable_spawning"])
def test_workers_match_single_thread_and_are_cleaned_up(fast_pipeline, get_workers, request, start_fixture):
    request.getfixturevalue(start_fixture)
    thresholds, documents, max_worker_count = gc.get_threshold(), [], 0
    for document in fast_pipeline.pipe(TEXTS):
        documents.append(document)
        max_worker_count = max(max_worker_count, len(get_workers()) if len(documents) % 100 == 0 else 0)
    assert max_worker_count == 2
    assert snapshot_sentences(documents) == snapshot_sentences(
        fast_pipeline.with_options(threads=1).pipe(TEXTS)
    )
    assert get_workers() == set()
    assert gc.get_threshold() == thresholds


def test_complete_all_in_workers_updates_sentences_in_place(fast_pipeline):
    sentences = [treewright.Sentence.from_forms(["I", "saw", "men", "with", "hats"]) for _ in range(800)]
    for index, sentence in enumerate(sentences):
        sentence.heads[4] = 2 + index % 2
    assert all(
        result is sentence
        for result, sentence in zip(fast_pipeline.complete_all(sentences), sentences, strict=True)
    )
    assert [sentence.heads for sentence in sentences] == [[2, 0, 2, 5, 2], [2, 0, 2, 5, 3]] * 400


def test_complete_in_worker_receives_soft_hints(fast_pipeline):
    def complete_long_sentence(nlp, hints):
        return nlp.complete(treewright.Sentence.from_forms(["I", "saw", "men", "with", "hats"] * 400), hints)

    hints = [treewright.Hint(5, head=2, sure=False)]
    single_threaded = fast_pipeline.with_options(threads=1)
    assert (
        complete_long_sentence(fast_pipeline, hints).confidences
        == complete_long_sentence(single_threaded, hints).confidences
    )
    assert (
        complete_long_sentence(single_threaded, hints).confidences
        != complete_long_sentence(single_threaded, []).confidences
    )


def test_pipe_in_workers_yields_documents_before_invalid_text(fast_pipeline):
    documents = []
    with pytest.raises(InputError, match="text 401"):
        documents.extend(fast_pipeline.pipe([*TEXTS, 5]))
    assert len(documents) == 400


def test_unknown_subwords_in_worker_warn_in_parent(fast_pipeline):
    with pytest.warns(TreewrightWarning, match="cannot tokenize"):
        list(fast_pipeline.pipe([*TEXTS[:300], *["ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ."] * 100]))


def test_pipe_with_killed_worker_raises(fast_pipeline, get_workers):
    stream = fast_pipeline.pipe(TEXTS * 30)
    while not get_workers():
        for _ in range(50):
            next(stream)
    get_workers().pop().kill()
    with pytest.raises(TreewrightError, match="was killed"):
        list(stream)


def test_pipe_small_input_with_another_active_thread_starts_no_worker(
    fast_pipeline, get_workers, monkeypatch
):
    monkeypatch.setattr(process_pool, "can_fork", worker_process.can_fork)
    monkeypatch.setattr(worker_process.threading, "active_count", lambda: 2)
    stream = fast_pipeline.pipe(TEXTS)
    assert len(next(stream).sentences) == 1
    assert get_workers() == set()


def test_closed_stream_leaves_no_open_pipe_or_worker(fast_pipeline, get_workers):
    read_descriptor, write_descriptor = os.pipe()
    stream = fast_pipeline.pipe(TEXTS)
    next(stream)
    os.close(write_descriptor)
    os.set_blocking(read_descriptor, False)
    assert len(get_workers()) == 2
    assert os.read(read_descriptor, 1) == b""
    os.close(read_descriptor)
    stream.close()
    assert not get_workers()


def test_rules_applied_in_workers_are_listed_in_parent():
    nlp = treewright.load("fast", threads=2, task="hints")
    rules = {
        hint.rule for document in nlp.pipe(TEXTS[:50]) for sentence in document for hint in sentence.hints
    }
    assert rules
    assert rules <= nlp.rules.keys()


def test_workers_exit_when_parent_is_killed(tmp_path):
    (tmp_path / "text.txt").write_text("\n\n".join(TEXTS * 50))
    command = [sys.executable, "-m", "treewright", "parse", "--model", "fast", "--threads", "2", "text.txt"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        children = wait_until(lambda: len(workers := psutil.Process(process.pid).children()) == 2 and workers)
        process.kill()
    wait_until(lambda: not any(map(is_alive, children)))


def test_pipe_in_workers_yields_documents_before_overlong_sentence(fast_pipeline):
    documents = []
    with pytest.raises(InputError, match="text 401:1"):
        documents.extend(fast_pipeline.pipe([*TEXTS, "a " * 4001, *TEXTS], input="lines"))
    assert len(documents) == 400


def test_pipe_in_workers_does_not_segment_in_parent(monkeypatch):
    nlp, parent_pid = treewright.load("fast", threads=2), os.getpid()
    segment_texts = Segmenter.segment_texts

    def segment_in_worker(*arguments, **keywords):
        assert os.getpid() != parent_pid
        return segment_texts(*arguments, **keywords)

    monkeypatch.setattr(Segmenter, "segment_texts", segment_in_worker)
    assert len(list(nlp.pipe(TEXTS))) == len(TEXTS)


@pytest.mark.usefixtures("enable_spawning")
def test_pipe_after_dictionary_changed_keeps_loaded_entries(tmp_path):
    (path := tmp_path / "words.tsv").write_text("form\tlemma\nhats\tloaded\n")
    nlp = treewright.load("fast", threads=2, dictionary=path)
    path.write_text("form\tlemma\nhats\treplaced\n")
    documents = nlp.with_options(lang="en").pipe(TEXTS)
    assert {word.lemma for (sentence,) in documents for word in sentence if word.form == "hats"} == {"loaded"}


def test_script_without_main_guard_runs_once_and_leaves_no_spawned_worker(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen(
        [sys.executable, "script.py"], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        first_lines = [process.stdout.readline() for _ in range(2)]
        children = psutil.Process(process.pid).children()
        process.kill()
    assert first_lines == ["started\n", "parsed\n"]
    assert len(children) == 2
    wait_until(lambda: not any(map(is_alive, children)))
    assert (tmp_path / "runs.txt").read_text() == "run\n"


@pytest.mark.filterwarnings("ignore::treewright.TreewrightWarning")
@pytest.mark.parametrize(
    ("output_format", "options", "first_input"),
    [
        ("conllu", {"ranges": True}, ""),
        ("conllu", {"task": "tokenize"}, "# global.columns = FORM UPOS\nHi\tINTJ\n\n"),
        ("conllu", {"task": "tag"}, "# global.columns = ID FORM\n1\tHi\n\n"),
        ("json", {}, ""),
        ("svg", {}, ""),
        ("json", {"chunks": True}, ""),
    ],
)
def test_output_formatted_in_workers_matches_single_thread(output_format, options, first_input):
    texts = [*TEXTS[:40], *["Ele gostou do livro e deu-lho", "No\u2028end", FOREIGN_TEXT, "I didn't"] * 3]

    def render_inputs(nlp):
        inputs = [
            InputSource([first_input], InputFormat.conllu, "first", "first"),
            *(InputSource(["\n\n".join(texts)], InputFormat.text, "a", "a") for _ in range(2)),
            *(Record(number % 5, text) for number, text in enumerate(texts)),
        ]
        items = list(nlp.parse_inputs(inputs))
        fragments = render_output(items, output_format=output_format, id_stem="out", optional_fields=None)
        return "".join(fragments), set(map(type, items))

    nlp = treewright.load("fast", threads=2, **options)
    output, item_types = render_inputs(nlp._with_output_format(output_format))
    assert output == render_inputs(nlp.with_options(threads=1))[0]
    assert (PreformattedSentence in item_types) == ("chunks" not in options)
