"""Lifetimes, by the library's counters. conftest.py also checks every other test for leaks."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import strewn as sw


@pytest.fixture(autouse=True)
def _without_the_cycle_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def live():
    counters = sw.memory_counters()
    return counters.live_tensors, counters.live_bytes


def train_step(table, optimizer):
    ids = np.arange(600).reshape(20, 30)
    sw.cross_entropy(sw.embedding_bag(table, ids, mode="mean"), ids[:, 0] % 8).backward()
    optimizer.step()


def test_a_tensor_is_freed_when_it_is_dropped():
    tensors, size = live()
    tensor = sw.full(1000, 0)
    assert live()[0] == tensors + 1
    assert live()[1] >= size + 4000
    del tensor
    assert live() == (tensors, size)


def test_5000_discarded_results_of_a_mebibyte_keep_the_process_under_500_mb():
    # Unlike ru_maxrss, this peak is not inherited from the parent process.
    program = """
import strewn as sw
table = sw.full((1024, 256), 1, requires_grad=True)
ids = sw.tensor(list(range(1024)))
for _ in range(5000):
    sw.embedding(table, ids)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    kibibytes = int(subprocess.check_output([sys.executable, "-c", program]))
    assert kibibytes * 1024 < 500e6


def test_with_frees_at_once_and_later_use_is_refused():
    before = live()
    with sw.full(1000, 0) as tensor:
        assert live() != before
    assert live() == before
    assert repr(tensor) == "Tensor(released)"
    tensor.release()
    with pytest.raises(sw.ArgumentError, match="relu: data was released"):
        sw.relu(tensor)


def test_failed_calls_leave_nothing_behind():
    before = live()
    calls = [
        lambda: sw.take([1.0], [1]),
        lambda: sw.top_k([1.0], 1, excluded=[-1]),
        lambda: sw.concat([[1.0], "2"]),
        lambda: sw.optim.SGD([sw.tensor([1.0])], 0.1),
        lambda: sw.Archive({"good": [1.0], "bad": None}),
    ]
    for call in calls:
        with pytest.raises(sw.Error):
            call()
    assert live() == before


def test_warm_training_holds_level_and_asks_the_system_for_nothing():
    before = live()
    table = sw.random_normal((1000, 8), requires_grad=True)
    optimizer = sw.optim.Adam([table], 0.01)
    with sw.Context():
        for _ in range(3):
            train_step(table, optimizer)
        warm = live(), sw.memory_counters().system_allocations
        for _ in range(50):
            train_step(table, optimizer)
        assert (live(), sw.memory_counters().system_allocations) == warm
    del table, optimizer
    assert live() == before


def test_small_cached_blocks_do_not_push_out_a_large_one():
    sw.trim_memory()
    small = [sw.full(1, 0) for _ in range(8)]
    del small
    for _ in range(3):
        sw.full(2**20, 0)
    warm = sw.memory_counters().system_allocations
    for _ in range(20):
        sw.full(2**20, 0)
    assert sw.memory_counters().system_allocations == warm


def test_a_gradient_outlives_its_context_and_goes_with_its_parameter():
    before = live()
    table = sw.full((10, 4), 0, requires_grad=True)
    with_table = live()
    with sw.Context():
        sw.embedding(table, [1, 2]).backward()
    assert live() != with_table
    del table
    assert live() == before


def test_the_limit_fails_one_call_and_trimming_empties_the_cache():
    sw.trim_memory()
    limit = live()[1] + 2**22
    sw.set_memory_limit(limit)
    assert sw.memory_limit() == limit
    with pytest.raises(sw.OutOfMemoryError):
        sw.full(2**23, 0, "u8")
    sw.reset_peak_memory()
    sw.full(2**20, 0, "u8")
    counters = sw.memory_counters()
    assert counters.live_bytes + 2**20 <= counters.peak_bytes <= limit
    assert counters.cached_bytes >= 2**20
    sw.trim_memory()
    assert sw.memory_counters().cached_bytes == 0
