"""Plots the width sweep: the ratio against the width, in a small panel for each group."""

import math
from collections.abc import Sequence
from pathlib import Path

from harness.cases import AVX2, BEST_SIMD
from reports import plots, rows
from reports.rows import Row

PANELS_ACROSS = 5
COLOURS = {"in cache": plots.BLUE, "beyond cache": plots.ORANGE}
DASHES = {BEST_SIMD: "solid", AVX2: (0, (2, 1))}
WIDTH_TICKS = (1, 8, 64, 512)


def draw(path: Path, recorded: Sequence[Row]) -> None:
    """Writes an SVG file."""
    panels: dict[str, dict[tuple[str, str], dict[int, float]]] = {}
    for row in recorded:
        if row.kind == rows.RESULT and row.value and row.pass_name in DASHES:
            place, width = row.case.split(", width ")
            curves = panels.setdefault(row.group.removeprefix("widths "), {})
            curves.setdefault((place, row.pass_name), {})[int(width)] = row.value
    best = next((row.note for row in recorded if row.name == "SIMD target"), BEST_SIMD)
    down = max(1, math.ceil(len(panels) / PANELS_ACROSS))
    with plots.figure(path, 9, 0.7 + 1.7 * down) as figure:
        grid = figure.subplots(down, PANELS_ACROSS, sharey="row", squeeze=False).ravel()
        legend = {}
        for axes, (title, curves) in zip(grid, panels.items(), strict=False):
            axes.axhline(1, color=plots.INK, linewidth=1.2)
            for (place, name), curve in curves.items():
                style = {"color": COLOURS[place], "linestyle": DASHES[name], "linewidth": 1.1}
                (line,) = axes.plot(list(curve), list(curve.values()), **style)
                legend[f"{place}, {best if name == BEST_SIMD else name}"] = line
            axes.set_title(title, fontsize="medium")
            axes.set_xscale("log", base=2)
            axes.set_yscale("log", base=2)
            axes.set_xticks(WIDTH_TICKS, map(str, WIDTH_TICKS))
            axes.yaxis.set_major_formatter("{x:.3g}×")
            axes.minorticks_off()
            axes.grid()
        for axes in grid[len(panels) :]:
            axes.set_axis_off()
        figure.supxlabel(
            "width; above the grey line, Strewn is faster than every peer", fontsize="medium"
        )
        figure.legend(legend.values(), list(legend), loc="outside upper center", ncols=4)
