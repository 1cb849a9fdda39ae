"""How time and scratch memory grow with the indices, and that they do not with the table."""

import functools
from collections.abc import Callable

import numpy as np

import strewn as sw
from harness import inputs, timing
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.contestant import Contestant
from harness.inputs import UNIFORM, Sets
from harness.ours import in_strewn, strewn_backward
from workloads.lookup import ROWS
from workloads.step import strewn_step

SMALL = 10**6
LARGE = 10**7
WIDTH = 16
ROW_BYTES = 4 * WIDTH
BAG_SIZE = 40
# One set of 10M ids is larger than the caches already.
LARGE_SETS = 2

STEP_WIDTH = 32
STEP_BAGS = 2048

# Ten times the size may cost this much more for each index. Growth with the size would give 10.
LEVEL = 1.25
# A larger table is a little dearer to reach into, through the caches and the page tables.
TABLE_TIME_LIMIT = 1.5
TABLE_SCRATCH_LIMIT = 1.1


def scratch_bytes(contestant: Contestant) -> int:
    """The most that a warm call holds beyond its operands, its state and its result."""
    call = contestant.stage(0)
    sw.reset_peak_memory()
    result = call()
    counters = sw.memory_counters()
    del result
    return counters.peak_bytes - counters.live_bytes


def _bag_operands(count: int, width: int) -> tuple[sw.Tensor, sw.Tensor]:
    """Offsets and an incoming gradient."""
    offsets = np.arange(0, count, BAG_SIZE)
    return sw.tensor(offsets), sw.tensor(inputs.gradient(offsets.size, width))


def _take(ids: Sets, count: int) -> Contestant:
    return in_strewn(sw.take, inputs.values(ROWS, WIDTH), ids)


def _take_backward(ids: Sets, count: int) -> Contestant:
    gradient = sw.random_uniform((count, WIDTH))
    return strewn_backward(sw.take, gradient, inputs.values(ROWS, WIDTH), ids)


def _bag(ids: Sets, count: int) -> Contestant:
    offsets, _ = _bag_operands(count, WIDTH)
    return in_strewn(sw.embedding_bag, inputs.values(ROWS, WIDTH), ids, offsets)


def _step(ids: Sets, count: int) -> Contestant:
    table = sw.tensor(inputs.values(ROWS, WIDTH), requires_grad=True)
    return in_strewn(strewn_step(table, "Adagrad"), ids, *_bag_operands(count, WIDTH))


def _medians(contestants: list[Contestant], rounds: int) -> list[float]:
    runners = []
    for contestant in contestants:
        contestant.stage(0)()
        runners.append(timing.Runner(contestant))
    timing.race(runners, [], rounds)
    return [runner.median for runner in runners]


def _by_indices(build: Callable[[Sets, int], Contestant], settings: Settings) -> Measurement:
    small = build(inputs.ids(UNIFORM, ROWS, SMALL), SMALL)
    large = build(inputs.ids(UNIFORM, ROWS, LARGE, sets=LARGE_SETS), LARGE)
    small_time, large_time = _medians([small, large], settings.rounds)
    small_scratch, large_scratch = scratch_bytes(small) / SMALL, scratch_bytes(large) / LARGE
    # The added byte lets a call that needs next to no scratch round it up.
    scratch_limit = min(LEVEL * small_scratch + 1, ROW_BYTES / 2)
    growth = (large_time / LARGE) / (small_time / SMALL)
    checks = [
        Check("time per index at 1M", 1e9 * small_time / SMALL, "ns"),
        Check("time per index at 10M", 1e9 * large_time / LARGE, "ns"),
        Check("time per index, 10M / 1M", growth, "×", LEVEL),
        Check("scratch per index at 1M", small_scratch, "bytes", ROW_BYTES / 2),
        Check("scratch per index at 10M", large_scratch, "bytes", scratch_limit),
    ]
    return Measurement(large_time, checks=checks)


def _step_on_rows(rows: int) -> Contestant:
    table = sw.full((rows, STEP_WIDTH), 0.5, requires_grad=True)
    count = STEP_BAGS * BAG_SIZE
    ids = inputs.ids(UNIFORM, rows, count)
    return in_strewn(strewn_step(table, "Adagrad"), ids, *_bag_operands(count, STEP_WIDTH))


def _by_rows(settings: Settings) -> Measurement:
    small, large = steps = [_step_on_rows(SMALL), _step_on_rows(LARGE)]
    for step in steps:
        # The optimizer's state may get its pages as rows are first touched.
        step.time_samples(0, inputs.SET_COUNT, 1)
    small_time, large_time = _medians(steps, settings.rounds)
    small_scratch, large_scratch = scratch_bytes(small) / 1e6, scratch_bytes(large) / 1e6
    checks = [
        Check("step on 1M rows", 1e3 * small_time, "ms"),
        Check("step on 10M rows", 1e3 * large_time, "ms"),
        Check("time, 10M / 1M", large_time / small_time, "×", TABLE_TIME_LIMIT),
        Check("scratch on 1M rows", small_scratch, "MB"),
        Check("scratch on 10M rows", large_scratch, "MB", TABLE_SCRATCH_LIMIT * small_scratch),
    ]
    return Measurement(large_time, checks=checks)


_BY_INDICES = {
    "take": _take,
    "take backward": _take_backward,
    "bag sum": _bag,
    "Adagrad step": _step,
}

CASES = [
    *(
        Case(
            "scaling",
            f"{name}, width {WIDTH}, 1M to 10M ids",
            functools.partial(_by_indices, build),
            passes=(DEFAULT,),
        )
        for name, build in _BY_INDICES.items()
    ),
    Case(
        "scaling", f"Adagrad step, width {STEP_WIDTH}, 1M to 10M rows", _by_rows, passes=(DEFAULT,)
    ),
]
