"""Each PyTorch export, run from C++ by this library and by version 0.1."""

import ctypes
import dataclasses
import functools
import weakref
from pathlib import Path

import numpy as np

import strewn as sw
from harness import jobs
from harness.cases import Case, Measurement, Settings
from harness.contest import Workload, contest
from harness.contestant import Contestant
from harness.inputs import Array
from workloads.exports.serving import BATCHES, GOALS, GROUP, Batch, exported


class _Runs(Contestant):
    """See native/exports.cpp."""

    def __init__(self, name: str, module: ctypes.CDLL, path: Path, batches: list[Batch]) -> None:
        super().__init__(name, lambda call: lambda: self._output(call))
        self._module = module
        self._shape = next(iter(sw.load_graph(path).run(batches[0]).values())).shape
        arrays = jobs.described([array for batch in batches for array in batch.values()])
        self._handle = module.bench_export(bytes(path), *arrays, sw.num_threads())
        if not self._handle:
            raise RuntimeError(f"{name} could not load the model")
        weakref.finalize(self, module.bench_export_release, self._handle)

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        starts = range(first, first + samples * calls, calls)
        times = [self._module.bench_export_time(self._handle, at, calls, None) for at in starts]
        return [jobs.checked(seconds) / calls for seconds in times]

    def _output(self, call: int) -> Array:
        output = np.empty(self._shape, np.float32)
        described, _ = jobs.described([output])
        jobs.checked(self._module.bench_export_time(self._handle, call, 1, described))
        return output


def _workload(settings: Settings, path: Path, batches: list[Batch]) -> Workload:
    return Workload(
        _Runs("Strewn", jobs.on_this_library(settings), path, batches),
        lambda: [_Runs("version 0.1", jobs.on_version_0_1(settings), path, batches)],
        fewest_bytes=0,
    )


def _measure(name: str, batch_size: int, settings: Settings) -> Measurement:
    with exported(name, batch_size) as (path, batches):
        measured = contest(_workload, settings, path, batches)(settings)
    return dataclasses.replace(measured, from_c=True)


CASES = [
    Case(
        GROUP, f"{name}, batch {size}, beside version 0.1", functools.partial(_measure, name, size)
    )
    for name in GOALS
    for size in BATCHES
]
