"""Plots every case's ratio, a line for each group. The width sweep has a plot of its own."""

from collections.abc import Sequence
from pathlib import Path

from harness.cases import DEFAULT, NO_FAULTS, ONE_THREAD
from reports import plots, rows
from reports.rows import Row

SERIES = {
    DEFAULT: ("all cores", plots.BLUE, "o"),
    ONE_THREAD: ("one thread", plots.ORANGE, "s"),
    NO_FAULTS: ("peers without page faults", plots.INK, "D"),
}
SERIES_GAP = 0.24


def draw(path: Path, recorded: Sequence[Row]) -> None:
    """Writes an SVG file."""
    ratios = [
        row for row in recorded if row.kind == rows.RESULT and row.value and row.pass_name in SERIES
    ]
    groups = list(dict.fromkeys(row.group for row in ratios)) or [""]
    with plots.figure(path, 9, 1 + 0.26 * len(groups)) as figure:
        axes = figure.subplots()
        axes.axvline(1, color=plots.INK, linewidth=1.2)
        for place, (name, (label, colour, marker)) in enumerate(SERIES.items()):
            marks = [row for row in ratios if row.pass_name == name]
            heights = [groups.index(row.group) + (place - 1) * SERIES_GAP for row in marks]
            values = [row.value for row in marks]
            axes.plot(values, heights, marker, color=colour, markersize=3, label=label)
        for line in range(0, len(groups), 2):
            axes.axhspan(line - 0.5, line + 0.5, color=plots.INK, alpha=0.1, linewidth=0)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.3g}×")
        axes.grid(axis="x")
        axes.set_xlabel("fastest peer's time over Strewn's; each mark is a case")
        axes.set_yticks(range(len(groups)), groups)
        axes.set_ylim(len(groups) - 0.5, -0.5)
        figure.legend(loc="outside upper center", ncols=len(SERIES))
