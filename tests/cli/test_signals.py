import signal
import subprocess
import sys

import pytest

# Sends SIGINT to its own process when the import of a module starts.
SCRIPT = """
import signal, sys

def interrupt_import(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise {exception} from None

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt_import)
from treewright.cli import main
main()
"""


@pytest.mark.parametrize(
    ("module", "exception", "expected_status"),
    [
        ("treewright.cli.command_table", "KeyboardInterrupt", -signal.SIGINT),
        ("treewright.document.sentence", "KeyboardInterrupt", 130),
        ("typer", "KeyboardInterrupt", -signal.SIGINT),
        ("numpy", "KeyboardInterrupt", 130),
        ("numpy", "ImportError('initialization failed')", 130),
    ],
)
def test_main_interrupted_during_import_prints_no_traceback(module, exception, expected_status):
    command = [sys.executable, "-c", SCRIPT.format(module=module, exception=exception), "parse"]
    result = subprocess.run(command, input="", capture_output=True, text=True)
    assert result.stderr.strip() == ""
    assert result.returncode == expected_status
