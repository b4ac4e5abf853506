"""Run a translator subprocess, and pair each sentence with its translation even if lines are lost."""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import regex

from treewright.errors import InputError
from treewright.normalization import STRESS_MARK_PATTERN, normalize_nfc
from treewright.progress import WarningDeduplicator
from treewright.transfer.fragments import translate_in_fragments
from treewright.transfer.options import DEFAULT_TRANSLATOR_TIMEOUT
from treewright.transfer.translator_command import split_command

_MAX_TIMEOUT_SECONDS = 86_400
_INITIAL_BATCH_SIZE = 16
_MAX_BATCH_SIZE = 512
# The batch size doubles after a successful run that used less than this fraction of the timeout.
_FAST_RUN_TIMEOUT_FRACTION = 0.25
# A translator that has not yet translated any sentence raises an error after this many runs or timeouts.
_MAX_FAILED_RUN_COUNT = 30
_MAX_TIMEOUT_COUNT = 3
# An output longer than ratio * input length + margin indicates a translator with repeating output.
_MAX_LENGTH_RATIO = 8
_LENGTH_MARGIN_CHARACTER_COUNT = 200
_MAX_STDERR_EXCERPT_CHARACTER_COUNT = 200
_MAX_TEXT_EXCERPT_CHARACTER_COUNT = 60
_MAX_CACHED_FRAGMENT_COUNT = 10_000
_FRAGMENT_WARNING_KEY = "fragments"
_FIRST_SENTINEL_ID = 70_001
# Translators split a word at a stress mark.
_STRESS_MARK = regex.compile(STRESS_MARK_PATTERN)
_WHITESPACE_OR_CONTROL = regex.compile(r"[\s\p{Cc}]+")
_NON_ALPHANUMERIC = regex.compile(r"\W+")
# Apertium marks an unknown word with "*", an untranslated lemma with "@" and an uninflected one with "#".
_MARKED_WORD = regex.compile(r"(?P<prefix>[*@#]*)(?P<mark>[*@#])(?P<word>\d*\p{L}\w*)")


class TranslationFailure(NamedTuple):
    """The result for a sentence that could not be translated."""

    reason: str
    is_timeout: bool = False


class Translator:
    """A wrapper that runs `command` on batches of sentences, which are passed only on stdin.

    Sentences are separated by a numeric sentinel line between blank lines. Only an output line between two
    consecutive sentinels is accepted. The other sentences are retried in smaller batches, and finally one at
    a time without sentinels. A sentence that still fails is translated in fragments, unless it timed out.
    """

    def __init__(self, command: str, timeout_seconds: float = DEFAULT_TRANSLATOR_TIMEOUT) -> None:
        self._arguments = split_command(command)
        if not 0 < timeout_seconds <= _MAX_TIMEOUT_SECONDS:
            raise InputError(
                f"timeout (--timeout) is {timeout_seconds:g}, but it must be greater than 0 and at most "
                f"{_MAX_TIMEOUT_SECONDS} seconds"
            )
        self._command = command
        self._timeout_seconds = timeout_seconds
        self._batch_size = _INITIAL_BATCH_SIZE
        self._has_succeeded = False
        self._run_count = 0
        self._timeout_count = 0
        self._translate_fragment = lru_cache(_MAX_CACHED_FRAGMENT_COUNT)(self._run_fragment)
        self._warnings = WarningDeduplicator()

    def translate_texts(self, texts: Sequence[str | TranslationFailure]) -> list[str | TranslationFailure]:
        """Return one result per text. Failures are passed through, so that translators can be chained."""
        results = list(texts)
        line_by_index = {
            index: _normalize_line(text) for index, text in enumerate(texts) if isinstance(text, str)
        }
        pending_batches = deque([list(line_by_index)] if line_by_index else [])
        while pending_batches:
            batch = pending_batches.popleft()
            if len(batch) > self._batch_size:
                pending_batches.extendleft([batch[self._batch_size :], batch[: self._batch_size]])
                continue
            start_time = time.monotonic()
            batch_results = self._translate_batch([line_by_index[index] for index in batch])
            for index, result in zip(batch, batch_results, strict=True):
                results[index] = result
            failed_indices = [index for index in batch if isinstance(results[index], TranslationFailure)]
            if failed_indices:
                self._batch_size = max(self._batch_size // 2, 1)
                if len(batch) > 1:
                    pending_batches.extendleft(reversed(self._split_for_retry(failed_indices, len(batch))))
                elif isinstance(failure := results[batch[0]], TranslationFailure) and not failure.is_timeout:
                    results[batch[0]] = self._recover_sentence(line_by_index[batch[0]], failure)
            elif time.monotonic() - start_time < self._timeout_seconds * _FAST_RUN_TIMEOUT_FRACTION:
                self._batch_size = min(2 * self._batch_size, _MAX_BATCH_SIZE)
        return results

    def _recover_sentence(self, line: str, failure: TranslationFailure) -> str | TranslationFailure:
        """Return the translation of `line` from its fragments, or `failure` if there is none."""
        translation = translate_in_fragments(line, self._translate_fragment)
        if translation is None:
            return failure
        self._warnings.warn_once(
            _FRAGMENT_WARNING_KEY,
            f"{failure.reason} for {line[:_MAX_TEXT_EXCERPT_CHARACTER_COUNT]!r}; such sentences are "
            "translated in fragments, and a word that fails on its own is copied",
        )
        return translation

    def _run_fragment(self, fragment: str) -> str | None:
        (result,) = self._translate_batch([fragment], is_fragment=True)
        return result if isinstance(result, str) else None

    def _split_for_retry(self, failed_indices: list[int], batch_size: int) -> list[list[int]]:
        # A translator that stopped early most likely failed on the first sentence without a translation.
        should_isolate_first = len(failed_indices) < batch_size or not self._has_succeeded
        split_index = 1 if should_isolate_first else len(failed_indices) // 2
        return [batch for batch in (failed_indices[:split_index], failed_indices[split_index:]) if batch]

    def _translate_batch(
        self, lines: list[str], *, is_fragment: bool = False
    ) -> list[str | TranslationFailure]:
        previous_timeout_count = self._timeout_count
        if len(lines) == 1:
            output, error_message = self._run_process(lines[0] + "\n")
            translations = [None if error_message else _normalize_line(output)]
        else:
            sentinel_ids = _generate_sentinel_ids(lines)
            input_lines = [line for pair in zip(sentinel_ids, lines, strict=False) for line in pair]
            output, error_message = self._run_process("\n\n".join([*input_lines, sentinel_ids[-1]]) + "\n")
            translations = _extract_translations(sentinel_ids, output)
        run_failure = self._create_failure(
            error_message or "returned no translation",
            is_timeout=self._timeout_count > previous_timeout_count,
        )
        self._has_succeeded = self._has_succeeded or any(translations)
        self._run_count += not is_fragment  # The fragments of one sentence must not abort the others.
        if not self._has_succeeded and (
            self._run_count >= _MAX_FAILED_RUN_COUNT or self._timeout_count >= _MAX_TIMEOUT_COUNT
        ):
            raise InputError(f"{run_failure.reason}; it translated no sentence in {self._run_count} attempts")
        length_failure = self._create_failure(
            f"returned more than {_MAX_LENGTH_RATIO} times the length of its input"
        )
        results: list[str | TranslationFailure] = []
        for line, translation in zip(lines, translations, strict=True):
            if not translation:
                results.append(run_failure)
            elif len(translation) > _MAX_LENGTH_RATIO * len(line) + _LENGTH_MARGIN_CHARACTER_COUNT:
                results.append(length_failure)
            else:
                results.append(_remove_error_marks(translation, line))
        return results

    def _create_failure(self, error_message: str, *, is_timeout: bool = False) -> TranslationFailure:
        return TranslationFailure(f"the translator {self._command!r} {error_message}", is_timeout)

    def _run_process(self, input_text: str) -> tuple[str, str | None]:
        """Run the translator once, and return its stdout and an error message, which is None on success."""
        pipe = subprocess.PIPE
        # A separate process group allows the child processes of a script to be killed with it.
        with subprocess.Popen(
            self._arguments, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0
        ) as process:
            try:
                stdout, stderr = process.communicate(input_text.encode(), self._timeout_seconds)
            except BaseException as error:
                _kill_process_group(process)
                if not isinstance(error, subprocess.TimeoutExpired):
                    raise
                self._timeout_count += 1
                partial_output = (error.output or b"").decode(errors="replace")
                return (
                    partial_output,
                    f"exceeded the timeout (--timeout) of {self._timeout_seconds:g} seconds",
                )
        try:
            output = stdout.decode("utf-8-sig")
        except UnicodeError:
            return "", "wrote output that is not valid UTF-8"
        if not process.returncode:
            return output, None
        return output, _format_exit_error(process.returncode, stderr)


def _format_exit_error(exit_status: int, stderr: bytes) -> str:
    """Describe a failed run, quoting the last stderr line that mentions an error, or else the last line."""
    stderr_lines = _split_nonempty_lines(stderr.decode(errors="replace"))
    error_lines = [line for line in stderr_lines if "error" in line.lower()] or stderr_lines
    excerpt = f" ({error_lines[-1][:_MAX_STDERR_EXCERPT_CHARACTER_COUNT]})" if error_lines else ""
    return f"failed with status {exit_status}{excerpt}"


def _kill_process_group(process: "subprocess.Popen[bytes]") -> None:
    if os.name != "posix":
        process.kill()
        return
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _normalize_line(text: str) -> str:
    """Return `text` as one NFC line without stress marks or control characters."""
    return _WHITESPACE_OR_CONTROL.sub(" ", _STRESS_MARK.sub("", normalize_nfc(text))).strip()


def _remove_error_marks(translation: str, line: str) -> str:
    """Remove the marks that Apertium prefixes to words, and keep the same characters of the input `line`."""

    def restore_word(match: regex.Match[str]) -> str:
        prefix, mark, word = match.groups()
        # An unknown word is copied, so it occurs in the input without the last mark.
        is_unknown_word = mark == "*" and match[0] not in line and prefix + word in line
        return prefix + word if is_unknown_word or mark not in line else match[0]

    return _MARKED_WORD.sub(restore_word, translation)


def _split_nonempty_lines(text: str) -> list[str]:
    return [line for line in map(_normalize_line, text.split("\n")) if line]


def _generate_sentinel_ids(lines: list[str]) -> list[str]:
    """Return `len(lines) + 1` numeric sentinels, none of which can be confused with a line."""
    used_ids = {_NON_ALPHANUMERIC.sub("", line) for line in lines}
    unused_ids = (candidate for candidate in map(str, count(_FIRST_SENTINEL_ID)) if candidate not in used_ids)
    return [next(unused_ids) for _ in range(len(lines) + 1)]


def _extract_translations(sentinel_ids: list[str], output: str) -> list[str | None]:
    """Return the line between each sentinel and the next, or None unless there is exactly one.

    Punctuation on a sentinel line is ignored, because translators may add it.
    """
    index_by_sentinel = {sentinel_id: index for index, sentinel_id in enumerate(sentinel_ids)}
    lines = _split_nonempty_lines(output)
    sentinel_indices = [index_by_sentinel.get(_NON_ALPHANUMERIC.sub("", line)) for line in lines]
    translations: list[str | None] = [None] * (len(sentinel_ids) - 1)
    for line, previous_index, current_index, next_index in zip(
        lines[1:], sentinel_indices, sentinel_indices[1:], sentinel_indices[2:], strict=False
    ):
        if previous_index is not None and current_index is None and next_index == previous_index + 1:
            translations[previous_index] = line
    return translations
