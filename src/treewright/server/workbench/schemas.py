"""The base classes of the workbench's request bodies. Field names are the JSON keys that the page sends."""

from pydantic import Field

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.formats.conllu import parse_conllu_string
from treewright.server.rest.schemas import Strict


class WorkbenchRequest(Strict):
    """The fields of every request."""

    lang: str | None = None
    has_graphs: bool = True


class SentencesRequest(WorkbenchRequest):
    """A request that contains sentences of the page."""

    conllu: str = Field(min_length=1)

    def parse_sentences(self) -> list[Sentence]:
        """Return the sentences of `conllu`."""
        return parse_request_conllu(self.conllu)


def parse_request_conllu(conllu: str) -> list[Sentence]:
    """Return at least one sentence. Line numbers of the request are meaningless, so `origin` is None."""
    sentences = parse_conllu_string(conllu, "the request")
    if not sentences:
        raise InputError("conllu contains no sentence")
    for sentence in sentences:
        sentence.source_info.origin = None
    return sentences
