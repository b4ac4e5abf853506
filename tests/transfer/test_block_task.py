"""The thread limit of alignment and projection also applies to BLAS."""

import numpy  # noqa: F401 (loads BLAS)
from threadpoolctl import ThreadpoolController

from treewright.transfer.block_task import BlockTask


def test_block_task_limits_blas_to_one_thread():
    controller = ThreadpoolController().select(user_api="blas")
    task = BlockTask(lambda *_: [library["num_threads"] for library in controller.info()], len)
    with controller.limit(limits=2):
        ((_, thread_counts),) = task.iter_results([["item"]], 1, use_processes=False)
    assert 1 in thread_counts
