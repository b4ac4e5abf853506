import pytest
from support.helpers import format_sentences, parse_sentences

from treewright.rules.enhanced.enhancer import Enhancer
from treewright.server.workbench.edit_types import Edit
from treewright.server.workbench.editor import Editor


@pytest.fixture(scope="module")
def editor(nlp):
    return Editor(nlp.with_options(enhance="none", threads=1), Enhancer())


@pytest.fixture(scope="module")
def apply_edits(editor):
    """A function that applies edit tuples in order. Like the page, it serializes to CoNLL-U after each."""

    def apply_edits(sentences, *edits):
        for edit in edits:
            sentences = parse_sentences(format_sentences(editor.apply_edit(Edit(*edit), sentences).sentences))
        return sentences

    return apply_edits
