"""Shared test helpers: CoNLL-U builders and samples, the CLI runner and assertions."""

import json
import subprocess
import sys
import time
from pathlib import Path
from random import Random

from treewright.cli.application import app
from treewright.document.attributes import restore_spacing
from treewright.formats.conllu import format_conllu, parse_conllu

BIN_DIRECTORY = Path(sys.executable).parent
_SAMPLE_TEXT = "the old man boats saw with hats time flies like an arrow , and не знаю морето os gatos"
SAMPLE_WORDS = _SAMPLE_TEXT.split()

_WAIT_TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 0.02


def build_conllu(*rows):
    """Build CoNLL-U from comments and space-separated rows, padded with "_". An empty row ends a sentence."""
    lines = [row if row[:1] in ("#", "") else "\t".join((row.split(" ") + ["_"] * 9)[:10]) for row in rows]
    return "\n".join(lines) + "\n\n"


def build_conllu_plus(column_names, *rows):
    """Build CoNLL-U Plus from comments and space-separated rows. An empty row ends a sentence."""
    lines = [row if row.startswith("# ") else row.replace(" ", "\t") for row in rows]
    return "\n".join([f"# global.columns = {column_names}", *lines]) + "\n\n"


EDGE_CASE_CONLLU = (
    "# newdoc id = d\n# title = \n#no space\n# text = 10 000 del #\n"
    "0.1\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_\n"
    "1\t10 000\t10 000\tNUM\t_\t_\t0\troot\t0:root\tA=1|A=1|bare|B=\n"
    "2-3\tdel\t_\t_\t_\tTypo=Yes\t_\t_\t_\tX=y\n"
    "2\tde\tde\tADP\t_\t_\t1\tcase\t1:case\t_\n"
    + "".join(f"2.{node_number}\tx\t_\t_\t_\t_\t_\t_\t1:dep\t_\n" for node_number in range(1, 11))
    + "3\tel\t_\t_\t_\tb=1|A=2\t_\t_\t_\t_\n"
    "3.1\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_\n"
    "4-5\t#\u2028\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "4\t#\t_\t_\t_\t_\t1\tdep\t_\t_\n"
    "5\t_\t_\t_\t_\t_\t1\tdep\t_\t_\n\n"
)
CANONICAL_CONLLU = build_conllu(
    "# sent_id = a", "1 Dogs dog NOUN _ _ 2 nsubj", "2 bark _ _ _ _ 0", "", "1 Yes"
)
CONLLU_VARIANTS = [
    CANONICAL_CONLLU,
    "\ufeff" + CANONICAL_CONLLU,
    CANONICAL_CONLLU.replace("\n", "\r\n"),
    CANONICAL_CONLLU.replace("\n", "\r"),
    CANONICAL_CONLLU.replace("\n", "  \n"),
    "\n\n" + CANONICAL_CONLLU.replace("\n\n", "\n\n\n\n"),
    CANONICAL_CONLLU.rstrip("\n"),
    CANONICAL_CONLLU.replace("\t_", "\t")
    .replace("= a", "= a" + "\t" * 9)
    .replace("\n\n", "\n" + "\t" * 9 + "\n"),
    CANONICAL_CONLLU.replace("_\n", "_\t\t\n"),
]


def parse_sentences(text):
    return list(parse_conllu(text.split("\n")))


def build_sentence(*rows):
    (sentence,) = parse_sentences(build_conllu(*rows))
    return sentence


def build_tree(text):
    """Build a sentence from words of the form `form/UPOS/head/deprel/feats`. Trailing fields are optional."""
    rows = []
    for word_id, word in enumerate(text.split(), 1):
        form, upos, head, deprel, feats, *_ = [*word.split("/"), *"____"]
        rows.append(f"{word_id} {form} {form.lower()} {upos} _ {feats} {head} {deprel}")
    return build_sentence(*rows)


def build_tagged_sentence(text):
    """Build a sentence from words of the form `form/UPOS/feats/lemma`. The last two fields are optional."""
    rows = []
    for word_id, word in enumerate(text.split(), 1):
        form, upos, feats, lemma, *_ = [*word.split("/"), "_", ""]
        rows.append(f"{word_id} {form} {lemma.strip('_') or form} {upos} _ {feats}")
    return build_sentence(*rows)


def generate_random_texts(text_count):
    """Return random word sequences. The network has low confidence on them, which exposes numerical noise."""
    random = Random(0)
    return [" ".join(random.choices(SAMPLE_WORDS, k=random.randint(1, 12))) + "." for _ in range(text_count)]


def format_sentences(sentences):
    return "".join(map(format_conllu, sentences))


def format_jsonl(text_by_id):
    return "".join(
        json.dumps({"id": record_id, "text": text}) + "\n" for record_id, text in text_by_id.items()
    )


def reconstruct_text(sentences):
    return "".join(
        restore_spacing(token.form, token.misc) for sentence in sentences for token in sentence.tokens
    )


def snapshot_document(document):
    """Return the CoNLL-U and the confidences of a document, for an exact comparison."""
    return format_sentences(document), [sentence.confidences for sentence in document]


def read_concatenated_shards(output_directory):
    return "".join(path.read_bytes().decode() for path in sorted(output_directory.glob("part-*")))


def run_cli(*arguments, stdin=b"", **options):
    """Run `treewright` in a subprocess, and return the result with stdout and stderr decoded."""
    stdin_bytes = stdin.encode() if isinstance(stdin, str) else stdin
    command = [sys.executable, "-m", "treewright", *map(str, arguments)]
    result = subprocess.run(command, input=stdin_bytes, capture_output=True, **options)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def invoke_cli(*arguments):
    """Run `treewright` in this process. An error is raised instead of being printed."""
    app(list(map(str, arguments)), standalone_mode=False)


def wait_until(predicate):
    """Call `predicate` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + _WAIT_TIMEOUT_SECONDS
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(predicate)
        time.sleep(_POLL_INTERVAL_SECONDS)
    return result


def assert_cli_error(result, *expected_messages):
    """Assert exit status 1, empty stdout, and one line on stderr that contains all `expected_messages`."""
    assert result.returncode == 1, result.stderr
    assert result.stdout == "", result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    for expected_message in expected_messages:
        assert expected_message in result.stderr, result.stderr


def assert_valid_conllu(path):
    command = [BIN_DIRECTORY / "udvalidate", "--lang", "ud", "--level", "2", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def assert_valid_tree(sentence):
    assert sentence.heads.count(0) == 1
    assert [deprel == "root" for deprel in sentence.deprels] == [head == 0 for head in sentence.heads]
    connected_ids = {0}
    for word_id in range(1, len(sentence) + 1):
        path_ids = set()
        while word_id not in connected_ids:
            assert word_id not in path_ids
            path_ids.add(word_id)
            word_id = sentence.heads[word_id - 1]
        connected_ids |= path_ids
