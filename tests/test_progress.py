"""Progress reporting and deduplicated warnings."""

import io
import sys
import threading

import pytest

from treewright import TreewrightWarning, progress
from treewright.progress import WarningDeduplicator, track_progress


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("total", [None, 3])
def test_track_progress_terminal_displays_label_without_thread(monkeypatch, total):
    terminal = FakeTerminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    initial_threads = set(threading.enumerate())
    new_threads = [
        set(threading.enumerate()) - initial_threads for _ in track_progress("abc", "words", total=total)
    ]
    assert new_threads == [set()] * 3
    assert "words" in terminal.getvalue()


@pytest.mark.parametrize(("total", "expected_steps"), [(None, []), (5, ["step 4 of 5", "step 5 of 5"])])
def test_track_progress_redirected_stderr_logs_only_with_total(monkeypatch, total, expected_steps):
    messages = []
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(progress, "_LOG_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(progress.logger, "info", lambda template, *values: messages.append(template % values))
    assert list(track_progress("ab", "parser", total=total, completed_count=3)) == ["a", "b"]
    assert [message.partition(",")[0] for message in messages] == [
        f"parser: {step}" for step in expected_steps
    ]


def test_warning_deduplicator_warns_once_per_key():
    deduplicator = WarningDeduplicator()
    with pytest.warns(TreewrightWarning) as recorded_warnings:
        for key, message in [("a", "first"), ("a", "second"), ("b", "third")]:
            deduplicator.warn_once(key, message)
    assert [str(warning.message) for warning in recorded_warnings] == ["first", "third"]
