"""Draws the performance page's chart: every case's ratio, a row for each group."""

from collections.abc import Sequence
from pathlib import Path

from harness.cases import DEFAULT, NO_FAULTS, ONE_THREAD, Case, Results

# Colours that stay apart for colour-blind readers, each with a shape of its own.
SERIES = {
    DEFAULT: ("all cores", "#0072b2", "o"),
    ONE_THREAD: ("one thread", "#e69f00", "s"),
    NO_FAULTS: ("peers without page faults", "#999999", "D"),
}
SERIES_GAP = 0.24


def draw(path: Path, cases: Sequence[Case], results: Results) -> None:
    """Writes an SVG file, the same bytes for the same results."""
    import matplotlib
    from matplotlib.figure import Figure

    ratios = {
        name: [
            (case.group, ratio)
            for case in cases
            if case.key in current.measurements and (ratio := current.measurements[case.key].ratio)
        ]
        for name, current in results.items()
    }
    groups = list(dict.fromkeys(group for pairs in ratios.values() for group, _ in pairs))
    figure = Figure(figsize=(9, 1.3 + 0.38 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for place, (name, (label, colour, marker)) in enumerate(SERIES.items()):
        rows = [groups.index(group) + (place - 1) * SERIES_GAP for group, _ in ratios[name]]
        values = [ratio for _, ratio in ratios[name]]
        axes.plot(values, rows, marker, color=colour, markersize=4, alpha=0.8, label=label)
    for row in range(0, len(groups), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", zorder=0)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:.3g}×")
    axes.grid(axis="x", color="#dddddd")
    axes.set_xlabel("fastest peer's time over Strewn's; each mark is a case, and left of 1× a loss")
    axes.set_yticks(range(len(groups)), groups)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(SERIES), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "strewn"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
