"""An existing file or model directory is preserved after an interruption, a full disk or a usage error."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from support.helpers import assert_cli_error, build_conllu, parse_sentences, run_cli, wait_until

from treewright.filesystem.atomic_write import replace_directory

TREE_CONLLU = build_conllu("1 Dogs dog NOUN _ _ 2 nsubj", "2 bark bark VERB _ _ 0 root")
CLI_COMMAND = [sys.executable, "-m", "treewright"]


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def run_in_shell(command_line, working_directory):
    command = ["sh", "-c", f'"$@" {command_line}', "sh", *CLI_COMMAND]
    return subprocess.run(command, cwd=working_directory, capture_output=True, text=True, timeout=60)


def restore_default_signal_handlers():
    """Reset the signals that a background job ignores, since the subprocess would inherit SIG_IGN."""
    for signal_number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(signal_number, signal.SIG_DFL)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_parse_interrupted_keeps_existing_file(tmp_path, signal_number):
    output_path = tmp_path / "out.conllu"
    output_path.write_text("old")
    with subprocess.Popen(
        [*CLI_COMMAND, "parse", "-o", output_path, "--threads", "2"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=restore_default_signal_handlers,
    ) as process:
        wait_until(lambda: list(tmp_path.glob(".*.part")))
        process.send_signal(signal_number)
        assert process.wait(60) != 0
        assert b"Traceback" not in process.stderr.read()
    assert output_path.read_text() == "old"
    if signal_number != signal.SIGKILL:
        assert list(tmp_path.iterdir()) == [output_path]


@pytest.mark.parametrize("name", ["out.conllu", "out.conllu.gz"])
def test_enhance_full_disk_reports_path_and_keeps_existing_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    (tmp_path / name).write_text("old")
    result = run_cli(
        *("enhance", "--lang", "en", "-o", tmp_path / name),
        stdin=TREE_CONLLU * 20,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert_cli_error(result, f"{name}: File too large")
    assert read_directory(tmp_path) == {name: "old"}


def test_parse_in_place_is_allowed_only_for_conllu_output(tmp_path):
    path = tmp_path / "in.conllu"
    path.write_text(build_conllu("1 Dogs _ _ _ _ 2", "2 bark"))
    assert run_cli("parse", path, "-o", path).stderr == ""
    parsed_conllu = path.read_text()
    assert parse_sentences(parsed_conllu)[0].heads == [2, 0]
    assert_cli_error(run_cli("parse", path, "--output", "tree", "-o", path), "is also an input")
    assert path.read_text() == parsed_conllu


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("lexicon -o a < a", "a is also an input"),
        ("enhance a >> a", "the target of stdout"),
        ("enhance --lang en -o a <&-", "stdin is closed"),
        ("enhance --lang en a >&-", "stdout is closed"),
    ],
)
def test_cli_destructive_redirection_is_rejected(tmp_path, command_line, expected_message):
    (tmp_path / "a").write_text(TREE_CONLLU)
    assert_cli_error(run_in_shell(command_line, tmp_path), expected_message)
    assert read_directory(tmp_path) == {"a": TREE_CONLLU}


@pytest.mark.parametrize(("name", "sentence_count"), [("a", 1), ("missing", 0)])
def test_cli_closed_stderr_does_not_affect_stdout(tmp_path, name, sentence_count):
    (tmp_path / "a").write_text(TREE_CONLLU)
    result = run_in_shell(f"enhance --lang en {name} 2>&-", tmp_path)
    assert len(parse_sentences(result.stdout)) == sentence_count


@pytest.fixture
def model_and_staging_directories(tmp_path):
    """Provide a model directory, in which one file is a symlink to another model, and a staging directory."""
    for name in ("model/notes", "model/obsolete", "other/weights", "staging/weights"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "model/weights").symlink_to(tmp_path / "other/weights")
    return tmp_path / "model", tmp_path / "staging"


def test_replace_directory_keeps_unrelated_files_and_symlinks(model_and_staging_directories, tmp_path):
    model_directory, staging_directory = model_and_staging_directories
    (model_directory / "data").symlink_to("unmounted")
    replace_directory(model_directory, staging_directory, obsolete_names=["obsolete"])
    assert (model_directory / "data").readlink().name == "unmounted"
    (model_directory / "data").unlink()
    assert read_directory(model_directory) == {"notes": "model/notes", "weights": "staging/weights"}
    assert read_directory(tmp_path / "other") == {"weights": "other/weights"}


@pytest.mark.parametrize(
    ("function_name", "failing_call_number", "error"),
    [("fsync", 1, OSError(errno.ENOSPC, "full")), ("rename", 2, KeyboardInterrupt())],
)
def test_replace_directory_failure_keeps_original(
    model_and_staging_directories, tmp_path, monkeypatch, function_name, failing_call_number, error
):
    model_directory, staging_directory = model_and_staging_directories
    original_contents = read_directory(model_directory)
    original_function = getattr(os, function_name)
    calls = []

    def call_or_raise(*arguments):
        calls.append(arguments)
        if len(calls) == failing_call_number:
            raise error
        return original_function(*arguments)

    monkeypatch.setattr(os, function_name, call_or_raise)
    with pytest.raises(type(error)):
        replace_directory(model_directory, staging_directory)
    assert read_directory(model_directory) == original_contents
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "other", "staging"]
