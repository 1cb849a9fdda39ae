"""A hash table's lookups and `index_copy`, both ways, beside MXNet 1.9 in its best spelling."""

import contextlib
import functools
import itertools
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs, remote, timing
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.contestant import Contestant
from harness.inputs import UNIFORM, Array, Sets, count_name
from harness.ours import in_strewn, strewn_backward
from harness.outputs import outputs_of, require_same
from harness.passes import KEEP_MEMORY
from workloads import index_copy
from workloads.lookup import ROWS

GOAL = 2
FORWARD, BACKWARD = "forward", "backward"


@dataclass(frozen=True)
class Job:
    """Its operands as program.py reads them, and Strewn's calls by the names of MXNet's."""

    operands: dict[str, Any]
    ours: dict[str, Contestant]
    index_types: tuple[str, ...]


def _lookup(width: int, count: int, direction: str) -> Job:
    table, ids = inputs.values(ROWS, width), inputs.ids(UNIFORM, ROWS, count)
    gradient = inputs.gradient(count, width)

    def ours(function: Callable[..., sw.Tensor], sets: Sets) -> Contestant:
        if direction == FORWARD:
            return in_strewn(function, table, sets)
        return strewn_backward(function, gradient, table, sets)

    return Job(
        {"ids": np.stack(ids.members), "gradient": gradient, "table": table},
        {
            "take": ours(sw.take, ids),
            "gather_nd": ours(sw.gather_nd, inputs.reshaped(ids, count, 1)),
            "Embedding": ours(sw.embedding, ids),
        },
        ("int32", "int64", "float32"),
    )


def _index_copy(direction: str) -> Job:
    data, ids, source = index_copy.operands(index_copy.ROWS)
    gradient = inputs.gradient(*data.shape)

    def of_pair(pair: list[sw.Tensor], indices: sw.Tensor) -> sw.Tensor:
        return sw.index_copy(pair[0], indices, pair[1])

    if direction == FORWARD:
        ours = in_strewn(of_pair, [data, source], ids)
    else:
        ours = strewn_backward(of_pair, gradient, [data, source], ids)
    operands = {"ids": np.stack(ids.members), "gradient": gradient, "data": data, "source": source}
    return Job(operands, {"index_copy": ours}, ("int32",))


class _InMxnet(remote.Remote):
    """Its whole outputs are compared, and the next turn waits until its workers sleep."""

    def __init__(self, name: str, program: remote.Program, call: str, folder: Path) -> None:
        super().__init__(name, program, call)
        self._results = folder / "results.npz"
        self.outputs = self._first_results
        self.rest = functools.partial(timing.wait_for_idle_workers, program.process.pid)

    def _first_results(self) -> list[Array]:
        self.stage(0)()
        with np.load(self._results) as results:
            return list(results.values())


@contextlib.contextmanager
def _peers(job: Job, direction: str, settings: Settings) -> Iterator[list[Contestant]]:
    """Every operator with every index type, and with no page faults."""
    if settings.alone:
        yield []
        return
    launcher = settings.native_module.with_name("in-mxnet")
    environment = {"OMP_NUM_THREADS": str(sw.num_threads()), "GLIBC_TUNABLES": KEEP_MEMORY}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "operands.npz")
        np.savez(path, **job.operands)
        with remote.started(launcher, path, **environment) as program:
            yield [
                _InMxnet(
                    f"MXNet {operator}, {ids} ids",
                    program,
                    f"{direction}/{operator}/{ids}",
                    path.parent,
                )
                for operator, ids in itertools.product(job.ours, job.index_types)
            ]


def _measure(build: Callable[[str], Job], direction: str, settings: Settings) -> Measurement:
    """Strewn's slowest spelling counts, and each is also set beside its namesake."""
    job = build(direction)
    first, *others = job.ours.values()
    expected = outputs_of(first)
    with _peers(job, direction, settings) as peers:
        for contestant in (*others, *peers):
            require_same(contestant, expected)
        ours = {name: timing.Runner(contestant) for name, contestant in job.ours.items()}
        theirs = [timing.Runner(peer) for peer in peers]
        timing.race(list(ours.values()), theirs, settings.rounds)
    times = {runner.contestant.name: runner.median for runner in theirs}
    checks = []
    for operator, runner in ours.items():
        namesakes = [seconds for name, seconds in times.items() if f" {operator}," in name]
        if namesakes and others:
            checks.append(Check(f"beside MXNet's {operator}", min(namesakes) / runner.median, "×"))
    return Measurement(max(runner.median for runner in ours.values()), peers=times, checks=checks)


_JOBS: dict[str, Callable[[str], Job]] = {
    **{
        f"lookup, width {width}, {count_name(count)} ids": functools.partial(_lookup, width, count)
        for width, count in ((2, 10**6), (16, 10**5))
    },
    "index_copy, 20k rows into 40k×512": _index_copy,
}

CASES = [
    Case(
        "MXNet",
        f"{name}, {direction}",
        functools.partial(_measure, build, direction),
        GOAL,
        passes=(DEFAULT, ONE_THREAD),
    )
    for name, build in _JOBS.items()
    for direction in (FORWARD, BACKWARD)
]
