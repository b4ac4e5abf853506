"""Bracket notation for chunks: [NP The dog] [VP barked] ."""

from treewright.document.sentence import Sentence
from treewright.render.terminal_tree import escape_control_characters


def format_brackets(sentence: Sentence) -> str:
    """Return the words of `sentence` as one line, with each chunk in labelled brackets.

    Control characters are escaped, so that a terminal does not interpret them.
    """
    forms = sentence.forms[:]
    for chunk in sentence.chunks:
        forms[chunk.first - 1] = f"[{chunk.label} {forms[chunk.first - 1]}"
        forms[chunk.last - 1] += "]"
    return escape_control_characters(" ".join(forms)) + "\n"
