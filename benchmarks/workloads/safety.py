"""What it costs that gradients are checked, and that readers and saves see whole steps."""

import functools
import itertools
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import strewn as sw
from harness import inputs, jobs, timing
from harness.cases import DEFAULT, Case, Check, Measurement, Settings, UnavailableError
from harness.inputs import UNIFORM, Sets
from harness.jobs import ALGORITHMS, Job

TURNS_A_ROUND = 16
THREAD_SECONDS = 0.05
LEAST_SPEEDUP = 1.8

SAVED_SHAPE = (10**6, 64)
SAVED_BATCH = 1024
LONGEST_PAUSE_MS = 150


@dataclass(frozen=True)
class Lookups:
    """A table, and the bags of ids that one call has."""

    rows: int
    width: int
    bags: int
    bag_size: int

    def __str__(self) -> str:
        return f"{self.bags * self.bag_size} rows of {inputs.count_name(self.rows)}×{self.width}"

    def ids(self) -> Sets:
        """Each set has a row for each bag."""
        sets = inputs.ids(UNIFORM, self.rows, self.bags * self.bag_size).members
        return Sets(tuple(ids.reshape(self.bags, self.bag_size) for ids in sets))


SMALLEST = Lookups(4, 4, 4, 1)
REQUEST = Lookups(10**4, 64, 1, 32)
BATCH = Lookups(10**5, 64, 256, 4)
BAGS = Lookups(10**6, 64, 2048, 40)


def _cost(
    lookups: Lookups, most: float, prepare: Callable[[Job], None], settings: Settings
) -> Measurement:
    """Both libraries work on the same memory, in turns, and neighbouring turns are compared."""
    table, ids = inputs.values(lookups.rows, lookups.width), lookups.ids()
    runners = []
    for module in (jobs.on_this_library(settings), jobs.on_version_0_1(settings)):
        job = Job(module, table, ids, sw.num_threads())
        prepare(job)
        job.time_samples(0, inputs.SET_COUNT, 1)
        runners.append(timing.Runner(job))
    turns = [
        [runner.take_turn() for runner in runners] for _ in range(TURNS_A_ROUND * settings.rounds)
    ]
    extra = statistics.median(now / before for now, before in turns) - 1
    checks = [
        Check("version 0.1", 1e6 * runners[1].median, "µs"),
        Check("this version", 1e6 * runners[0].median, "µs"),
        Check("extra time", 100 * extra, "%", most),
    ]
    return Measurement(checks=checks)


def _as_it_is(job: Job) -> None:
    pass


def _training(algorithm: str, job: Job) -> None:
    job.module.bench_job_train(job.handle, ALGORITHMS[algorithm])


def _two_readers(lookups: Lookups, settings: Settings) -> Measurement:
    if len(os.sched_getaffinity(0)) < 2:
        raise UnavailableError("it needs two cores")
    threads, module = sw.num_threads(), jobs.on_this_library(settings)
    table = inputs.values(lookups.rows, lookups.width)
    readers = [Job(module, table, lookups.ids(), 1) for _ in range(2)]

    def speedup() -> float:
        calls = round(THREAD_SECONDS / min(readers[0].time_samples(0, 5, 100)))
        return statistics.median(
            2 * jobs.seconds_together(readers[:1], calls) / jobs.seconds_together(readers, calls)
            for _ in range(3 * settings.rounds)
        )

    try:
        eager = Check("take, two threads / one", speedup(), "×", at_least=LEAST_SPEEDUP)
        module.bench_job_capture(readers[0].handle)
        graph = Check("a graph, two threads / one", speedup(), "×", at_least=LEAST_SPEEDUP)
    finally:
        sw.set_num_threads(threads)
    return Measurement(checks=[eager, graph])


def _save_while_training(settings: Settings) -> Measurement:
    table = sw.random_normal(SAVED_SHAPE, 0, 0.1, requires_grad=True)
    optimizer = sw.optim.Adam([table])
    # So that the state has all its pages, as it has after long training.
    table.backward(sw.full(SAVED_SHAPE, 1e-3))
    optimizer.step()
    stop, ends = threading.Event(), [time.perf_counter()]

    def train() -> None:
        while not stop.is_set():
            sw.embedding(table, sw.random_integers([SAVED_BATCH], 0, len(table))).backward()
            optimizer.step()
            ends.append(time.perf_counter())

    trainer = threading.Thread(target=train)
    trainer.start()
    start = time.perf_counter()
    try:
        with tempfile.TemporaryDirectory() as folder, sw.Archive() as archive:
            archive.set_tensor("table", table)
            optimizer.save_state(archive)
            archive.save(Path(folder, "checkpoint.safetensors"))
            seconds = time.perf_counter() - start
    finally:
        stop.set()
        trainer.join()
    gaps = [after - before for before, after in itertools.pairwise(ends)]
    checks = [
        Check("the save", seconds, "s"),
        Check("median step meanwhile", 1e3 * statistics.median(gaps), "ms"),
        Check("longest step", 1e3 * max(gaps), "ms", LONGEST_PAUSE_MS),
    ]
    return Measurement(checks=checks)


def _case(name: str, measure: Callable[..., Measurement], *arguments: object) -> Case:
    return Case("safety", name, functools.partial(measure, *arguments), passes=(DEFAULT,))


CASES = [
    *(
        _case(f"{name} step, {lookups}", _cost, lookups, 5, functools.partial(_training, name))
        for lookups in (BATCH, BAGS)
        for name in ALGORITHMS
    ),
    _case(f"take, {SMALLEST}", _cost, SMALLEST, 15, _as_it_is),
    _case(f"take, {BATCH}", _cost, BATCH, 2, _as_it_is),
    *(
        _case(f"readers, {lookups}", _two_readers, lookups)
        for lookups in (SMALLEST, REQUEST, BATCH)
    ),
    _case("saving 1M×64 with Adam's state while it trains", _save_while_training),
]
