"""Jobs written in C++, on this library or on version 0.1 in the same process."""

import ctypes
import functools
import os
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_long, c_void_p
from pathlib import Path

import numpy as np

from harness.cases import Settings, UnavailableError
from harness.contestant import Contestant
from harness.inputs import Array, Sets

NEW_NAMESPACE = -1
NAMESPACE_OF = 1  # a request of dlinfo
# As in <strewn/base.h> and <strewn/optimizer.h>.
DTYPES = {"float32": 1, "int64": 9}
ALGORITHMS = {"SGD": 1, "Adagrad": 2, "Adam": 4}


class _Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int64),
        ("ndim", c_int64),
        ("shape", POINTER(c_int64)),
    )


def described(arrays: Sequence[Array]) -> tuple[ctypes.Array[_Array], int]:
    """Contiguous arrays, which must outlive the result, as native/array.hpp takes them."""
    items = [
        _Array(at.ctypes.data, DTYPES[at.dtype.name], at.ndim, at.ctypes.shape_as(c_int64))
        for at in arrays
    ]
    return (_Array * len(items))(*items), len(items)


def _declared(module: ctypes.CDLL) -> ctypes.CDLL:
    module.bench_job.restype = c_void_p
    module.bench_job.argtypes = [c_void_p, c_int64, c_int64, c_void_p, *[c_int64] * 4]
    module.bench_job_train.argtypes = [c_void_p, c_int64]
    module.bench_job_capture.argtypes = module.bench_job_release.argtypes = [c_void_p]
    for timer in (module.bench_job_time, module.bench_jobs_time):
        timer.restype, timer.argtypes = c_double, [c_void_p, c_int64, c_int64]
    module.bench_training.restype, module.bench_training_epoch.restype = c_void_p, c_double
    module.bench_training.argtypes = [c_char_p, c_int64, c_void_p, c_void_p, c_int64, c_int64]
    module.bench_training_epoch.argtypes = [c_void_p, c_void_p, c_int64, c_void_p, c_int64]
    module.bench_training_read.argtypes = [c_void_p, c_void_p, c_int64]
    module.bench_training_release.argtypes = [c_void_p]
    return module


def _module_path(settings: Settings) -> Path:
    return settings.native_module.with_name("libstrewn-jobs.so")


@functools.cache
def on_this_library(settings: Settings) -> ctypes.CDLL:
    """The module, bound to the library that Python's binding has loaded."""
    return _declared(ctypes.CDLL(str(_module_path(settings))))


def version_0_1(settings: Settings) -> Path:
    """The released library."""
    library = settings.build.with_name("build-0.1") / "build" / "libstrewn.so.0"
    if not library.exists():
        raise UnavailableError(f"{library} is missing; ./dev bench builds it from git's history")
    return library


@functools.cache
def on_version_0_1(settings: Settings) -> ctypes.CDLL:
    """The module again, in a linker namespace where the library is version 0.1."""
    library = version_0_1(settings)
    system = ctypes.CDLL(None)
    system.dlmopen.restype, system.dlmopen.argtypes = c_void_p, [c_long, c_char_p, c_int]
    system.dlerror.restype = c_char_p
    namespace = c_long()
    loaded = c_void_p(system.dlmopen(NEW_NAMESPACE, bytes(library), os.RTLD_NOW))
    system.dlinfo(loaded, NAMESPACE_OF, ctypes.byref(namespace))
    module = system.dlmopen(namespace, bytes(_module_path(settings)), os.RTLD_NOW)
    if not module:
        raise OSError(system.dlerror().decode())
    return _declared(ctypes.CDLL(None, handle=module))


class Job(Contestant):
    """Takes the rows of `table` that each set of 2-D ids names, until it is told otherwise."""

    def __init__(self, module: ctypes.CDLL, table: Array, ids: Sets, threads: int) -> None:
        super().__init__("Strewn from C", stage=lambda call: lambda: self.time_samples(call, 1, 1))
        self.module, self._table = module, table
        sets = np.stack(ids.members).astype(np.int64)
        self.handle = module.bench_job(
            table.ctypes.data, *table.shape, sets.ctypes.data, *sets.shape, threads
        )
        weakref.finalize(self, module.bench_job_release, self.handle)

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        starts = range(first, first + samples * calls, calls)
        times = [self.module.bench_job_time(self.handle, start, calls) for start in starts]
        return [checked(seconds) / calls for seconds in times]


def seconds_together(jobs: Sequence[Job], calls: int) -> float:
    """For each job to make its calls on the first one's table or graph, in a thread of its own."""
    handles = (c_void_p * len(jobs))(*(job.handle for job in jobs))
    return checked(jobs[0].module.bench_jobs_time(handles, len(jobs), calls))


def checked(seconds: float) -> float:
    """What a timer of the module returned, which is negative after a failure."""
    if seconds < 0:
        raise RuntimeError("a call failed")
    return seconds
