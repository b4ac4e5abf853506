"""Split the input of a search into blocks, which are the unit of matching and of parallelism."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from treewright.concurrency.batching import group_into_blocks
from treewright.document.sentence import Document, Sentence
from treewright.errors import InputError
from treewright.filesystem.line_reader import split_lines
from treewright.filesystem.text_files import (
    DEFAULT_ENCODING,
    STANDARD_STREAM,
    get_display_name,
    normalize_encoding,
    open_text,
)
from treewright.formats.concatenation import concatenate_documents, flatten_sentences
from treewright.formats.conllu import parse_conllu
from treewright.formats.conllu_plus import DECLARATION_KEY
from treewright.formats.detection import InputFormat
from treewright.formats.records import Record
from treewright.formats.sources import InputSource
from treewright.query.missing_annotation import AnnotationLevel, detect_missing_annotation
from treewright.query.node_table import count_lines, is_canonical

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline

BLOCK_BYTES = 1 << 20

_BLOCK_WORDS = 6000
_BYTE_ORDER_MARK = "\ufeff".encode()


class ByteBlock(NamedTuple):
    """Complete sentences of the CoNLL-U source `name`, with line feeds as terminators, not yet validated."""

    conllu: bytes
    name: str
    first_line_number: int

    def decode(self) -> str:
        """Return the text of the block, or raise `InputError` with the number of the invalid line."""
        try:
            return self.conllu.decode()
        except UnicodeDecodeError as error:
            line_number = self.first_line_number + self.conllu.count(b"\n", 0, error.start)
            raise InputError(
                f"{self.name}:{line_number}: not valid utf-8; set encoding (--encoding)"
            ) from None


Block = ByteBlock | list[Sentence]


def iter_sentence_blocks(items: Iterable[Sentence | Document]) -> Iterator[Block]:
    """Group sentences that are already in memory."""
    return group_into_blocks(flatten_sentences(items), len, max_size=_BLOCK_WORDS)


def iter_input_blocks(
    inputs: Iterable[InputSource | Record],
    get_pipeline: Callable[[], "Pipeline"],
    encoding: str,
    level: AnnotationLevel,
) -> Iterator[Block]:
    """Yield CoNLL-U input that has `level` unchanged, and parse other input with `get_pipeline()`."""
    pairs = (
        detect_missing_annotation(item, level)
        if isinstance(item, InputSource) and item.format == InputFormat.conllu
        else (item, True)
        for item in inputs
    )
    for needs_parse, group in groupby(pairs, itemgetter(1)):
        items = (item for item, _ in group)
        if needs_parse:
            yield from iter_sentence_blocks(concatenate_documents(get_pipeline().parse_inputs(items), "text"))
            continue
        for source in items:
            assert isinstance(source, InputSource)
            yield from iter_conllu_blocks(source, encoding)


def iter_conllu_blocks(source: InputSource, encoding: str | None = None) -> Iterator[Block]:
    """Split a CoNLL-U source at sentence boundaries. `encoding` is None unless it was read from a path."""
    text_blocks = iter(source.text_blocks)
    first_text = next(text_blocks, "")
    text_blocks = chain([first_text], text_blocks)
    first_sentence = re.split(r"\n\n", re.sub(r"\r\n?", "\n", first_text).lstrip("\n"), maxsplit=1)[0]
    if DECLARATION_KEY in first_sentence or not is_canonical(first_sentence.encode(errors="replace")):
        # The reader normalizes such a file, and may derive its column layout from the first lines.
        yield from iter_sentence_blocks(parse_conllu(split_lines(text_blocks, source.name), source.name))
    elif encoding and _can_read_bytes(source.name, encoding):
        # Decoding in this process would take longer than the search takes in the workers.
        with open_text(source.name) as stream:
            yield from _iter_chunk_blocks(iter(partial(stream.buffer.read, BLOCK_BYTES), b""), source.name)
    else:
        yield from _iter_chunk_blocks((text.encode(errors="replace") for text in text_blocks), source.name)


def _can_read_bytes(name: str, encoding: str) -> bool:
    is_regular_file = name != get_display_name(STANDARD_STREAM) and Path(name).is_file()
    return is_regular_file and normalize_encoding(encoding) == DEFAULT_ENCODING


def _iter_chunk_blocks(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    """Yield byte blocks up to the first `# global.columns`, whose layout applies to all later blocks."""
    blocks = _split_sentences(chunks, name)
    for block in blocks:
        if DECLARATION_KEY.encode() in block.conllu:
            texts = map(ByteBlock.decode, chain([block], blocks))
            lines = chain.from_iterable(io.StringIO(text, newline="") for text in texts)
            yield from iter_sentence_blocks(parse_conllu(lines, name, block.first_line_number))
            return
        yield block


def _split_sentences(chunks: Iterable[bytes], name: str) -> Iterator[ByteBlock]:
    """Yield blocks of about `BLOCK_BYTES` that end in a blank line, and then the remainder."""
    fragments: list[bytes] = []
    buffered_byte_count, line_number = 0, 1
    for chunk in _normalize_newlines(chunks):
        buffered_byte_count += len(chunk)
        if buffered_byte_count >= BLOCK_BYTES // 2 and (end := _find_last_boundary(chunk)):
            conllu = b"".join([*fragments, memoryview(chunk)[:end]])
            yield ByteBlock(conllu.removeprefix(_BYTE_ORDER_MARK), name, line_number)
            line_number += count_lines(conllu)
            chunk = chunk[end:]
            fragments, buffered_byte_count = [], len(chunk)
        fragments.append(chunk)
    if buffered_byte_count:
        yield ByteBlock(b"".join(fragments).removeprefix(_BYTE_ORDER_MARK), name, line_number)


def _normalize_newlines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Replace CRLF and CR with LF, including a CRLF that spans two chunks."""
    follows_carriage_return = False
    for chunk in chunks:
        remainder = chunk.removeprefix(b"\n") if follows_carriage_return else chunk
        follows_carriage_return = chunk.endswith(b"\r")
        yield remainder.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in remainder else remainder


def _find_last_boundary(chunk: bytes) -> int:
    """Return the offset after the last blank line of `chunk`, or 0 if it has none."""
    if (offset := chunk.rfind(b"\n\n")) >= 0:
        return offset + 2
    return max((match.end() for match in re.finditer(rb"\n[ \t]+\n", chunk)), default=0)
