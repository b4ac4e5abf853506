import shlex
import sys

import psutil
import pytest

from treewright import InputError, TreewrightWarning
from treewright.transfer.translator import TranslationFailure, Translator

TEXTS = ["one", "two", "a bad one", "four", "70002", "six"]


def build_script_command(body):
    """Return a translator command that runs `body` with its input in `lines`."""
    program = f"import sys, time\nlines = sys.stdin.read().splitlines()\n{body}"
    return shlex.join([sys.executable, "-I", "-S", "-X", "utf8", "-c", program])


def build_per_line_command(body):
    """Return a translator command that runs `body` for each `line` and then prints it in upper case."""
    return build_script_command(f"for line in lines:\n {body}\n print(line.upper(), flush=True)")


@pytest.mark.parametrize(
    ("command", "expected_reason"),
    [
        (build_per_line_command("if 'bad' in line: continue"), "returned no translation"),
        (build_per_line_command("if 'bad' in line: sys.exit('no such word')"), "status 1 (no such word)"),
        (build_per_line_command("if 'bad' in line: print('half'); sys.exit(3)"), "status 3"),
        (build_per_line_command("if 'bad' in line: sys.stdout.buffer.write(b'\\xff'); continue"), "UTF-8"),
        (
            build_script_command("if 'bad' not in ''.join(lines): print('\\n'.join(lines).upper())"),
            "returned no translation",
        ),
        (build_per_line_command("if 'bad' in line: line *= 100"), "times the length of its input"),
        # The output has as many lines as the input, but one is dropped and another is inserted.
        (
            build_per_line_command("if 'bad' in line: continue\n if line == 'four': print()"),
            "returned no translation",
        ),
    ],
)
def test_translator_failure_on_one_sentence_does_not_affect_others(command, expected_reason):
    with pytest.warns(TreewrightWarning, match="'a bad one'; such sentences are translated in fragments"):
        *results, failure = Translator(command).translate_texts([*TEXTS, "bad"])
    assert expected_reason in failure.reason
    assert results == ["ONE", "TWO", "A bad ONE", "FOUR", "70002", "SIX"]


def test_translator_length_limit_translates_every_word_and_warns_once():
    command = build_per_line_command("if len(line.split()) > 3: sys.exit('too long')")
    texts = ["one two three, four five", "a b c d"]
    with pytest.warns(TreewrightWarning, match=r"status 1 \(too long\)") as warnings:
        assert Translator(command).translate_texts(texts) == [text.upper() for text in texts]
    assert len(warnings) == 1


def test_translator_failing_fragments_of_first_sentence_do_not_abort_run():
    failure, translation = Translator("grep -v bad").translate_texts(
        [" ".join(f"bad{index}" for index in range(40)), "two"]
    )
    assert isinstance(failure, TranslationFailure)
    assert translation == "two"


def test_translator_failing_first_sentence_is_retried_before_run_limit():
    command = shlex.join(["sh", "-c", 'text=$(cat); [ "${#text}" -lt 6 ] && echo "$text"'])
    texts = [f"sent{index % 10} text" for index in range(40)]
    with pytest.warns(TreewrightWarning, match="in fragments"):
        assert Translator(command).translate_texts(texts) == texts


@pytest.mark.parametrize(
    "body",
    [
        "print(' '.join(lines).upper())",
        "print('\\n'.join(filter(None, lines)).upper())",
        "print(lines[0].upper())",
        "print('\\n'.join(reversed(lines)).upper())",
        "print('\\n'.join(lines).upper().replace(' ', '\\n'))",
        "print('\\r\\n'.join(line + '.' if line == '70003' else line.upper() for line in lines))",
        "print(*(line.upper() for line in lines if line != '70001'), sep='\\n')",
    ],
)
def test_translator_merged_split_or_reordered_lines_stay_paired(body):
    assert Translator(build_script_command(body)).translate_texts(TEXTS) == [text.upper() for text in TEXTS]


def test_translator_timeout_kills_child_processes(tmp_path):
    pid_path = tmp_path / "child.pid"
    blocking_script = f"sleep 600 & echo $! > {shlex.quote(str(pid_path))}; wait"
    command = shlex.join(
        ["sh", "-c", f'while read -r x; do [ "$x" = "bad one" ] && {{ {blocking_script}; }}; echo "$x"; done']
    )
    first_result, failure, last_result = Translator(command, timeout_seconds=0.7).translate_texts(
        ["one", "bad one", "two"]
    )
    assert first_result == "one"
    assert last_result == "two"
    assert "exceeded the timeout (--timeout) of 0.7 seconds" in failure.reason
    child_pid = int(pid_path.read_text())
    assert not psutil.pid_exists(child_pid) or psutil.Process(child_pid).status() == psutil.STATUS_ZOMBIE


def test_translator_reliable_command_receives_large_batches(tmp_path):
    log_path = tmp_path / "runs.log"
    texts = [f"sentence {index}" for index in range(300)]
    command = shlex.join(["sh", "-c", 'echo >> "$0"; cat', str(log_path)])
    assert Translator(command).translate_texts(texts) == texts
    run_count = len(log_path.read_text())
    assert run_count <= 5


def test_translator_input_is_one_nfc_line_without_stress_marks():
    assert Translator("cat").translate_texts(["вада\u0301 і\u2028cafe\u0301"]) == ["вада і caf\u00e9"]


def test_translator_shell_syntax_in_text_is_not_executed(tmp_path):
    texts = [f"$(touch {tmp_path}/x); `id`"]
    assert Translator("cat").translate_texts(texts) == texts
    assert not any(tmp_path.iterdir())


def test_translator_earlier_failure_is_passed_through():
    texts = ["one", "two", TranslationFailure("earlier")]
    assert Translator("cat").translate_texts(texts) == texts


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("", "does not name an executable"),
        ("no-such-translator", "does not name an executable"),
        ("cat 'x", "cannot be split"),
        ("cat | cat", "not run by a shell"),
    ],
)
def test_translator_invalid_command_raises_on_construction(command, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Translator(command)


def test_translator_always_failing_command_raises_input_error():
    with pytest.raises(InputError, match=r"status 1.*translated no sentence"):
        Translator("false").translate_texts(["a sentence"] * 1000)


@pytest.mark.parametrize(
    ("arguments", "expected_arguments"),
    [
        (r"C:\models\new\be.bin", [r"C:\models\new\be.bin"]),
        (r'"D:\My Models\" --config=..\mt.ini', ["D:\\My Models\\", r"--config=..\mt.ini"]),
        (r"\\server\share\be.bin data\be.txt", [r"\\server\share\be.bin", r"data\be.txt"]),
        (r"my\ model \"quoted\" #1", ["my model", '"quoted"', "#1"]),
    ],
)
def test_translator_windows_path_keeps_backslashes(arguments, expected_arguments):
    command = build_script_command("print(*sys.argv[1:], sep=';')")
    assert Translator(f"{command} {arguments}").translate_texts(["a"]) == [";".join(expected_arguments)]


@pytest.mark.parametrize(
    ("text", "output", "expected_translation"),
    [
        ("Кот бачыў зорку.", "Кот *бачыў #звезда @зорка.", "Кот бачыў звезда зорка."),
        ("*новы* *зыркатун* 5*3", "*новый* **зыркатун* 5*3", "*новый* *зыркатун* 5*3"),
        ("#тэг кот@x.by", "#*тэг кот@*x.*by", "#тэг кот@x.by"),
        ("Дом №5, 2 × 3", "House #5, 2*3", "House #5, 2*3"),
    ],
)
def test_translator_removes_only_apertium_error_marks(text, output, expected_translation):
    command = build_script_command(f"print({output!r})")
    assert Translator(command).translate_texts([text]) == [expected_translation]
