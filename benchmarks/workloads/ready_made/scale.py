"""How a fit's time and memory grow with the data, and what the largest model costs to serve."""

import functools
import itertools
import multiprocessing
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import strewn as sw
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.inputs import count_name
from workloads.footprint import LONGEST_OPENING_MS, OPENINGS
from workloads.ready_made import made_up
from workloads.ready_made.events import K

EVENTS = (10**6, 3 * 10**6, 10**7)
TEXTS = (200_000, 2 * 10**6)
TEXTS_A_BATCH = 10_000
REQUESTS = 200
# A row of the largest fit may cost this much more than one of the smallest, whose tables are
# nearer to the caches.
LEVEL = 1.5


class Cost(NamedTuple):
    """`megabytes` is how far the resident set rose, at its peak."""

    seconds: float
    megabytes: float


def _megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def _cost(fit: Callable[[], sw.Recommender | sw.TextClassifier], path: Path) -> Cost:
    before, start = _megabytes("VmRSS"), time.perf_counter()
    model = fit()
    cost = Cost(time.perf_counter() - start, _megabytes("VmHWM") - before)
    model.save(path)
    return cost


def _fit_events(files: Sequence[Path], model: Path) -> Cost:
    return _cost(functools.partial(sw.Recommender.fit, *map(np.load, files)), model)


def _batches(path: Path) -> Iterator[tuple[list[str], list[str]]]:
    with path.open(encoding="ascii") as file:
        while rows := [line.rsplit(None, 1) for line in itertools.islice(file, TEXTS_A_BATCH)]:
            yield [text for text, _ in rows], [label for _, label in rows]


def _fit_texts(texts: Path, model: Path) -> Cost:
    return _cost(functools.partial(sw.TextClassifier.fit_batches, _batches(texts)), model)


def _in_new_process(fit: Callable[..., Cost], *arguments: object) -> Cost:
    """The peak is then the fit's own, and no earlier work has left it memory to reuse."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(fit, *arguments).result()


def _growth(costs: dict[int, Cost], rows: str) -> list[Check]:
    checks = []
    for count, cost in costs.items():
        name = f"{count_name(count)} {rows}"
        checks += [Check(name, cost.seconds, "s"), Check(f"{name}' peak", cost.megabytes, "MB")]
    fewest, most = min(costs), max(costs)
    for name, small, large in zip(("time", "memory"), costs[fewest], costs[most], strict=True):
        checks.append(Check(f"growth of the {name}", large / small, "×", LEVEL * most / fewest))
    return checks


def _median_seconds(call: Callable[..., object], requests: Iterable[Sequence[Any]]) -> float:
    times = []
    for request in requests:
        start = time.perf_counter()
        _answer = call(*request)
        times.append(time.perf_counter() - start)
        del _answer
    return statistics.median(times)


def _opening(load: Callable[[Path], object], path: Path) -> list[Check]:
    seconds = _median_seconds(load, [[path]] * OPENINGS)
    return [
        Check("file", path.stat().st_size / 1e6, "MB"),
        Check("opening", 1e3 * seconds, "ms", LONGEST_OPENING_MS),
    ]


def _latency(name: str, call: Callable[..., object], *columns: Iterable[Any]) -> Check:
    return Check(f"one {name}", 1e6 * _median_seconds(call, zip(*columns, strict=True)), "µs")


def recommender(rated: bool, sizes: Sequence[int], _settings: Settings) -> Measurement:
    """From arrays in memory. Requests come from the users of the first events."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        for count in sizes:
            columns = made_up.events(count, rated)
            files = [Path(folder, f"{number}.npy") for number in range(len(columns))]
            for file, column in zip(files, columns, strict=True):
                np.save(file, column)
            costs[count] = _in_new_process(_fit_events, files, path)
        model = sw.Recommender.load(path)
        users, items = (column[:REQUESTS].tolist() for column in columns[:2])
        checks = [
            *_growth(costs, "events"),
            *_opening(sw.Recommender.load, path),
            _latency("recommend", functools.partial(model.recommend, k=K), users),
            _latency("predict", model.predict, users, items),
        ]
    return Measurement(costs[max(sizes)].seconds, checks=checks)


def classifier(sizes: Sequence[int], _settings: Settings) -> Measurement:
    """The time includes Python's reading of the file."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        texts, path = Path(folder, "texts"), Path(folder, "model")
        for count in sizes:
            made_up.write_texts(texts, count)
            costs[count] = _in_new_process(_fit_texts, texts, path)
        requests = next(_batches(texts))[0][:REQUESTS]
        checks = [
            *_growth(costs, "texts"),
            *_opening(sw.TextClassifier.load, path),
            _latency("predict", sw.TextClassifier.load(path).predict, requests),
        ]
    return Measurement(costs[max(sizes)].seconds, checks=checks)


CASES = [
    Case("large fits", name, measure, passes=(DEFAULT,))
    for name, measure in (
        ("implicit feedback, 1M to 10M events", functools.partial(recommender, False, EVENTS)),
        ("ratings, 1M to 10M events", functools.partial(recommender, True, EVENTS)),
        ("text classifier, 200k to 2M streamed texts", functools.partial(classifier, TEXTS)),
    )
]
