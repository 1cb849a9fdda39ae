import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

import strewn as sw

WORKERS = 4


def on_threads(work):
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, range(WORKERS)))


def test_threads_share_a_table_but_not_gradients_recording_or_errors():
    table = sw.full((WORKERS, 1), 1, requires_grad=True)
    together = Barrier(WORKERS, timeout=60)

    def work(number):
        sw.set_recording(number > 0)
        together.wait()
        for _ in range(200):
            rows = sw.embedding(table, [number])
            if rows.requires_grad:
                rows.backward()
            with pytest.raises(sw.OutOfRangeError, match=f"is {100 + number},"):
                sw.take(table, [100 + number])
        gradient = table.grad
        sw.clear_grad()
        return None if gradient is None else gradient.numpy().ravel().tolist()

    assert on_threads(work) == [None, [0, 200, 0, 0], [0, 0, 200, 0], [0, 0, 0, 200]]
    assert table.grad is None


def test_large_calls_from_many_threads_share_the_pool():
    rng = np.random.default_rng(0)
    table, indices = rng.random((5000, 32), np.float32), rng.integers(0, 5000, (WORKERS, 20_000))

    def work(number):
        expected = table[indices[number]]
        return [np.array_equal(sw.take(table, indices[number]), expected) for _ in range(5)]

    assert on_threads(work) == [[True] * 5] * WORKERS


def test_a_context_carries_gradients_between_threads():
    context, x = sw.Context(), sw.tensor([0.0], requires_grad=True)

    def work(_):
        for _ in range(100):
            with context:
                (x * 2).backward()

    on_threads(work)
    with context:
        sw.optim.SGD(x, 1).step()
    assert x.tolist() == [-200 * WORKERS]


def test_a_release_on_another_thread_does_not_disturb_a_call_in_progress():
    values = np.random.default_rng(0).random(200_000)
    tensor, started = sw.tensor(values), Barrier(2, timeout=60)
    expected = np.argsort(values, stable=True)

    def sort_until_released():
        assert np.array_equal(sw.argsort(tensor), expected)
        started.wait()
        while True:
            assert np.array_equal(sw.argsort(tensor), expected)

    with ThreadPoolExecutor(1) as pool:
        sorting = pool.submit(sort_until_released)
        started.wait()
        sw.sum(sw.full(len(values), 1, "f64"))
        tensor.release()
        sw.full(len(values), 0, "f64")  # would take over the block if it were free
        with pytest.raises(sw.ArgumentError, match="data was released"):
            sorting.result()


def large_sum():
    return sw.sum(sw.full(2_000_000, 1)).item()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads():
    assert large_sum() == 2_000_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_sum).get(timeout=60) == 2_000_000


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_enter_a_context_that_another_thread_was_in():
    context, entered, forked = sw.Context(), Event(), Event()

    def stay_inside():
        with context:
            entered.set()
            forked.wait(60)

    def enter():
        with context:
            sw.full(1, 0)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(stay_inside)
        entered.wait(60)
        child = multiprocessing.get_context("fork").Process(target=enter, daemon=True)
        child.start()
        forked.set()
    child.join(60)
    assert child.exitcode == 0
