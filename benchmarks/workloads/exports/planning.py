"""The time to plan a transformer, and how it grows with the layers."""

import dataclasses
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import strewn as sw
from harness import timing
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.peers import rest_openmp
from workloads.exports.serving import GROUP, Batch, models

LAYERS, MORE_LAYERS = 6, 24
LONGEST_PLANNING_MS = 50
# A quarter more than linear growth gives. Quadratic growth would give 16.
MOST_GROWTH = 1.25 * MORE_LAYERS / LAYERS
ROWS = 1000
WARM_RUNS = 5


def _milliseconds(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return 1e3 * (time.perf_counter() - start)


def _plan_once(path: Path, batch: Batch) -> float:
    """`plan`, and what the first run then takes beyond a warm one."""
    graph = sw.load_graph(path)
    planning = _milliseconds(graph.plan)
    first, *warm = (_milliseconds(graph.run, batch) for _ in range(1 + WARM_RUNS))
    return planning + max(first - statistics.median(warm), 0)


def _planning(rounds: int, **sizes: int) -> float:
    model = models.make("transformer", dataclasses.replace(models.FULL, rows=ROWS, **sizes))
    batch = model.draw(np.random.default_rng(0), 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        models.export(model, path)
        rest_openmp()
        timing.wait_for_idle_workers()
        return statistics.median(_plan_once(path, batch) for _ in range(3 * rounds))


def _measure(settings: Settings) -> Measurement:
    shallow, deep = (_planning(settings.rounds, layers=count) for count in (LAYERS, MORE_LAYERS))
    wide = _planning(settings.rounds, layers=LAYERS, width=384, hidden=1536)
    checks = [
        Check(f"{LAYERS} layers", shallow, "ms", LONGEST_PLANNING_MS),
        Check(f"{LAYERS} layers of MiniLM's width", wide, "ms", LONGEST_PLANNING_MS),
        Check(f"{MORE_LAYERS} layers", deep, "ms"),
        Check(f"{MORE_LAYERS} layers / {LAYERS}", deep / shallow, "×", MOST_GROWTH),
    ]
    return Measurement(checks=checks)


CASES = [Case(GROUP, "planning a transformer", _measure, None, passes=(DEFAULT,))]
