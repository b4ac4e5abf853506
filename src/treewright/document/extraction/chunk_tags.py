"""Convert between chunk spans and the IOB tags that MISC stores."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import starmap

from treewright.document.attributes import parse_attributes, replace_attribute

OUTSIDE_TAG = "O"
QUOTATION_MARKS = frozenset('"«»„“”')

ChunkSpan = tuple[str, int, int]
"""The label of a chunk, and the ids of its first and last word."""

_ATTRIBUTE_NAME = "Chunk"


def get_chunk_tags(misc_cells: list[str]) -> list[str | None]:
    """Return the IOB tag of each word, or None for a word without `Chunk=`."""
    if _ATTRIBUTE_NAME not in "".join(misc_cells):
        return [None] * len(misc_cells)
    return list(map(_parse_chunk_tag, misc_cells))


def replace_chunk_tags(misc_cells: list[str], tags: Iterable[str | None]) -> list[str]:
    """Return `misc_cells` with `Chunk=` set to each tag, or removed where the tag is None."""
    return list(starmap(_replace_chunk_tag, zip(misc_cells, tags, strict=True)))


@lru_cache(maxsize=1024)
def _parse_chunk_tag(misc: str) -> str | None:
    return parse_attributes(misc).get(_ATTRIBUTE_NAME)


@lru_cache(maxsize=1024)
def _replace_chunk_tag(misc: str, tag: str | None) -> str:
    return replace_attribute(misc, _ATTRIBUTE_NAME, tag)


def decode_iob_tags(tags: Iterable[str | None]) -> Iterator[ChunkSpan]:
    """Yield the chunks that `tags` encode. As in CoNLL-2000, an I- tag without a B- tag starts a chunk."""
    label, first_id = "", 0
    for word_id, tag in enumerate([*tags, None], 1):
        if label and tag != f"I-{label}":
            yield label, first_id, word_id - 1
            label = ""
        if not label and tag and tag.startswith(("B-", "I-")):
            label, first_id = tag[2:], word_id


def encode_iob_tags(spans: Iterable[ChunkSpan], word_count: int) -> list[str]:
    """Return one IOB tag per word for the chunks in `spans`."""
    tags = [OUTSIDE_TAG] * word_count
    for label, first_id, last_id in spans:
        tags[first_id - 1 : last_id] = [f"B-{label}"] + [f"I-{label}"] * (last_id - first_id)
    return tags


def extend_to_closing_quote(forms: list[str], first_id: int, last_id: int) -> int:
    """Return `last_id`, or the next id if that word closes a quotation in the chunk: `the « best »`."""
    if last_id >= len(forms) or forms[last_id] not in QUOTATION_MARKS:
        return last_id
    return last_id + sum(form in QUOTATION_MARKS for form in forms[first_id - 1 : last_id]) % 2
