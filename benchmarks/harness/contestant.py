"""One way to do a case's work, in any library."""

import collections
import functools
import operator
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.inputs import Array, Sets

Call = Callable[[], Any]
Function = Callable[..., Any]
Stage = Callable[[int], Call]

# A sample holds enough calls to last this long, so that reading the clock costs nobody anything.
SHORTEST_SAMPLE = 200e-6
# The same for a device, where the first launch and the last wait take tens of microseconds.
SHORTEST_QUEUED_SAMPLE = 3e-3


@dataclass
class Contestant:
    """A named formulation.

    `stage(n)` does the untimed part of call number n and returns the timed part. `outputs` gives
    what is compared, where that is not the result of call 0. `rest` runs after each turn. Where
    calls only queue work on a device, `wait(result)` returns when all up to that result is done.
    """

    name: str
    stage: Stage
    outputs: Call | None = None
    rest: Call | None = None
    wait: Function | None = None

    @property
    def shortest_sample(self) -> float:
        """In seconds."""
        return SHORTEST_QUEUED_SAMPLE if self.wait else SHORTEST_SAMPLE

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        """Seconds per call in each of `samples` runs of `calls` calls, releasing every result."""
        if self.wait:
            starts = range(first, first + samples * calls, calls)
            return [self._time_queued(self.wait, start, calls) for start in starts]
        # All are staged before any is timed, so that staging warms no cache for its own call.
        staged = [
            [self.stage(first + sample * calls + call) for call in range(calls)]
            for sample in range(samples)
        ]
        discard = collections.deque[Any](maxlen=0).extend
        times = []
        for sample_calls in staged:
            results = map(operator.call, sample_calls)
            start = time.perf_counter()
            discard(results)
            times.append((time.perf_counter() - start) / calls)
        return times

    def _time_queued(self, wait: Function, first: int, calls: int) -> float:
        """From an idle device to the end of the last call's work, with no wait between calls.

        That is the device's time or the host's, whichever is longer, as in a training loop.
        """
        staged = [self.stage(first + call) for call in range(calls)]
        wait(None)
        start = time.perf_counter()
        wait(collections.deque(map(operator.call, staged), maxlen=1)[0])
        return (time.perf_counter() - start) / calls


def convert(operand: Any, to_native: Callable[[Array], Any]) -> Any:
    """`operand` with every array in it, in sets and lists too, made a library's own tensor."""
    if isinstance(operand, Sets):
        return Sets(tuple(convert(member, to_native) for member in operand.members))
    if isinstance(operand, list):
        return [convert(item, to_native) for item in operand]
    return to_native(operand) if isinstance(operand, np.ndarray) else operand


def arguments(operands: Sequence[Any], call: int) -> list[Any]:
    """The operands of call number `call`, with the sets rotated."""
    return [
        operand.members[call % len(operand.members)] if isinstance(operand, Sets) else operand
        for operand in operands
    ]


def set_count(operands: Sequence[Any]) -> int:
    """After how many calls the operands repeat."""
    return max((len(item.members) for item in operands if isinstance(item, Sets)), default=1)


def cycling(stage: Stage, operands: Sequence[Any]) -> Stage:
    """`stage`, run once for each set of the operands."""
    cached, count = functools.cache(stage), set_count(operands)
    return lambda call: cached(call % count)


def rotating(function: Function, operands: Sequence[Any]) -> Stage:
    """Stages `function(*operands)`."""
    return cycling(lambda call: functools.partial(function, *arguments(operands, call)), operands)
