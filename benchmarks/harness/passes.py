"""Runs a pass in a process of its own: libraries fix their threads and allocator at the start."""

import contextlib
import ctypes
import dataclasses
import functools
import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Protocol

import numpy as np

import strewn as sw
from harness import native, peers
from harness.cases import (
    AVX2,
    BEST_SIMD,
    NO_FAULTS,
    ONE_THREAD,
    Case,
    Measurement,
    Pass,
    Settings,
    UnavailableError,
)
from harness.outputs import MismatchError

PR_SET_PDEATHSIG = 1
# The C library keeps its memory, in huge pages, which spares the peers their page faults.
KEEP_MEMORY = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000"
)
# The bytes that it is given beforehand, or it would grow during the peers' first turns.
WARM_HEAP = 2 << 30
# What a pass's processes find in their environment.
ENVIRONMENTS = {
    NO_FAULTS: {"GLIBC_TUNABLES": KEEP_MEMORY},
    BEST_SIMD: {"GLIBC_TUNABLES": KEEP_MEMORY},
    AVX2: {
        "ATEN_CPU_CAPABILITY": "avx2",
        "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        # For `memcpy` and `memset`, which are all of some peers' lookups.
        "GLIBC_TUNABLES": f"{KEEP_MEMORY}:glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW",
    },
}


class Listener(Protocol):
    """Hears of results as they come."""

    def start(self, current: Pass) -> None: ...
    def show(self, current: Pass, case: Case) -> None: ...


def available(name: str, settings: Settings) -> bool:
    """Whether a pass would show something new. Without AVX-512, AVX2 is the best SIMD."""
    if name == AVX2:
        return AVX2 in sw.simd_targets()[1:]
    return name != NO_FAULTS or not settings.alone


def run(
    name: str, cases: Sequence[Case], settings: Settings, listeners: Sequence[Listener]
) -> Pass:
    """Measures those of `cases` that take part in the pass."""
    settings = dataclasses.replace(settings, pass_name=name)
    with _conditions(name) as threads:
        rate = functools.partial(native.copy_rate, threads)
        return run_in_worker(cases, settings, listeners, threads, _prepare_host, rate)


def run_in_worker(
    cases: Sequence[Case],
    settings: Settings,
    listeners: Sequence[Listener],
    threads: int,
    prepare: Callable[[Settings], None],
    copy_rate: Callable[[], float],
) -> Pass:
    """A pass in a process that `prepare` sets up, and in a new one if that dies."""
    worker = _start_worker(prepare, settings)
    try:
        current = Pass(settings.pass_name, threads, worker.submit(copy_rate).result())
        for listener in listeners:
            listener.start(current)
        for case in (case for case in cases if current.name in case.passes):
            try:
                measured = worker.submit(_measure, case, settings).result()
            except BrokenProcessPool:
                measured = Measurement(error="the process died")
                worker = _start_worker(prepare, settings)
            if measured.fewest_bytes and measured.seconds:
                measured.copy_share = measured.fewest_bytes / measured.seconds / current.copy_rate
            measured.checks[:0] = [check for limit in case.limits for check in limit(measured)]
            current.measurements[case.key] = measured
            for listener in listeners:
                listener.show(current, case)
    finally:
        worker.shutdown()
    return current


@contextlib.contextmanager
def _conditions(name: str) -> Iterator[int]:
    """Sets what the pass's processes inherit, and gives their number of threads."""
    cores = os.sched_getaffinity(0)
    # The library's default also follows a container's quota, which the peers would not notice.
    threads = 1 if name == ONE_THREAD else min(len(cores), _default_threads())
    os.sched_setaffinity(0, sorted(cores)[-threads:])
    environment = os.environ.copy()
    os.environ.pop("GLIBC_TUNABLES", None)
    os.environ.update(ENVIRONMENTS.get(name, {}))
    try:
        yield threads
    finally:
        os.environ.clear()
        os.environ.update(environment)
        os.sched_setaffinity(0, cores)


def _default_threads() -> int:
    sw.set_num_threads(0)
    return sw.num_threads()


def _prepare_host(settings: Settings) -> None:
    threads = len(os.sched_getaffinity(0))
    sw.set_num_threads(threads)
    if settings.pass_name == AVX2:
        sw.set_simd_target(AVX2)
    if not settings.alone:
        peers.configure(threads)
        if KEEP_MEMORY in os.environ.get("GLIBC_TUNABLES", ""):
            np.ones(WARM_HEAP, np.uint8)


def _start_worker(prepare: Callable[[Settings], None], settings: Settings) -> ProcessPoolExecutor:
    """Prepared by a first task, whose exception arrives here, unlike an initializer's."""
    worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    worker.submit(_prepare, prepare, settings).result()
    return worker


def _prepare(prepare: Callable[[Settings], None], settings: Settings) -> None:
    # A worker that outlived a killed run would keep its gigabytes.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    native.load(settings.native_module)
    prepare(settings)
    # Garbage is collected between cases, and never on a contestant's time.
    gc.disable()
    gc.freeze()


def _measure(case: Case, settings: Settings) -> Measurement:
    # What the last case left. A full collection would walk every module that a peer has loaded.
    gc.collect(0)
    sw.clear_grad()
    sw.trim_memory()
    sw.reset_peak_memory()
    try:
        return case.run(settings)
    except UnavailableError as reason:
        return Measurement(skipped=str(reason))
    except MismatchError as error:
        return Measurement(error=f"outputs differ: {error}")
    except Exception as error:
        return Measurement(error=f"{type(error).__name__}: {error}")
