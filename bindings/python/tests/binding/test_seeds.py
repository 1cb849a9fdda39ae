"""Threads, contexts and child processes that were given no seed."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from threading import Event, Thread

import pytest

import strewn as sw

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def draw():
    return tuple(sw.random_integers(2, 0, 2**40).tolist())


def on_threads(order=(0, 1, 2), work=draw):
    """Starts three threads, and then lets them draw in that order."""
    drawn, turns = {}, [Event() for _ in order]

    def run(number):
        turns[number].wait()
        drawn[number] = work()

    threads = [Thread(target=run, args=[number]) for number in range(3)]
    for thread in threads:
        thread.start()
    for number in order:
        turns[number].set()
        threads[number].join()
    return [drawn[number] for number in range(3)]


def in_contexts():
    drawn = []
    for _ in range(3):
        with sw.Context():
            drawn.append(draw())
    return drawn


def in_children(work=draw):
    drawn = []
    for _ in range(3):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            drawn.append(pool.submit(work).result(60))
    return drawn


def seeded_draw():
    sw.set_seed(9)
    return draw()


def threads_of_children():
    return [drawn[0] for drawn in in_children(on_threads)]


@pytest.mark.parametrize("spread", [on_threads, in_contexts, in_children, threads_of_children])
def test_each_draws_its_own_numbers_and_the_seed_decides_them(spread):
    def run(seed):
        sw.set_seed(seed)
        return [*spread(), *spread(), draw()]

    assert run(1) == run(1)
    assert len({*run(1), *run(2)}) == 14


def test_threads_are_numbered_as_they_start_not_as_they_draw():
    sw.set_seed(1)
    expected = on_threads()
    sw.set_seed(1)
    assert on_threads((2, 0, 1)) == expected


@pytest.mark.parametrize("spread", [on_threads, in_children])
def test_an_explicit_seed_means_the_same_everywhere(spread):
    assert spread(work=seeded_draw) == [seeded_draw()] * 3


def test_seeding_a_worker_or_a_passing_context_does_not_make_later_threads_repeat():
    drawn = []
    for _ in range(2):
        on_threads(work=seeded_draw)
        with sw.Context():
            seeded_draw()
        drawn += on_threads()
    assert len(set(drawn)) == 6


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_import_the_package_afresh_differ_too(method, tmp_path):
    (tmp_path / "main.py").write_text(f"""
import multiprocessing, strewn as sw
def show(): print(sw.seed(), flush=True)
if __name__ == "__main__":
    show()
    for _ in range(2):
        worker = multiprocessing.get_context("{method}").Process(target=show)
        worker.start(), worker.join()
""")
    environment = os.environ | {"PYTHONPATH": os.path.dirname(sw.__path__[0])}
    seeds = subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment).split()
    assert (seeds[0], len(set(seeds))) == (b"0", 3)
