"""Prints each case as it is measured, and a summary."""

import textwrap
from collections.abc import Sequence

from harness import verdicts
from harness.cases import Case, Pass, Results
from reports import figures

INDENT = " " * 6
LINE = 140


class Printer:
    """Prints one table for each pass."""

    def __init__(self, cases: Sequence[Case], verbose: bool, title: str = "") -> None:
        self._title = title
        self._width = max(len(case.name) for case in cases)
        self._verbose = verbose
        self._group = ""

    def _row(self, name: str, *cells: str) -> None:
        ours, share, theirs, ratio, target, peer = cells
        figures_part = f"{ours:>12} {share:>5} {theirs:>9} {ratio:>7}"
        print(f"  {name:<{self._width}} {figures_part}  {target:<24} {peer}".rstrip(), flush=True)

    def start(self, current: Pass) -> None:
        """The table's heading."""
        self._group = ""
        threads = f"{current.threads} thread{'s' * (current.threads > 1)}"
        print(
            f"\n{self._title or f'{current.name} pass: {threads}'},"
            f" streaming copy {current.copy_rate / 1e9:.1f} GB/s; (C) is timed from C"
        )
        self._row("", "Strewn", "copy", "peer", "ratio", "target", "fastest peer")

    def show(self, current: Pass, case: Case) -> None:
        """A case's row, with its checks below."""
        if case.group != self._group:
            self._group = case.group
            print(case.group)
        measured = current.measurements[case.key]
        if measured.error or measured.skipped:
            word = "FAILED" if measured.error else "SKIPPED"
            print(f"{word}: {case.key}: {measured.error or measured.skipped}", flush=True)
            return
        self._row(
            case.name,
            figures.our_time(measured),
            figures.share(measured.copy_share),
            figures.peer_time(measured),
            figures.ratio(measured.ratio),
            figures.target(case, current.name, measured),
            measured.fastest_peer or "",
        )
        checks = [
            f"{check.name} {figures.check_value(check)}"
            + (f" ({figures.check_target(check)})" if check.bounded else "")
            for check in measured.checks + measured.variants
        ]
        _print_notes(checks)
        if self._verbose:
            ranked = sorted(measured.peers.items(), key=lambda peer: peer[1])
            _print_notes([f"{name} {figures.duration(seconds)}" for name, seconds in ranked[1:]])


def _print_notes(notes: Sequence[str]) -> None:
    """Breaks lines between notes only."""
    text = "; ".join(note.replace(" ", "\0") for note in notes)
    for line in textwrap.wrap(text, LINE - len(INDENT), break_on_hyphens=False):
        print(INDENT + line.replace("\0", " "), flush=True)


def print_summary(cases: Sequence[Case], results: Results, tally: verdicts.Tally) -> None:
    """Means, then all that fell short of its ratio or failed, then the counts."""
    print()
    for current in results.values():
        for result in verdicts.means(cases, current):
            print(
                f"{result.mean.name}, {current.name} pass: geometric mean of {result.count}"
                f" {figures.ratio(result.ratio)}  {figures.mean_target(result)}".rstrip()
            )
    listed = {
        verdicts.MET_BY_BANDWIDTH: tally.met_by_bandwidth,
        verdicts.MISSED: tally.missed,
        verdicts.SLOWER: tally.slower,
        "FAILED": tally.failed,
    }
    for word, names in listed.items():
        for name in names:
            print(f"{word}: {name}")
    print(tally)
