"""Read lemma lists: tab-separated rows of form, lemma and UPOS."""

from collections.abc import Iterator

from treewright.document.sentence import Sentence
from treewright.document.tagsets import UPOS_TAGS
from treewright.errors import InputError
from treewright.filesystem.text_files import get_base_name, open_text
from treewright.training.datasets.corpus import Corpus
from treewright.training.recipe import LemmaList

_HEADER = ["form", "lemma", "upos"]


def read_lemma_lists(lemma_lists: list[LemmaList], encoding: str) -> list[Corpus]:
    """Return one corpus per file, with a sentence of one word for each row."""
    return [
        Corpus(get_base_name(path).stem, lemma_list.lang, _read_rows(path, encoding))
        for lemma_list in lemma_lists
        for path in lemma_list.files
    ]


def _read_rows(path: str, encoding: str) -> Iterator[Sentence]:
    with open_text(path, encoding) as lines:
        for line_number, line in enumerate(lines, 1):
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
            if cells == [""] or list(map(str.lower, cells)) == _HEADER:
                continue
            if len(cells) != len(_HEADER) or not all(cells) or cells[-1].upper() not in UPOS_TAGS:
                raise InputError(
                    f"{path}:{line_number}: a row must be a tab-separated form, lemma and UPOS tag, "
                    f"but it is {line.strip()[:80]!r}"
                )
            form, lemma, upos = cells
            sentence = Sentence.from_forms([form])
            sentence.lemmas, sentence.upos = [lemma], [upos.upper()]
            yield sentence
