"""What the page's plots share: a look that reads on a light page and on a dark one."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Grey, and two colours that stay apart for colour-blind readers, on no background.
INK, BLUE, ORANGE = "#7d8590", "#2b8fd6", "#d98200"
STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
    "grid.color": INK,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "strewn",
}


@contextlib.contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Any]:
    """A figure of that many inches, saved as the same SVG bytes for the same drawing."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE):
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        drawing.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
