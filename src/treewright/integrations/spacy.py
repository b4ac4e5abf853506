"""A spaCy pipeline that tokenizes, tags and parses with treewright, and a component for other pipelines."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from typing import Any

import treewright
from treewright.errors import InputError
from treewright.extras import require_extra
from treewright.filesystem.text_files import PathLike

require_extra("spacy", "the spaCy pipeline")

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from treewright.integrations.spacy_component import ParserComponent
from treewright.integrations.spacy_conversion import convert_to_spacy_doc, iter_noun_chunks

_MULTILINGUAL_CODE = "xx"
_COMPONENT_NAME = "treewright"
_TOKENIZER_REGISTRY_NAME = "treewright.Parser.v1"


def load(model: PathLike = "base", **options: Any) -> Language:
    """Load a model as a spaCy pipeline.

    `options` are passed to `treewright.load`. If `lang` is set, tokens also get spaCy's `is_stop` flag.
    """
    _validate_task(options)
    try:
        vocab = spacy.blank(options.get("lang") or _MULTILINGUAL_CODE).vocab
    except ImportError:  # spaCy does not support this language
        vocab = spacy.blank(_MULTILINGUAL_CODE).vocab
    # The options are stored in spaCy's config, which accepts only JSON values.
    return BatchingLanguage(vocab, os.fspath(model), json.loads(json.dumps(options, default=os.fspath)))


def _validate_task(options: dict[str, Any]) -> None:
    if options.get("task", "parse") != "parse":
        raise InputError(f"task is {options['task']}, but a spaCy document requires a tree; omit task")


class Parser(DummyTokenizer):
    """Replaces spaCy's tokenizer, because treewright predicts tokens and trees in one call."""

    def __init__(self, nlp: Language, pipeline: "treewright.Pipeline") -> None:
        self.vocab, self.pipeline = nlp.vocab, pipeline
        self.vocab.get_noun_chunks = iter_noun_chunks  # type: ignore[assignment]

    def __call__(self, text: str) -> Doc:
        """Parse one text."""
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str], **_: Any) -> Iterator[Doc]:
        """Parse `texts` in batches."""
        has_lexicon = bool(self.pipeline._options.lexicons)
        return (
            convert_to_spacy_doc(document, self.vocab, has_lexicon=has_lexicon)
            for document in self.pipeline.pipe(texts)
        )


def configured_parser(model: str, options: dict[str, Any]) -> Any:
    """Return a spaCy tokenizer factory. This name is an entry point, and must not change."""
    return lambda nlp: Parser(nlp, treewright.load(model, **options))


registry.tokenizers.register(_TOKENIZER_REGISTRY_NAME, func=configured_parser)


@Language.factory(
    _COMPONENT_NAME,
    default_config={"model": None, "options": {}, "overwrite": False},
    assigns=["token.lemma", "token.pos", "token.tag", "token.morph", "token.head", "token.dep", "doc.sents"],
)
def create_component(
    nlp: Language, name: str, model: str | None, options: dict[str, Any], overwrite: bool
) -> ParserComponent:
    """Create the component for `nlp.add_pipe("treewright")`. This name is an entry point."""
    _validate_task(options)
    nlp.vocab.get_noun_chunks = iter_noun_chunks  # type: ignore[assignment]
    if isinstance(nlp.tokenizer, Parser) and not (model or options):
        return ParserComponent(nlp.tokenizer.pipeline, overwrite=overwrite)
    pipeline = treewright.load(model or "base", **options)
    if "lang" not in options and nlp.lang in pipeline.languages:
        pipeline = pipeline.with_options(lang=nlp.lang)
    return ParserComponent(pipeline, overwrite=overwrite)


class BatchingLanguage(Language):  # type: ignore[no-untyped-call]
    """A `Language` whose `pipe` parses in batches. The base class tokenizes one text at a time."""

    tokenizer: Parser

    def __init__(self, vocab: Vocab, model: str, options: dict[str, Any]) -> None:
        self.lang = vocab.lang
        super().__init__(vocab, create_tokenizer=configured_parser(model, options))
        # This entry lets `spacy.load` restore the parser of a saved pipeline.
        self.config["nlp"]["tokenizer"] = {
            "@tokenizers": _TOKENIZER_REGISTRY_NAME,
            "model": model,
            "options": options,
        }
        self.add_pipe(_COMPONENT_NAME)  # for documents that bypass the tokenizer

    def pipe(self, texts: Iterable[Any], *, as_tuples: bool = False, **options: Any) -> Iterator[Any]:
        """Parse `texts` in batches, and run the other components on the resulting documents."""
        if not as_tuples:
            return super().pipe(self._parse_texts(texts), **options)
        # Pass the contexts through spaCy, because an error handler can drop documents.
        text_pairs, context_pairs = tee(texts)
        docs = self._parse_texts(text for text, _ in text_pairs)
        contexts = (context for _, context in context_pairs)
        return super().pipe(zip(docs, contexts, strict=True), as_tuples=True, **options)

    def _parse_texts(self, texts: Iterable[Any]) -> Iterator[Any]:
        """Parse strings. Yield a `Doc` or a serialized `Doc` unchanged, for `ParserComponent` to parse."""
        for is_doc, group in groupby(texts, lambda text: isinstance(text, Doc | bytes)):
            yield from (iter if is_doc else self.tokenizer.pipe)(group)
