"""Run a request on blocks, in worker processes if the input is large CoNLL-U."""

import io
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import TypeVar

import numpy as np

from treewright.concurrency.process_pool import map_in_workers
from treewright.concurrency.worker_process import can_fork
from treewright.document.enhanced_deps import iter_enhanced_arcs
from treewright.document.sentence import Sentence, Word
from treewright.errors import InputError, TreewrightWarning, defer_input_error
from treewright.formats.conllu import format_conllu, format_validated_conllu, parse_conllu
from treewright.query.blocks import Block, ByteBlock
from treewright.query.match import Match, MatchedNode
from treewright.query.matcher import Matcher
from treewright.query.node_table import NO_NODE, NodeTable, NonCanonicalInputError
from treewright.query.relations import MAX_CANDIDATES, CandidateLimitError, MalformedDepsError
from treewright.query.request import SENTENCE_VARIABLE, GroupingKey, LabelTest, Request

R = TypeVar("R")
KeyValues = tuple[str | int | None, ...]


class BlockResult:
    """The matches of a request in one block. A `Sentence` is built only when its matches are read."""

    def __init__(self, request: Request, block: Block) -> None:
        self._request = request
        self._block, self._table = _index_block(block)
        self._matcher = Matcher(request, self._table)
        with self._translate_errors():
            self._bindings = self._matcher.find_bindings()

    def __len__(self) -> int:
        return len(self._bindings[SENTENCE_VARIABLE])

    def count_values(self, keys: Sequence[GroupingKey]) -> Counter[KeyValues]:
        """Count the matches by their values of `keys`."""
        if not keys:
            return +Counter[KeyValues]({(): len(self)})
        columns = [self._matcher.evaluate_key(self._bindings, key).decode().tolist() for key in keys]
        return Counter(zip(*columns, strict=True))

    def iter_matches(self) -> Iterator[Match]:
        """Yield the matches in order. Matches in the same sentence share one `Sentence` object."""
        variables, arc_names = self._request.pattern.nodes, list(self._request.pattern.named_arcs)
        sentence_indices = self._bindings[SENTENCE_VARIABLE]
        anchors = self._table.anchors[sentence_indices]
        rows = zip(
            sentence_indices.tolist(),
            *((self._bindings[variable] - anchors).tolist() for variable in variables),
            *(self._bindings[name].tolist() for name in arc_names),
            strict=True,
        )
        for sentence_index, sentence_rows in groupby(rows, itemgetter(0)):
            sentence = self._get_sentence(sentence_index)
            for _, *values in sentence_rows:
                nodes = map(partial(_get_node, sentence), values)
                labels = dict(zip(arc_names, values[len(variables) :], strict=True))
                yield Match(sentence, dict(zip(variables, nodes, strict=False)), labels)

    def build_warnings(self) -> dict[str, str]:
        """Return a warning, keyed by column, if the request reads HEAD or DEPS and a sentence lacks it."""
        table, messages = self._table, {}
        patterns = [self._request.pattern, *self._request.filters]
        label_tests = [test for pattern in patterns for test in pattern.list_label_tests()]
        dependents_by_column = {}
        if any(test.includes_basic for test in label_tests):
            dependents_by_column["HEAD", "parse"] = np.flatnonzero(table.heads != NO_NODE)
        if any(test.includes_enhanced for test in label_tests):
            with self._translate_errors():
                arcs = self._matcher.relations.get_arcs(LabelTest((), False, includes_enhanced=True))
            dependents_by_column["DEPS", "enhance"] = arcs.targets
        for (column, command), dependents in dependents_by_column.items():
            arc_counts = np.bincount(table.sentence_indices[dependents], minlength=len(table.anchors))
            if not arc_counts.all():
                messages[column] = (
                    f"{self._get_sentence(int(arc_counts.argmin())).location} has no {column}, so no arc "
                    f"matches in any sentence without {column}; run `treewright {command}` first"
                )
        return messages

    def _get_sentence(self, sentence_index: int) -> Sentence:
        if not isinstance(self._block, ByteBlock):
            return self._block[sentence_index]
        line_index, text = self._table.get_sentence_text(sentence_index)
        return next(
            parse_conllu(text.split("\n"), self._block.name, self._block.first_line_number + line_index)
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except MalformedDepsError as error:
            list(iter_enhanced_arcs(self._get_sentence(error.args[0])))  # This raises the detailed error.
            raise
        except CandidateLimitError as error:
            raise InputError(
                f"the pattern has over {MAX_CANDIDATES:,} candidate matches in one input block, mostly "
                f"in {self._get_sentence(error.args[0]).location}; connect its nodes with arcs, or add "
                "conditions to them"
            ) from None


def _issue_warning(message: str) -> None:
    warnings.warn(message, TreewrightWarning, stacklevel=1)


def search_blocks(
    request: Request,
    blocks: Iterable[Block],
    convert_result: Callable[[BlockResult], R],
    process_count: int = 1,
    warn: Callable[[str], None] = _issue_warning,
) -> Iterator[R]:
    """Yield `convert_result` of each block, in order. It may run in a worker, so `R` must be picklable."""

    def search_block(block: Block) -> tuple[R, dict[str, str]]:
        result = BlockResult(request, block)
        return convert_result(result), result.build_warnings()

    for message in request.warnings:
        warn(message)
    reported_columns: set[str] = set()
    for converted_result, messages in _map_blocks(search_block, blocks, process_count):
        for column in sorted(messages.keys() - reported_columns):
            warn(messages[column])
            reported_columns.add(column)
        yield converted_result


def _map_blocks(function: Callable[[Block], R], blocks: Iterable[Block], process_count: int) -> Iterator[R]:
    """Apply `function` to each block. Only a `ByteBlock` is sent to a worker, because pickling is slow."""
    with defer_input_error(blocks) as valid_blocks:
        for are_bytes, group in groupby(valid_blocks, lambda block: isinstance(block, ByteBlock)):
            # Searching one block is faster than starting a worker process.
            yield from map(function, islice(group, 1))
            if are_bytes and process_count > 1 and can_fork():
                yield from (result for _, result in map_in_workers(function, group, process_count))
            else:
                yield from map(function, group)  # noqa: B031


def _index_block(block: Block) -> tuple[Block, NodeTable]:
    """Index `block`. Non-canonical bytes are parsed with `parse_conllu`, which may raise `InputError`."""
    if isinstance(block, ByteBlock):
        text = block.decode()
        with suppress(NonCanonicalInputError):
            if not (table := NodeTable(block.conllu)).has_nonstandard_cells():
                return block, table
        block = list(parse_conllu(io.StringIO(text, newline=""), block.name, block.first_line_number))
    sentences = list(filter(len, block))
    conllu = "".join(map(format_conllu, sentences)).encode(errors="replace")
    try:
        return sentences, NodeTable(conllu)
    except NonCanonicalInputError:
        for sentence in sentences:
            list(parse_conllu(format_validated_conllu(sentence).split("\n"), sentence.location))
        raise


def _get_node(sentence: Sentence, offset: int) -> MatchedNode:
    """Return the node at `offset` in the linear order of anchor, words and empty nodes."""
    word_id = offset
    for rank, node in enumerate(sentence.empty_nodes, 1):
        if node.after + rank == offset:
            return node
        word_id -= node.after + rank < offset
    return Word(sentence, word_id - 1) if word_id else None
