"""Contestants that are other programs, which bindings/README.md describes."""

import contextlib
import math
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import timing
from harness.cases import UnavailableError
from harness.contestant import Contestant
from harness.outputs import TOLERANCE, MismatchError

# Strewn's workers spin for far less than this before they sleep.
PAUSE = 0.005


@dataclass
class Program:
    """A running `bench`."""

    process: subprocess.Popen[str]

    def ask(self, *words: object) -> float:
        """The answer to one line."""
        assert self.process.stdin
        assert self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return float(answer)
        raise RuntimeError(f"{self.process.args!s} ended with {self.process.wait()}")


@contextlib.contextmanager
def started(program: Path, operands: Path, **environment: str) -> Iterator[Program]:
    """The program, at work on a file or folder of operands."""
    if not program.exists():
        raise UnavailableError(f"{program} was not built")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, operands], stdin=pipe, stdout=pipe, text=True, env=os.environ | environment
    ) as process:
        yield Program(process)


class Remote(Contestant):
    """One call of a program, which times itself."""

    def __init__(self, name: str, program: Program, call: str) -> None:
        super().__init__(
            name,
            lambda number: lambda: program.ask("check", call, number),
            rest=lambda: time.sleep(PAUSE),
        )
        self._program, self._call = program, call

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        """Seconds per call in each of `samples` runs of `calls` calls."""
        starts = range(first, first + samples * calls, calls)
        return [self._program.ask("time", self._call, start, calls) / calls for start in starts]


def _require_agreement(*contestants: Remote) -> None:
    """Raises MismatchError unless their first two calls agree. The second shows a step's update."""
    for number in range(2):
        ours, *others = (contestant.stage(number)() for contestant in contestants)
        for contestant, theirs in zip(contestants[1:], others, strict=True):
            if not math.isclose(ours, theirs, rel_tol=TOLERANCE):
                raise MismatchError(
                    f"{contestant.name} gives the checksum {theirs} and {contestants[0].name}"
                    f" {ours} in call {number}"
                )


def medians(rounds: int, *contestants: Remote) -> list[float]:
    """The seconds of each one's call, once all have agreed on its result."""
    _require_agreement(*contestants)
    runners = [timing.Runner(contestant) for contestant in contestants]
    timing.race(runners, [], rounds)
    return [runner.median for runner in runners]
