"""A sentence whose words a worker process has already formatted for output."""

from dataclasses import dataclass

from treewright.document.sentence import Sentence


@dataclass(slots=True, repr=False)
class PreformattedSentence(Sentence):
    """A sentence of raw text that only the writer of one format may receive.

    It keeps what the writer needs to number and join sentences: `forms`, the comments, the non-word rows,
    the span, and the last word's DEPS and MISC. The other columns are empty.
    """

    formatted_words: str = ""
    """The JSON array of the words, their SVG drawing, or their CoNLL-U rows.

    The rows lack the last MISC cell, which can still change.
    """
