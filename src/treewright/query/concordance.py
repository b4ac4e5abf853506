"""A match as one line of a keyword-in-context concordance."""

from rich.cells import cell_len

from treewright.document.attributes import has_space_after
from treewright.document.sentence import EmptyNode, Word
from treewright.query.match import Match
from treewright.render.terminal_tree import escape_control_characters

_LEFT_CONTEXT_WIDTH = 28
_RIGHT_CONTEXT_WIDTH = 48
_ELLIPSIS = "…"
# Control characters cannot occur in escaped text, so they can mark the matches until the line is padded.
_MATCH_START, _MATCH_END = "\x01", "\x02"
_PLAIN_MARKS = str.maketrans({_MATCH_START: "[", _MATCH_END: "]"})
_COLOUR_MARKS = str.maketrans({_MATCH_START: "\x1b[1;31m[", _MATCH_END: "]\x1b[0m"})


def get_sentence_name(match: Match) -> str:
    """Return the id of the sentence of `match`, or else its `file:line`."""
    return match.sentence.id or match.sentence.source_info.origin or ""


def format_concordance_line(match: Match, *, use_colour: bool = False) -> str:
    """Return the matched words in brackets, aligned on the first one, and then the sentence id.

    The context is truncated to a fixed width. The text between the matched words is never truncated.
    """
    text = _mark_matched_words(match)
    start, end = (text.find(_MATCH_START), text.rfind(_MATCH_END) + 1) if _MATCH_START in text else (0, 0)
    left_text = _truncate_to_width(text[:start][::-1], _LEFT_CONTEXT_WIDTH)[::-1]
    marked_width = cell_len(text[start:end].translate(_PLAIN_MARKS))
    right_text = _truncate_to_width(text[end:], max(_RIGHT_CONTEXT_WIDTH - marked_width, 1))
    marked_text = text[start:end].translate(_COLOUR_MARKS if use_colour else _PLAIN_MARKS)
    left_padding = " " * (_LEFT_CONTEXT_WIDTH - cell_len(left_text))
    right_padding = " " * (_RIGHT_CONTEXT_WIDTH - marked_width - cell_len(right_text))
    name = escape_control_characters(get_sentence_name(match))
    return f"{left_padding}{left_text}{marked_text}{right_text}{right_padding}  {name}".rstrip(" ") + "\n"


def _mark_matched_words(match: Match) -> str:
    """Return the escaped text. A multiword token that contains a match is replaced by its words."""
    sentence, nodes = match.sentence, match.nodes.values()
    forms = sentence.forms[:]
    if not "".join(forms).isprintable():
        forms = list(map(escape_control_characters, forms))
    spaces = [" " if misc == "_" or has_space_after(misc) else "" for misc in sentence.misc]
    marked_ids = {node.id for node in nodes if isinstance(node, Word)}
    for word_id in marked_ids:
        forms[word_id - 1] = f"{_MATCH_START}{forms[word_id - 1]}{_MATCH_END}"
    for token in sentence.multiword_tokens:
        spaces[token.last - 1] = " " if has_space_after(token.misc) else ""
        if marked_ids.isdisjoint(range(token.first, token.last + 1)):
            blanks = [""] * (token.last - token.first)
            forms[token.first - 1 : token.last] = [*blanks, escape_control_characters(token.form)]
            spaces[token.first - 1 : token.last - 1] = blanks
    fragments = ["", *map(str.__add__, forms, spaces)]
    for node in sentence.empty_nodes:
        if any(isinstance(matched_node, EmptyNode) and matched_node.id == node.id for matched_node in nodes):
            fragments[node.after] += f"{_MATCH_START}({escape_control_characters(node.form)}){_MATCH_END} "
    return "".join(fragments).rstrip(" ")


def _truncate_to_width(text: str, width: int) -> str:
    """Return the start of `text` in at most `width` terminal cells, with an ellipsis if it is shortened."""
    if len(text) <= 2 * width and cell_len(text) <= width:
        return text
    text = text[: width - 1]
    while cell_len(text) >= width:
        text = text[:-1]
    return text + _ELLIPSIS
