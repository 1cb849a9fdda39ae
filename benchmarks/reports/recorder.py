"""Turns measurements into rows of the CSV file, as they are taken."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import verdicts
from harness.cases import PASSES, Case, Measurement, Pass
from reports import rows
from reports.rows import Row

IN_PYTHON, FROM_C = "Strewn", "Strewn, timed from C"


class Recorder:
    """Appends each case to the file at once, so that a run that is cut short loses only one."""

    def __init__(self, path: Path, conditions: Mapping[str, str], resume: bool = False) -> None:
        """Starts a run, or with `resume` goes on with the last one."""
        recorded = rows.load(path)
        last = max((row.run for row in recorded), default=0)
        self._path, self._run = path, last if resume and last else last + 1
        self._done = {
            (row.key, row.pass_name)
            for row in recorded
            if row.run == self._run and row.kind == rows.RESULT
        }
        noted = (Row(self._run, rows.CONDITION, name=k, note=v) for k, v in conditions.items())
        rows.append(path, noted)

    def remaining(self, cases: Sequence[Case], pass_name: str) -> list[Case]:
        """Those of the pass that have no result from this run yet."""
        in_pass = (case for case in cases if pass_name in case.passes)
        return [case for case in in_pass if (case.key, pass_name) not in self._done]

    def start(self, current: Pass) -> None:
        """Notes the pass's threads and copy rate."""
        row = Row(self._run, rows.CONDITION, current.name)
        threads = dataclasses.replace(row, name="Threads", value=current.threads)
        rate = dataclasses.replace(
            row, name="Streaming copy", value=current.copy_rate / 1e9, unit="GB/s"
        )
        rows.append(self._path, [threads, rate])

    def show(self, current: Pass, case: Case) -> None:
        """Notes a case."""
        rows.append(self._path, _case_rows(self._run, current, case))


def _case_rows(run: int, current: Pass, case: Case) -> Iterator[Row]:
    measured = current.measurements[case.key]
    place = current.name, case.group, case.name
    if reason := measured.error or measured.skipped:
        kind = rows.FAILED if measured.error else rows.SKIPPED
        yield Row(run, kind, *place, note=" ".join(reason.split()))
        return
    verdict = verdicts.judge(case, current.name, measured)
    yield Row(
        run,
        rows.RESULT,
        *place,
        name=FROM_C if measured.from_c else IN_PYTHON,
        seconds=measured.seconds,
        copy_share=measured.copy_share,
        value=measured.ratio,
        unit="×" if measured.ratio else "",
        at_least=verdicts.goal(case, current.name) if measured.ratio else None,
        verdict=verdict or "",
    )
    for name, seconds in sorted(measured.peers.items(), key=lambda peer: peer[1]):
        yield Row(run, rows.PEER, *place, name, seconds)
    for check in measured.checks + measured.variants:
        yield Row(
            run,
            rows.CHECK,
            *place,
            check.name,
            value=float(check.value),
            unit=check.unit,
            at_least=check.at_least,
            at_most=check.at_most,
            verdict=verdicts.judge_check(check) or "",
        )


def _mean_rows(cases: Sequence[Case], measured: Sequence[Row]) -> Iterator[Row]:
    groups = {case.mean: case.group for case in cases}
    for name in PASSES:
        results = [row for row in measured if row.kind == rows.RESULT and row.pass_name == name]
        ratios = {
            row.key: Measurement(1, row.name == FROM_C, peers={"": row.value})
            for row in results
            if row.value
        }
        for result in verdicts.means(cases, Pass(name, 0, 0, ratios)):
            group = groups[result.mean]
            yield Row(
                max(row.run for row in results if row.group == group),
                rows.MEAN,
                name,
                group,
                result.mean.name.removeprefix(group).lstrip(", ") or "all cases",
                "geometric mean",
                value=result.ratio,
                unit="×",
                at_least=result.mean.goal if result.verdict else None,
                verdict=result.verdict or "",
            )


def tidy(path: Path, cases: Sequence[Case]) -> None:
    """Rewrites the file in the order of `cases`, with the means and with nothing out of date."""
    recorded = rows.load(path)
    places = itertools.product(cases, PASSES)
    order = {(case.key, name): at for at, (case, name) in enumerate(places) if name in case.passes}
    measured = sorted(
        (row for row in recorded if row.kind != rows.MEAN and (row.key, row.pass_name) in order),
        key=lambda row: order[row.key, row.pass_name],
    )
    runs = {row.run for row in measured}
    conditions = [row for row in recorded if row.kind == rows.CONDITION and row.run in runs]
    rows.save(path, [*conditions, *_mean_rows(cases, measured), *measured])
