"""Times contestants in turn."""

import contextlib
import math
import statistics
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.contestant import Contestant

# A sample holds enough calls to last this long, so that reading the clock costs nobody anything.
SHORTEST_SAMPLE = 200e-6
# One call of this length is a fair probe, and enough for a turn.
LONG_CALL = 0.01
# Calls of this length are steady, and get the fewest rounds.
VERY_LONG_CALL = 0.05
FEWEST_ROUNDS = 3
# A peer stops when its best sample is this far behind the leading peer's median: at the probe or
# in the first round, and later.
FAR_BEHIND = 3.0
BEHIND = 1.5
LONGEST_SPIN = 2.0


@dataclass(frozen=True)
class Pace:
    """How many turns each contestant gets, and how long a turn's timed part lasts."""

    rounds: int
    turn_seconds: float


FULL = Pace(rounds=5, turn_seconds=0.015)
QUICK = Pace(rounds=1, turn_seconds=0.003)


def _others_running() -> bool:
    for task in Path("/proc/self/task").iterdir():
        if int(task.name) != threading.get_native_id():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if (task / "stat").read_text().rpartition(") ")[2].startswith("R"):
                    return True
    return False


def wait_for_idle_workers() -> None:
    """Returns once every other thread sleeps. One that spins would take a core from the next turn."""
    deadline = time.monotonic() + LONGEST_SPIN
    while _others_running():
        if time.monotonic() > deadline:
            raise TimeoutError("a worker thread never sleeps; is OMP_WAIT_POLICY set to active?")
        time.sleep(0.001)


class Runner:
    """A contestant whose first call has been made, with its seconds per call so far."""

    def __init__(self, contestant: Contestant, calls: int = 1) -> None:
        """Probes the contestant once. Every sample will hold a multiple of `calls` calls."""
        self.contestant = contestant
        self._calls = calls
        self._next_call = 1
        self._samples: list[float] = []
        self._probe = self._time(1, calls)[0]
        self._rest()

    @property
    def median(self) -> float:
        """The result: the median of the samples, or the probe where no turn was taken."""
        return statistics.median(self._samples or [self._probe])

    @property
    def best(self) -> float:
        """The quickest sample, or 0 while only a short and therefore unsteady probe is known."""
        return min(self._samples, default=self._probe if self._probe > LONG_CALL else 0.0)

    @property
    def _sample_calls(self) -> int:
        return self._calls * math.ceil(SHORTEST_SAMPLE / (self.median * self._calls))

    def take_turn(self, pace: Pace) -> None:
        """A short burst, less its start, in which workers wake and caches refill."""
        calls = self._sample_calls
        fewest = 1 if self.median > LONG_CALL else 3
        samples = max(fewest, round(pace.turn_seconds / (self.median * calls)))
        discarded = math.ceil(samples / 3)
        self._samples += self._time(discarded + samples, calls)[discarded:]
        self._rest()

    def _time(self, samples: int, calls: int) -> list[float]:
        first = self._next_call
        self._next_call += samples * calls
        return self.contestant.time_samples(first, samples, calls)

    def _rest(self) -> None:
        if self.contestant.rest:
            self.contestant.rest()
        wait_for_idle_workers()


def race(ours: Sequence[Runner], peers: Sequence[Runner], pace: Pace) -> None:
    """Gives the runners turns over several rounds, dropping peers that cannot be the fastest."""
    for number in range(pace.rounds):
        leading = min((peer.median for peer in peers), default=0.0)
        limit = leading * (FAR_BEHIND if number < 2 else BEHIND)
        peers = [peer for peer in peers if peer.best <= limit]
        for runner in (*ours, *peers):
            if number < FEWEST_ROUNDS or runner.median < VERY_LONG_CALL:
                runner.take_turn(pace)


def interleave(contestants: Sequence[Contestant], pace: Pace) -> list[list[float]]:
    """Each contestant's samples, taken one by one in turn so that noise meets all alike.

    For Strewn against itself: its variants share their workers, and need no pause between them.
    """
    warm_up = [min(contestant.time_samples(0, 2, 1)) for contestant in contestants]
    calls = math.ceil(SHORTEST_SAMPLE / min(warm_up))
    rounds = round(pace.rounds * pace.turn_seconds / (statistics.mean(warm_up) * calls))
    samples: list[list[float]] = [[] for _ in contestants]
    next_call = 2
    for number in range(min(max(rounds, pace.rounds + 2), 10 * pace.rounds)):
        # The order turns, so that nobody always inherits the caches of the same neighbour.
        for place in range(len(contestants)):
            index = (number + place) % len(contestants)
            samples[index] += contestants[index].time_samples(next_call, 1, calls)
            next_call += calls
    return samples


def paired_ratio(times: Sequence[float], base_times: Sequence[float]) -> float:
    """The median ratio between samples of the same round."""
    return statistics.median(a / b for a, b in zip(times, base_times, strict=True))
