"""Read a target text and its translations in lockstep."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.filesystem.line_reader import read_text_blocks, split_lines
from treewright.filesystem.text_files import STANDARD_STREAM, PathLike, get_display_name, open_text
from treewright.formats.conllu import parse_conllu
from treewright.formats.detection import MARKUP_FORMATS, InputFormat, detect_format
from treewright.formats.sentence_ids import assign_fallback_ids, get_path_id_stem

ParallelRow = Sentence | str
"""A sentence, or a line that is not tokenized yet."""
ParallelInput = PathLike | Iterable[ParallelRow]
"""A file path, or an iterable of rows."""

_LINE_FORMATS = (InputFormat.text, InputFormat.lines, InputFormat.tokens)
# Mismatched ids are tracked to distinguish reordered files from files with unrelated ids.
_MAX_TRACKED_ID_COUNT = 100_000


def get_input_name(parallel_input: ParallelInput, default_name: str) -> str:
    """Return the display name of a file path, or `default_name` for an iterable."""
    if isinstance(parallel_input, str | os.PathLike):
        return get_display_name(parallel_input)
    return default_name


def is_blank_row(row: ParallelRow) -> bool:
    """Return whether `row` is a line that contains only whitespace."""
    return isinstance(row, str) and not row.strip()


def read_input_rows(
    parallel_input: ParallelInput,
    input_format: InputFormat,
    encoding: str,
    segment_text: Callable[[Iterable[str]], Iterable[Sentence]] | None = None,
) -> Iterator[ParallelRow]:
    """Yield the rows of one input. Raw text is split by `segment_text` if given, and otherwise into lines."""
    if not isinstance(parallel_input, str | os.PathLike):
        for row in parallel_input:
            if not isinstance(row, ParallelRow):
                raise InputError(f"a sentence is of type {type(row).__name__}, not a string or a Sentence")
            yield row
        return
    name = get_display_name(parallel_input)
    with open_text(parallel_input, encoding) as stream:
        text_blocks = read_text_blocks(stream, name)
        if input_format == InputFormat.auto:
            input_format, text_blocks = detect_format(parallel_input, text_blocks)
            if input_format in MARKUP_FORMATS:  # Removing markup would misalign the lines of parallel files.
                input_format = InputFormat.text
        if input_format == InputFormat.conllu:
            sentences = parse_conllu(split_lines(text_blocks, name), name)
            yield from assign_fallback_ids(sentences, get_path_id_stem(parallel_input))
        elif input_format == InputFormat.text and segment_text:
            yield from segment_text(text_blocks)
        elif input_format in _LINE_FORMATS:
            yield from (line.lstrip("\ufeff").strip() for line in split_lines(text_blocks, name))
        else:
            raise InputError(
                f"{name}: the input format is {input_format}, but it must be CoNLL-U or text with one "
                "sentence per line"
            )


def read_parallel_rows(
    target: ParallelInput,
    sources: Sequence[ParallelInput],
    input_format: InputFormat,
    encoding: str,
    *,
    needs_target: bool,
) -> Iterator[list[ParallelRow]]:
    """Return an iterator of `[target_row, *source_rows]`. A blank source line is a missing translation.

    If all inputs are regular files, they are validated in a first pass, so that mismatched files produce no
    output. `input_format` applies to the target only. With `needs_target`, a blank target line that has a
    translation is an error.
    """
    inputs = [target, *sources]
    paths = [path for path in inputs if isinstance(path, str | os.PathLike)]
    if (stdin_count := paths.count(STANDARD_STREAM)) > 1:
        raise InputError(f"{stdin_count} of the input files are stdin, but at most one can be")

    def iter_rows() -> Iterator[list[ParallelRow]]:
        target_name = get_input_name(target, "the target")
        readers = [_SourceReader(source, encoding, target_name) for source in sources]
        target_rows = read_input_rows(target, input_format, encoding)
        for line_number, target_row in enumerate(target_rows, 1):
            source_rows = [reader.read_matching_row(target_row, target_rows) for reader in readers]
            if needs_target and is_blank_row(target_row) and not all(map(is_blank_row, source_rows)):
                raise InputError(
                    f"{target_name}:{line_number}: this line is blank, but its translation is not"
                )
            yield [target_row, *source_rows]
        for reader in readers:
            reader.check_exhausted()

    if len(paths) == len(inputs) and all(path != STANDARD_STREAM and Path(path).is_file() for path in paths):
        deque(iter_rows(), maxlen=0)
    return iter_rows()


class _SourceReader:
    """A reader of one source, which must have one row for each row of the target."""

    def __init__(self, source: ParallelInput, encoding: str, target_name: str) -> None:
        self._source_name = get_input_name(source, "the source")
        self._target_name = target_name
        self._rows = read_input_rows(source, InputFormat.auto, encoding)
        self._buffered_row: ParallelRow | None = None
        self._paired_count = 0
        self._has_unmatched_blank_line = False
        self._source_ids: set[str] = set()
        self._target_ids: set[str] = set()

    def read_matching_row(
        self, target_row: ParallelRow, remaining_target_rows: Iterator[ParallelRow]
    ) -> ParallelRow:
        """Return the source row for `target_row`. `remaining_target_rows` is consumed only for an error."""
        row = next(self._rows, None) if self._buffered_row is None else self._buffered_row
        self._buffered_row = None
        # A CoNLL-U source has no row that corresponds to a blank target line.
        if is_blank_row(target_row) and not isinstance(row, str):
            self._buffered_row = row
            return ""
        if row is None:
            target_count = self._paired_count + 1 + _count_rows(remaining_target_rows)
            raise self._create_count_error(self._paired_count, target_count)
        self._paired_count += 1
        if is_blank_row(row) != is_blank_row(target_row):
            self._has_unmatched_blank_line = True
        if isinstance(row, Sentence) and isinstance(target_row, Sentence):
            self._check_id_order(row, target_row)
        return row

    def check_exhausted(self) -> None:
        """Raise `InputError` if the source has rows after the end of the target."""
        remaining_count = _count_rows(self._rows)
        if self._buffered_row is not None:
            remaining_count += 1
        if remaining_count:
            raise self._create_count_error(self._paired_count + remaining_count, self._paired_count)

    def _check_id_order(self, source: Sentence, target: Sentence) -> None:
        source_id, target_id = source.id, target.id
        if not source_id or not target_id or source_id == target_id:
            return
        if len(self._source_ids) > _MAX_TRACKED_ID_COUNT:
            return
        if source_id in self._target_ids or target_id in self._source_ids:
            raise InputError(
                f"{source.location} is paired with {target.location}, but the files have the same ids in a "
                "different order; sentences are paired by position, so sort both files identically"
            )
        self._source_ids.add(source_id)
        self._target_ids.add(target_id)

    def _create_count_error(self, source_count: int, target_count: int) -> InputError:
        blank_line_note = " (a blank line counts as a sentence)" if self._has_unmatched_blank_line else ""
        return InputError(
            f"the sentence counts differ: {source_count} in {self._source_name} and {target_count} in "
            f"{self._target_name}{blank_line_note}; each sentence needs a translation at the same position"
        )


def _count_rows(rows: Iterable[ParallelRow]) -> int:
    """Count `rows`, excluding trailing blank lines."""
    return max((row_number for row_number, row in enumerate(rows, 1) if not is_blank_row(row)), default=0)
