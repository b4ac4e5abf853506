"""The process-wide limit on BLAS threads."""

import numpy  # noqa: F401 (loads BLAS)
from threadpoolctl import ThreadpoolController

from treewright.concurrency.blas_threads import limit_blas_threads


def test_limit_blas_threads_overlapping_blocks_restore_after_the_last():
    controller = ThreadpoolController().select(user_api="blas")

    def get_thread_counts():
        return {library["num_threads"] for library in controller.info()}

    first_block, second_block = limit_blas_threads(), limit_blas_threads()
    with controller.limit(limits=2):
        first_block.__enter__()
        second_block.__enter__()
        first_block.__exit__(None, None, None)
        assert 1 in get_thread_counts()
        second_block.__exit__(None, None, None)
        assert get_thread_counts() == {2}
