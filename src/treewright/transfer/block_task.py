"""Process blocks of parallel sentences, on threads or in worker processes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from treewright.concurrency.blas_threads import limit_blas_threads
from treewright.concurrency.process_pool import process_blocks_in_workers
from treewright.concurrency.thread_pool import BatchMapper, process_blocks

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_TRANSFER_BLOCK_WORD_COUNT = 9000


@dataclass(slots=True)
class _Block(Generic[Item, Result]):
    items: list[Item]
    result: Result | None = None


@dataclass(frozen=True, slots=True)
class BlockTask(Generic[Item, Result]):
    """A `WorkerTask` for a function of the items of a block. In a worker, it gets copies of the items."""

    process_items: Callable[[list[Item], BatchMapper], Result]
    count_item_words: Callable[[Item], int]

    def iter_results(
        self, item_blocks: Iterable[list[Item]], thread_count: int, *, use_processes: bool
    ) -> Iterator[tuple[list[Item], Result]]:
        """Yield each of `item_blocks` with its result, in order."""
        run_blocks = process_blocks_in_workers if use_processes else process_blocks
        for block in run_blocks(self, map(_Block[Item, Result], item_blocks), thread_count):
            assert block.result is not None
            yield block.items, block.result

    def __call__(self, block: _Block[Item, Result], map_batches: BatchMapper) -> None:
        """Process `block` in this process."""
        with limit_blas_threads():
            block.result = self.process_items(block.items, map_batches)

    def count_words(self, block: _Block[Item, Result]) -> int:
        """Return the word count of all sides of `block`."""
        return sum(map(self.count_item_words, block.items))

    def build_request(self, block: _Block[Item, Result]) -> list[Item]:
        """Return the items of `block`."""
        return block.items

    def handle_request(self, items: list[Item]) -> Result:
        """Process `items` in a worker."""
        with limit_blas_threads():
            return self.process_items(items, map)

    def apply_response(self, block: _Block[Item, Result], result: Result) -> None:
        """Store the result of a worker."""
        block.result = result
