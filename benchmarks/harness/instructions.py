"""Counts a call's instructions, task by task, to find its critical path on more cores than we have.

native/critical_path.cpp is the other half.
"""

import heapq
import itertools
import os
import re
import shutil
import subprocess
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cases import Settings, UnavailableError

# As the program names its stretches. Any other number is a task of a region with so many workers.
SERIAL = 0
UNCOUNTED = -1
# Callgrind counts `rep stosb` once for each byte, so `memset` and `memcpy` must use their loops.
VECTOR_LOOPS = ":".join(
    f"glibc.cpu.x86_rep_{name}_threshold={1 << 40}" for name in ("stosb", "movsb")
)


@dataclass(frozen=True)
class Region:
    """The instructions of each task of one `run_tasks`."""

    workers: int
    tasks: Sequence[int]

    @property
    def longest_worker(self) -> int:
        """As the pool deals them: each worker takes its own run of tasks, then helps the next."""
        lanes = [deque[int]() for _ in range(self.workers)]
        for index, task in enumerate(self.tasks):
            lanes[index * self.workers // len(self.tasks)].append(task)
        loads = [(0, worker) for worker in range(self.workers)]
        for _ in self.tasks:
            load, worker = loads[0]
            lane = next(filter(None, lanes[worker:] + lanes[:worker]))
            heapq.heapreplace(loads, (load + lane.popleft(), worker))
        return max(loads)[0]


@dataclass(frozen=True)
class Count:
    """One call: its instructions outside parallel regions, the regions, and its result's hash."""

    serial: int
    regions: Sequence[Region]
    result: str

    @property
    def total(self) -> int:
        """Of all threads together."""
        return self.serial + sum(sum(region.tasks) for region in self.regions)

    @property
    def critical_path(self) -> int:
        """What has to run in sequence."""
        return self.serial + sum(region.longest_worker for region in self.regions)


def count(settings: Settings, job: str, operands: Path, threads: int) -> Count:
    """Runs a job of the program under callgrind, which leaves its counts beside the operands."""
    program = settings.native_module.with_name("critical-path")
    if not program.exists():
        raise UnavailableError(f"{program} was not built")
    if not shutil.which("valgrind"):
        raise UnavailableError("valgrind is missing; ./dev bench installs it")
    counts = operands.with_name(f"callgrind-{threads}")
    options = ["--dump-before=end_of_stretch", "--combine-dumps=yes", "--dump-line=no"]
    callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={counts}", *options]
    done = subprocess.run(
        [*callgrind, program, job, operands, str(threads)],
        capture_output=True,
        text=True,
        env=os.environ | {"GLIBC_TUNABLES": VECTOR_LOOPS, "LD_BIND_NOW": "1"},
    )
    if done.returncode:
        raise RuntimeError(f"{program.name} ended with {done.returncode}: {done.stderr.strip()}")
    *kinds, result = done.stdout.split()
    # The last is from the end of the call to the end of the program.
    *totals, _ = re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)
    stretches = list(zip(map(int, kinds), map(int, totals), strict=True))
    regions = [
        Region(kind, [total for _, total in tasks])
        for kind, tasks in itertools.groupby(stretches, lambda stretch: stretch[0])
        if kind not in (SERIAL, UNCOUNTED)
    ]
    return Count(sum(total for kind, total in stretches if kind == SERIAL), regions, result)
