"""Decides which targets are met."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.cases import (
    DEFAULT,
    NEVER_SLOWER,
    NO_FAULTS,
    ONE_THREAD,
    Case,
    Check,
    Mean,
    Measurement,
    Pass,
    Results,
)

MET = "met"
MET_BY_BANDWIDTH = "met by bandwidth"
MISSED = "missed"
# Losses that miss no target.
MET_BUT_SLOWER = "met by bandwidth, but slower"
SLOWER = "slower"
LOSSES = (MISSED, MET_BUT_SLOWER, SLOWER)

# A case that moves its fewest bytes at this share of the copy rate is bound by memory.
ENOUGH_BANDWIDTH = 0.8


def goal(case: Case, pass_name: str) -> float | None:
    """The ratio to reach."""
    if pass_name == NO_FAULTS:
        return case.no_faults_goal
    if case.goal is None:
        return None
    return min(case.goal, NEVER_SLOWER) if pass_name == ONE_THREAD else case.goal


def judge(case: Case, pass_name: str, measurement: Measurement) -> str | None:
    """The verdict on a case's ratio, or None where it has neither a target nor a loss."""
    wanted = goal(case, pass_name)
    if measurement.ratio is None:
        return None
    slower = measurement.ratio < min(case.goal or NEVER_SLOWER, NEVER_SLOWER)
    if wanted is None:
        return SLOWER if slower else None
    if measurement.ratio >= wanted:
        return MET
    if (measurement.copy_share or 0) < ENOUGH_BANDWIDTH:
        return MISSED
    return MET_BUT_SLOWER if slower else MET_BY_BANDWIDTH


def judge_check(check: Check) -> str | None:
    """None where it is only a figure."""
    return (MET if check.met else MISSED) if check.bounded else None


@dataclass(frozen=True)
class MeanResult:
    """The geometric mean of `count` ratios. It has a verdict only where all its cases ran."""

    mean: Mean
    ratio: float
    count: int
    verdict: str | None


def means(cases: Sequence[Case], current: Pass) -> list[MeanResult]:
    """Calls that were timed from C stay out, since the peers' times include Python."""
    results = []
    for mean in dict.fromkeys(case.mean for case in cases if case.mean):
        members = [
            current.measurements.get(case.key, Measurement()) for case in cases if case.mean == mean
        ]
        ratios = [member.ratio for member in members if member.ratio and not member.from_c]
        if ratios:
            ratio = statistics.geometric_mean(ratios)
            judged = current.name not in (ONE_THREAD, NO_FAULTS) and all(
                member.ratio for member in members
            )
            verdict = (MET if ratio >= mean.goal else MISSED) if judged and mean.goal else None
            results.append(MeanResult(mean, ratio, len(ratios), verdict))
    return results


@dataclass
class Tally:
    """The names of the targets that were met and missed, and of the cases that gave no result."""

    met: list[str] = field(default_factory=list)
    met_by_bandwidth: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    slower: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def count(self, name: str, verdict: str | None) -> None:
        """Notes a target's verdict, if it has one."""
        counted = (
            (self.met, [MET]),
            (self.met_by_bandwidth, [MET_BY_BANDWIDTH, MET_BUT_SLOWER]),
            (self.missed, [MISSED]),
            (self.slower, [MET_BUT_SLOWER, SLOWER]),
        )
        for names, among in counted:
            if verdict in among:
                names.append(name)

    def __str__(self) -> str:
        return (
            f"{len(self.met)} targets met, {len(self.met_by_bandwidth)} met by bandwidth,"
            f" {len(self.missed)} missed; {len(self.slower)} more results slower than a peer;"
            f" {len(self.failed)} cases failed, {len(self.skipped)} skipped"
        )


def tally(cases: Sequence[Case], results: Results) -> Tally:
    """Every verdict of a run: ratios, checks and means."""
    total = Tally()
    for current in results.values():
        for case in (case for case in cases if case.key in current.measurements):
            measured = current.measurements[case.key]
            name = case.key if current.name == DEFAULT else f"{case.key} ({current.name})"
            if measured.error:
                total.failed.append(f"{name}: {measured.error}")
            if measured.skipped:
                total.skipped.append(f"{name}: {measured.skipped}")
            if measured.ratio:
                total.count(f"{name}: {measured.ratio:.2f}×", judge(case, current.name, measured))
            for check in measured.checks + measured.variants:
                total.count(f"{name}: {check.name}", judge_check(check))
        for result in means(cases, current):
            total.count(f"{result.mean.name} ({current.name}): geometric mean", result.verdict)
    return total
