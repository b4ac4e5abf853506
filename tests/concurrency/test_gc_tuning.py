"""Temporary thresholds of the garbage collector."""

import gc
from contextlib import ExitStack

from treewright.concurrency.gc_tuning import reduce_gc_frequency


def test_reduce_gc_frequency_overlapping_calls_restore_thresholds():
    expected_thresholds = gc.get_threshold()
    first_call, second_call = ExitStack(), ExitStack()
    first_call.enter_context(reduce_gc_frequency())
    second_call.enter_context(reduce_gc_frequency())
    first_call.close()
    second_call.close()
    assert gc.get_threshold() == expected_thresholds
