"""Lookup of the bundled rule files."""

from pathlib import Path

NEUTRAL_LANGUAGE = "und"

_LANGUAGES_DIRECTORY = Path(__file__).parent.parent / "languages"


def find_bundled_file(lang: str, file_name: str) -> Path | None:
    """Return the path of the bundled rule file `file_name` for `lang`, or None if there is none.

    `lang` is only compared with directory names, and never becomes part of a path.
    """
    return {path.parent.name: path for path in _LANGUAGES_DIRECTORY.glob(f"*/{file_name}")}.get(lang)
