"""Split a translator's command line into arguments."""

import os
import re
import shlex
import shutil

from treewright.errors import InputError

_SHELL_OPERATORS = frozenset({"|", "&&", ">", "<"})
# The start of a path with a drive letter, of a UNC path, or of a path relative to "." or "..".
_WINDOWS_PATH_PATTERN = re.compile(r"""(?:^|[\s"'=])(?:[A-Za-z]:\\|\\\\\w[\w.-]*\\|\.\.?\\)""")


def split_command(command: str) -> list[str]:
    """Return the arguments of `command`, or raise `InputError` if it cannot be run without a shell.

    Quotes follow POSIX shell rules. A backslash is an ordinary character on Windows, and in a command that
    contains a Windows path, as one that calls a Windows program from WSL does.
    """
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or _WINDOWS_PATH_PATTERN.search(command):
        lexer.escape = ""
    try:
        arguments = list(lexer)
    except ValueError as error:
        raise InputError(f"the translator {command!r} cannot be split into arguments: {error}") from None
    if not arguments or not shutil.which(arguments[0]):
        raise InputError(f"the translator {command!r} does not name an executable program")
    if _SHELL_OPERATORS.intersection(arguments):
        raise InputError(
            f"the translator {command!r} is not run by a shell; "
            "pass several commands in translate (--translate) to chain them"
        )
    return arguments
