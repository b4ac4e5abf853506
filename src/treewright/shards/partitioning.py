"""Partition the input into shards, and convert a shard to its output."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import msgspec

from treewright.document.sentence import Document, Sentence
from treewright.errors import TreewrightWarning
from treewright.formats.detection import MARKUP_FORMATS
from treewright.formats.records import Record
from treewright.formats.sources import InputSource
from treewright.pipeline import Pipeline

# A shard's output is held in memory, and JSON output is about fifty times as long as the text.
_MAX_SHARD_CHARACTERS = 1_000_000
_LARGE_FILE_WARNING_CHARACTERS = 20 * _MAX_SHARD_CHARACTERS
_DIGEST_LENGTH = 16

ShardRenderer = Callable[[Iterable[Sentence | Document], bool], Iterable[str]]
"""Formats parsed sentences and documents. The second argument is whether they end the output."""


class Shard(NamedTuple):
    """Consecutive inputs whose output is written to one file."""

    shard_index: int
    inputs: list[InputSource | Record]
    is_last: bool

    def compute_digest(self) -> str:
        """Hash the content of the inputs. File names are excluded, so that a file can move between runs.

        The digest is part of the shard's file name. Any change to it prevents existing runs from resuming.
        """
        contents = list(map(_get_digest_content, self.inputs))
        ends_run_with_file = self.is_last and reduce(_update_ends_with_file, self.inputs, False)
        return hashlib.sha256(msgspec.json.encode([contents, ends_run_with_file])).hexdigest()[
            :_DIGEST_LENGTH
        ]


class ShardProcessor(NamedTuple):
    """A picklable callable that parses and formats a shard."""

    nlp: Pipeline
    render: ShardRenderer
    overwrite: bool

    def __call__(self, shard: Shard) -> Iterable[str]:
        """Return the fragments of the shard's output."""
        return self.render(self.nlp.parse_inputs(shard.inputs, overwrite=self.overwrite), shard.is_last)


def partition_inputs(inputs: Iterable[InputSource | Record], shard_size: int) -> Iterator[Shard]:
    """Yield shards of `shard_size` records or entire files. The boundaries depend only on the input.

    Blank inputs after a file are added to its shard, so that `is_last` shows whether any text follows it.
    """
    buffered_inputs: list[InputSource | Record] = []
    shard_index = character_count = 0
    ends_with_file = False
    for item in inputs:
        if isinstance(item, InputSource):
            item = item._replace(text_blocks=[_read_entire_source(item)])
        text = _get_text(item)
        is_full = len(buffered_inputs) >= shard_size or character_count >= _MAX_SHARD_CHARACTERS
        if is_full and (text.strip() or not ends_with_file):
            yield Shard(shard_index, buffered_inputs, is_last=False)
            buffered_inputs = []
            shard_index += 1
            character_count = 0
        buffered_inputs.append(item)
        character_count += len(text)
        ends_with_file = _update_ends_with_file(ends_with_file, item)
    if buffered_inputs:
        yield Shard(shard_index, buffered_inputs, is_last=True)


def _get_record_content(record: Record) -> tuple[object, ...]:
    content = (record.id, record.text, bool(record.error))
    return (*content, record.fields) if record.fields else content


def _get_digest_content(item: InputSource | Record) -> tuple[object, ...]:
    if isinstance(item, InputSource):
        return item._replace(name="")
    content = _get_record_content(item)
    return (*content, item.text_format) if item.text_format in MARKUP_FORMATS else content


def _update_ends_with_file(ends_with_file: bool, item: InputSource | Record) -> bool:
    """Return whether the last non-blank input is a file, after `item` is appended.

    The output for a file's last token depends on whether more text follows. A record's output does not.
    """
    return isinstance(item, InputSource) if _get_text(item).strip() else ends_with_file


def _get_text(item: InputSource | Record) -> str:
    return item.text if isinstance(item, Record) else "".join(item.text_blocks)


def _read_entire_source(source: InputSource) -> str:
    text = "".join(source.text_blocks)
    if len(text) > _LARGE_FILE_WARNING_CHARACTERS:
        message = (
            f"{source.name} contains no records, so all {len(text):,} characters are in one shard; "
            "split it into several files"
        )
        warnings.warn(message, TreewrightWarning, stacklevel=1)
    return text
