"""Request and response models of the JSON API. Their names appear in OpenAPI, and must not change."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from treewright.formats.records import OnError
from treewright.runtime.options import Enhance


class Strict(BaseModel):
    """A model that rejects unknown fields, so that a misspelled option is not silently ignored."""

    # A length limit makes pydantic decode each string, and therefore reject unpaired surrogates.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, str_max_length=1 << 30)


class HintRequest(Strict):
    """A hint for the head or label of one word."""

    sentence: int = Field(1, ge=1)
    """The 1-based number of the sentence in the text."""
    dependent: int
    """The 1-based id of the dependent word."""
    head: int | None = None
    """The id of the head word, or 0 for the root."""
    deprel: str | None = None
    """A relation of UD with an optional subtype, or a label of the model."""
    sure: bool = True
    """A sure hint is a hard constraint. A soft hint is only an input to the network."""


class Settings(Strict):
    """Options shared by the parse requests."""

    model: str | None = None
    """A model name that /health lists. Default: the first model."""
    lang: str | None = None
    """A language code, or candidates for detection such as `en,pt`. Default: `--lang`, or else detected."""
    input: Literal["text", "lines", "tokens", "conllu", "html", "markdown"] = "text"
    task: Literal["tokenize", "tag", "parse"] = "parse"
    """The last stage to run."""
    enhance: Enhance = Enhance.rules
    split_lines: bool = False
    """If true, every line break ends a sentence."""
    chunks: bool = False
    terms: bool = False
    """If true, the terms of the server's lexicons are also written to MISC."""
    phrases: bool = False
    triples: bool = False


class ParseRequest(Settings):
    """A request to parse one text."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"text": "I saw men with hats.", "hints": [{"dependent": 5, "head": 2}]}]
        }
    )

    text: str
    hints: list[HintRequest] = Field([], max_length=100_000)
    overwrite: bool = False
    """For CoNLL-U input: replace the given annotation, except in pinned cells and done sentences."""
    output: Literal["json", "conllu", "csv", "svg", "tikz"] = "json"


class BatchRecord(BaseModel):
    """A batch item with an id. Its other fields are ignored unless `keep_fields` lists them."""

    model_config = ConfigDict(extra="allow")

    id: str | int | float | None = None
    text: str | list[str] | list[list[str]] | None


class BatchRequest(Settings):
    """A request to parse several texts."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["Dogs bark.", "Eu gosto do mar."]}]})

    texts: list[SkipValidation[str | list[str] | list[list[str]] | BatchRecord | None]] = Field(
        max_length=100_000
    )
    """Each item is a text, a list of tokens, one such list per sentence, a record, or null for no text."""
    keep_fields: list[str] = Field([], max_length=100)
    """The fields of each record to copy to its document."""
    on_error: OnError = OnError.stop
    """With `record`, an invalid item produces a document with an `error`, and the others are parsed."""


class Word(BaseModel):
    """A syntactic word with its CoNLL-U columns."""

    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: dict[str, str]
    head: int | None
    deprel: str | None
    deps: str | None
    misc: str | None
    span: tuple[int, int] | None
    confidence: float | None


class MultiwordToken(BaseModel):
    """A token that covers the words `first` to `last`."""

    first: int
    last: int
    form: str
    misc: str | None


class EmptyNode(BaseModel):
    """An empty node of the enhanced graph."""

    id: str
    form: str | None
    lemma: str | None
    upos: str | None
    deps: str | None


class Phrase(BaseModel):
    """The words `first` to `last`, headed by the word `head`."""

    text: str
    first: int
    last: int
    head: int
    span: tuple[int, int] | None


class Chunk(Phrase):
    """A phrase with a chunk label."""

    label: str


class Term(Phrase):
    """A phrase that matches a term of a lexicon, with its label if it has one."""

    label: str | None


class Triple(BaseModel):
    """A subject, predicate and object, with character offsets."""

    subject: str
    subject_start: int | None
    subject_end: int | None
    predicate: str
    predicate_start: int | None
    predicate_end: int | None
    object: str | None
    object_start: int | None
    object_end: int | None
    lemma: str
    relation: str | None
    preposition: str | None
    negated: bool
    passive: bool


class Sentence(BaseModel):
    """A parsed sentence."""

    id: str | None
    text: str
    lang: str | None
    words: list[Word]
    multiword_tokens: list[MultiwordToken]
    empty_nodes: list[EmptyNode]
    extra_columns: dict[str, list[str]] = {}
    chunks: list[Chunk] = []
    terms: list[Term] = []
    phrases: list[Phrase] = []
    triples: list[Triple] = []


class Document(BaseModel):
    """The sentences of one text."""

    sentences: list[Sentence]


class BatchDocument(Document):
    """The sentences of one batch item, or its error. The document of a record also has its id."""

    id: str | int | float | None = None
    fields: dict[str, Any] = {}
    error: str | None = None


class Answer(BaseModel):
    """Fields shared by the parse responses."""

    model: str
    warning: str | None = None
    """Present if the text is in a language or script that the model does not support."""


class ParseResponse(Answer, Document):
    """The response of /parse."""


class BatchResponse(Answer):
    """The response of /parse/batch."""

    documents: list[BatchDocument]


class Health(BaseModel):
    """The response of /health."""

    status: Literal["ok"] = "ok"
    version: str
    models: dict[str, list[str]]
    """The language codes of each model, by model name."""


class Problem(BaseModel):
    """An error response."""

    detail: str
