"""Times contestants in turn."""

import contextlib
import math
import random
import statistics
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.contestant import Contestant

# A probe is the best of these, since any one call can meet memory that the system has yet to back.
PROBES = 2
# Calls of this share of a turn give a fair probe, and one is enough for a turn.
LONG_CALL = 2 / 3
# Waking workers and refilling caches are lost in a call of this length.
VERY_LONG_CALL = 0.04
# How long the timed part of a turn lasts.
TURN = 0.015
# A peer stops when its best sample is this far behind the leading peer's median: at the probe or
# in the first round, and later.
FAR_BEHIND = 3.0
BEHIND = 1.5
MOST_PAIRS_A_ROUND = 10
LONGEST_SPIN = 2.0


def _others_running(process: int | str) -> bool:
    for task in Path(f"/proc/{process}/task").iterdir():
        if int(task.name) != threading.get_native_id():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if (task / "stat").read_text().rpartition(") ")[2].startswith("R"):
                    return True
    return False


def wait_for_idle_workers(process: int | str = "self") -> None:
    """Returns once every other thread sleeps: one that spins takes a core from the next turn."""
    deadline = time.monotonic() + LONGEST_SPIN
    while _others_running(process):
        if time.monotonic() > deadline:
            raise TimeoutError("a worker thread never sleeps; is OMP_WAIT_POLICY set to active?")
        time.sleep(0.001)


@dataclass
class Schedule:
    """How long a turn lasts, and the number of the next call.

    Contestants that read the same table share one, so that none is given the set of ids whose rows
    another has just brought into cache.
    """

    turn: float = TURN
    next_call: int = 1


class Runner:
    """A contestant whose first call has been made, with its seconds per call so far."""

    def __init__(
        self, contestant: Contestant, calls: int = 1, schedule: Schedule | None = None
    ) -> None:
        """Probes the contestant. Every sample will hold a multiple of `calls` calls."""
        self.contestant = contestant
        self._calls = calls
        self._schedule = schedule or Schedule()
        self._long_call = LONG_CALL * self._schedule.turn
        self._samples: list[float] = []
        self._probe = min(self._time(PROBES, calls))
        self._rest()

    @property
    def median(self) -> float:
        """The result: the median of the samples, or the probe where no turn was taken."""
        return statistics.median(self._samples or [self._probe])

    @property
    def best(self) -> float:
        """The quickest sample, or 0 while only a short and therefore unsteady probe is known."""
        return min(self._samples, default=self._probe if self._probe > self._long_call else 0.0)

    @property
    def _sample_calls(self) -> int:
        shortest = self.contestant.shortest_sample
        return self._calls * math.ceil(shortest / (self.median * self._calls))

    def take_turn(self) -> float:
        """The median of a short burst, less its start, in which workers wake and caches refill."""
        calls = self._sample_calls
        fewest = 1 if self.median > self._long_call else 3
        samples = max(fewest, round(self._schedule.turn / (self.median * calls)))
        discarded = 0 if self.median > VERY_LONG_CALL else math.ceil(samples / 3)
        turn = self._time(discarded + samples, calls)[discarded:]
        self._samples += turn
        self._rest()
        return statistics.median(turn)

    def _time(self, samples: int, calls: int) -> list[float]:
        first = self._schedule.next_call
        self._schedule.next_call += samples * calls
        return self.contestant.time_samples(first, samples, calls)

    def _rest(self) -> None:
        if self.contestant.rest:
            self.contestant.rest()
        wait_for_idle_workers()


def race(kept: Sequence[Runner], peers: Sequence[Runner], rounds: int) -> None:
    """Gives the runners turns over several rounds, dropping `peers` that cannot be the fastest."""
    for number in range(rounds):
        leading = min((peer.median for peer in peers), default=0.0)
        limit = leading * (FAR_BEHIND if number < 2 else BEHIND)
        peers = [peer for peer in peers if peer.best <= limit]
        for runner in (*kept, *peers):
            runner.take_turn()


def interleave(contestants: Sequence[Contestant], rounds: int) -> list[list[float]]:
    """Each contestant's samples, taken one by one in turn so that noise meets all alike.

    For Strewn against itself: its variants share their workers, and need no pause between them.
    """
    warm_up = [min(contestant.time_samples(0, 2, 1)) for contestant in contestants]
    calls = math.ceil(contestants[0].shortest_sample / min(warm_up))
    per_turn = round(TURN / (statistics.mean(warm_up) * calls))
    samples: list[list[float]] = [[] for _ in contestants]
    next_call = 2
    for number in range(rounds * min(max(per_turn, 1), MOST_PAIRS_A_ROUND)):
        # In a new order, so that nobody always inherits the caches of the same neighbour.
        for index in random.Random(number).sample(range(len(contestants)), len(contestants)):
            samples[index] += contestants[index].time_samples(next_call, 1, calls)
            next_call += calls
    return samples


def paired_ratio(times: Sequence[float], base_times: Sequence[float]) -> float:
    """The median ratio between samples of the same round."""
    return statistics.median(a / b for a, b in zip(times, base_times, strict=True))
