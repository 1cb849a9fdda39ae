"""Runs one operator workload: compares outputs, races the peers, then Strewn against itself."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harness import timing
from harness.cases import NO_FAULTS, Check, Measurement, Settings
from harness.contestant import Contestant
from harness.inputs import ALL_EQUAL, SKEWED, SORTED
from harness.outputs import TOLERANCE, outputs_of, require_same

SHORT_CALL = 100e-6
SPELLING_LIMIT = 1.1
DISTRIBUTION_LIMIT = 1.5
OTHER_DISTRIBUTIONS = (SKEWED, SORTED, ALL_EQUAL)

# Gives a workload's peers, from the inputs that its builder names.
Peers = Callable[..., Iterable[Contestant]]


@dataclass
class Workload:
    """The contestants of one case."""

    ours: Contestant
    # Called only when peers are wanted.
    peers: Callable[[], Iterable[Contestant]]
    # What one call must read and write at the very least, each byte counted once each way.
    fewest_bytes: int = 0
    # The same call made from C, which counts instead when it is short.
    from_c: Contestant | None = None
    # Other operators that do the same work, and should take the same time.
    spellings: Sequence[Contestant] = ()
    # Where `ours` has uniform ids: the same call on the ids of a named distribution.
    on_ids: Callable[[str], Contestant] | None = None
    # How many calls the reported time covers.
    calls: int = 1
    # Where a target names its peer: how the names of that peer's formulations start.
    rival: str = ""
    # Whether a time from C is shown beside that from Python, which is comparable with the peers'.
    shows_python: bool = False
    # The seconds of a turn.
    turn: float = timing.TURN
    # How far floats may differ, as a share of the largest magnitude.
    tolerance: float = TOLERANCE


def contest(build: Callable[..., Workload], *sizes: object) -> Callable[[Settings], Measurement]:
    """What a case runs to measure the workload `build(*sizes)`."""
    return functools.partial(_measure, functools.partial(build, *sizes))


def _measure(build: Callable[[], Workload], settings: Settings) -> Measurement:
    workload = build()
    ours, peers = _enter(workload, settings)
    rivals = [peer for peer in peers if peer.contestant.name.startswith(workload.rival)]
    others = [peer for peer in peers if peer not in rivals]
    if others and not rivals:
        raise LookupError(f"no peer is named {workload.rival}")
    timing.race([*ours, *others], rivals, settings.rounds)

    from_c = len(ours) > 1 and min(runner.median for runner in ours) < SHORT_CALL
    seconds = ours[-1 if from_c else 0].median
    measurement = Measurement(
        seconds=seconds * workload.calls,
        from_c=from_c,
        fewest_bytes=workload.fewest_bytes * workload.calls,
        peers={peer.contestant.name: peer.median * workload.calls for peer in rivals},
    )
    # On a device most calls are short, so all of them show it.
    if from_c and (workload.shows_python or workload.ours.wait):
        measurement.checks.append(Check("from Python", ours[0].median * workload.calls * 1e6, "µs"))
    for peer in others:
        microseconds = peer.median * workload.calls * 1e6
        measurement.checks.append(Check(peer.contestant.name, microseconds, "µs"))
    if settings.pass_name != NO_FAULTS:
        measurement.variants = _check_variants(workload, settings.rounds)
    return measurement


def _enter(
    workload: Workload, settings: Settings
) -> tuple[list[timing.Runner], list[timing.Runner]]:
    """Runners for Strewn and for the peers, once their outputs agree."""
    expected = outputs_of(workload.ours)
    for other in (*workload.spellings, *([workload.from_c] if workload.from_c else [])):
        require_same(other, expected)
    timing.wait_for_idle_workers()
    schedule = timing.Schedule(workload.turn)
    peers = []
    for peer in () if settings.alone else workload.peers():
        require_same(peer, expected, workload.tolerance)
        peers.append(timing.Runner(peer, workload.calls, schedule))
    # Only now, since a call in place would change what is expected.
    ours = [timing.Runner(workload.ours, workload.calls, schedule)]
    if workload.from_c:
        from_c = timing.Runner(workload.from_c, workload.calls, schedule)
        if from_c.median < 10 * SHORT_CALL:
            ours.append(from_c)
    return ours, peers


def _check_variants(workload: Workload, rounds: int) -> list[Check]:
    """Times Strewn's spellings, and then its distributions, against the case's own call."""
    checks = []
    if workload.spellings:
        base, *others = timing.interleave([workload.ours, *workload.spellings], rounds)
        for spelling, times in zip(workload.spellings, others, strict=True):
            name = f"{spelling.name} / {workload.ours.name}"
            ratio = timing.paired_ratio(times, base)
            checks.append(Check(name, ratio, "×", SPELLING_LIMIT, 1 / SPELLING_LIMIT))
    if workload.on_ids:
        variants = [workload.on_ids(distribution) for distribution in OTHER_DISTRIBUTIONS]
        base, *others = timing.interleave([workload.ours, *variants], rounds)
        for distribution, times in zip(OTHER_DISTRIBUTIONS, others, strict=True):
            ratio = timing.paired_ratio(times, base)
            checks.append(Check(f"{distribution} / uniform", ratio, "×", DISTRIBUTION_LIMIT))
    return checks
