"""Gives each test a context of its own, and fails it if it leaves memory behind."""

import gc

import pytest
import torch

import strewn as sw

pytest.register_assert_rewrite("support")

THREADS = 3  # on any machine, so that large calls are always split, and unevenly

torch.set_num_threads(1)


def _live():
    counters = sw.memory_counters()
    return {"tensors": counters.live_tensors, "bytes": counters.live_bytes}


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call():
    sw.set_num_threads(THREADS)
    sw.set_simd_target(None)
    sw.set_memory_limit(0)
    before = _live()
    with sw.Context():
        result = yield
    if _live() != before:
        gc.collect()
    after = _live()
    assert all(after[name] <= before[name] for name in before), f"{before} grew to {after}"
    return result
