"""Each PyTorch export, run by native/run_export.cpp on this library and on version 0.1."""

import functools
import os
from typing import Any

import numpy as np

from harness import jobs, remote, timing
from harness.cases import DEFAULT, ONE_THREAD, Case, Measurement, Settings
from harness.peers import rest_openmp
from harness.remote import Remote
from workloads.exports.serving import BATCHES, GOALS, GROUP, exported

# Many, since the two are often within a few per cent.
TURNS_A_ROUND = 6


def _measure(name: str, batch_size: int, settings: Settings) -> Measurement:
    """In two processes, since one cannot hold both libraries' copies of OpenMP."""
    program = settings.native_module.with_name("run-export")
    this, released = os.environ["STREWN_LIBRARY"], str(jobs.version_0_1(settings))
    with exported(name, batch_size) as (path, batches):
        arrays: dict[str, Any] = {
            f"{key}{number}": array
            for number, batch in enumerate(batches)
            for key, array in batch.items()
        }
        np.savez(path.with_name("inputs.npz"), **arrays)
        rest_openmp()
        timing.wait_for_idle_workers()
        with (
            remote.started(program, path.parent, LD_PRELOAD=this) as new,
            remote.started(program, path.parent, LD_PRELOAD=released) as old,
        ):
            contestants = Remote("Strewn", new, "run"), Remote("version 0.1", old, "run")
            ours, theirs = remote.medians(TURNS_A_ROUND * settings.rounds, *contestants)
    return Measurement(ours, from_c=True, peers={"version 0.1": theirs})


CASES = [
    Case(
        GROUP,
        f"{name}, batch {size}, beside version 0.1",
        functools.partial(_measure, name, size),
        passes=(DEFAULT, ONE_THREAD),
    )
    for name in GOALS
    for size in BATCHES
]
