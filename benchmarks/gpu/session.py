"""Runs the cases on a device, in a process that has opened it."""

import functools
import sys
from collections.abc import Sequence

import numpy as np

import strewn as sw
from gpu import peers
from harness import passes, timing
from harness.cases import Case, Pass, Settings, UnavailableError
from harness.ours import in_strewn
from harness.peers import torch
from reports.console import Printer

# Many times any GPU's cache.
COPY_BYTES = 1 << 30
REHEARSAL_COPY_BYTES = 1 << 20


def run(cases: Sequence[Case], settings: Settings, verbose: bool) -> Pass:
    """Ends the program with a message if the device or a peer is missing."""
    title = f"REHEARSAL on {settings.device}" if settings.rehearsal else settings.device
    printer = Printer(cases, verbose, title)
    rate = functools.partial(_copy_rate, settings)
    try:
        return passes.run_in_worker(cases, settings, [printer], 1, _prepare, rate)
    except (sw.Error, UnavailableError) as error:
        sys.exit(f"FAILED: {error}")


def _prepare(settings: Settings) -> None:
    sw.set_device(settings.device)
    if settings.alone:
        return
    if not settings.rehearsal and sw.device() != "cuda:0":
        raise UnavailableError(f"the peers run on cuda:0, and not on {sw.device()}")
    peers.configure(settings.rehearsal)
    print(f"peers on {peers.description()}", flush=True)


def _copy_rate(settings: Settings) -> float:
    """Bytes read plus bytes written in a second by the best copy: a slow one would flatter us."""
    size = REHEARSAL_COPY_BYTES if settings.rehearsal else COPY_BYTES
    source = np.random.default_rng(0).random(size // 4, np.float32)
    copies = [in_strewn(lambda data, out: sw.copy(data, out=out), source, source)]
    if not settings.alone:
        copies += [
            peers.in_torch("copy_", torch.Tensor.copy_, source, source),
            peers.in_torch("neg", lambda data, out: torch.neg(data, out=out), source, source),
        ]
    runners = [timing.Runner(copy) for copy in copies]
    timing.race(runners, [], settings.rounds)
    return 2 * size / min(runner.median for runner in runners)
