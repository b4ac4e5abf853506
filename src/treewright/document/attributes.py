"""The syntax of `Name=Value|…` cells and `# key = value` comments, and the spacing attributes of MISC."""

import re

_ESCAPE_BY_CHARACTER = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": r"\\"}
_CHARACTER_BY_ESCAPE = {escape: character for character, escape in _ESCAPE_BY_CHARACTER.items()}
# Escaped surrogates are not decoded, because they cannot be written as UTF-8.
_ESCAPE_PATTERN = re.compile(r"\\[strnp\\]|\\u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}")


def parse_attributes(cell: str) -> dict[str, str]:
    """Parse a FEATS or MISC cell. An item without `=` gets an empty value."""
    if cell == "_":
        return {}
    return {name: value for name, _, value in (item.partition("=") for item in cell.split("|"))}


def split_attributes(cell: str) -> list[str]:
    """Return the items of a FEATS or MISC cell."""
    return [] if cell == "_" else cell.split("|")


def join_attributes(items: list[str]) -> str:
    """Return the FEATS or MISC cell that has `items`."""
    return "|".join(items) or "_"


def get_comment_key(line: str) -> str:
    """Return the key of a `# key = value` comment."""
    return line[1:].partition("=")[0].strip()


def replace_attribute(cell: str, name: str, value: str | None) -> str:
    """Return `cell` with `name` set to `value`, or removed if `value` is None. Other items are unchanged."""
    items = [] if cell == "_" else [item for item in cell.split("|") if not item.startswith(name + "=")]
    if value is not None:
        items.append(f"{name}={value}")
    return "|".join(items) or "_"


def has_space_after(misc: str) -> bool:
    """Return whether a MISC cell lacks `SpaceAfter=No`."""
    return "SpaceAfter=No" not in misc.split("|")


def encode_spacing(leading_whitespace: str, trailing_whitespace: str) -> str:
    """Return the MISC cell that records the whitespace around a token."""
    if trailing_whitespace == " ":
        misc = "_"
    elif trailing_whitespace:
        misc = f"SpacesAfter={escape_misc_value(trailing_whitespace)}"
    else:
        misc = "SpaceAfter=No"
    if leading_whitespace:
        return replace_attribute(misc, "SpacesBefore", escape_misc_value(leading_whitespace))
    return misc


def restore_spacing(form: str, misc: str) -> str:
    """Return the original text of a token, including the whitespace that `misc` records."""
    attributes = parse_attributes(misc)
    return (
        _unescape_misc_value(attributes.get("SpacesBefore", ""))
        + (_unescape_misc_value(attributes["SpacesInToken"]) if "SpacesInToken" in attributes else form)
        + _unescape_misc_value(attributes.get("SpacesAfter", " " if has_space_after(misc) else ""))
    )


def escape_misc_value(text: str) -> str:
    """Escape whitespace, `|` and backslashes, so that `text` can be the value of a MISC attribute."""
    return "".join(map(_escape_character, text))


def _escape_character(character: str) -> str:
    if character in _ESCAPE_BY_CHARACTER:
        return _ESCAPE_BY_CHARACTER[character]
    return f"\\u{ord(character):04X}" if character.isspace() else character


def _unescape_misc_value(value: str) -> str:
    return _ESCAPE_PATTERN.sub(
        lambda match: _CHARACTER_BY_ESCAPE.get(match[0]) or chr(int(match[0][2:], 16)), value
    )
