"""Redraws the performance page's tables and plots from the CSV file, and leaves its prose alone."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness import verdicts
from harness.cases import DEFAULT, ONE_THREAD
from reports import chart, curves, headlines, losses, rows
from reports.rows import Row

START = "<!-- ./dev bench --report writes from here -->"
END = "<!-- to here -->"


def redraw(page: Path) -> None:
    """Replaces what stands between the page's markers, and the plots beside it."""
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"{page} needs the line {START} and, below it, {END}")
    recorded = rows.load(page.with_suffix(".csv"))
    operators, jobs = headlines.tables(recorded)
    by_case, by_width = page.with_suffix(".svg"), page.with_name(f"{page.stem}-widths.svg")
    chart.draw(by_case, recorded)
    curves.draw(by_width, recorded)
    blocks = [
        _table(("Outcome", _outcome(recorded)), _conditions(recorded)),
        "## Operators",
        _table(headlines.COLUMNS, operators),
        f"![Strewn's speed over the fastest peer's, by width]({by_width.name})",
        "## Whole jobs",
        _table(headlines.COLUMNS, jobs),
        f"![Strewn's speed over the fastest peer's, in each case]({by_case.name})",
        "## Losses",
        _table(losses.COLUMNS, losses.table(recorded, losses.causes())),
    ]
    page.write_text(before + "\n\n".join([START, *blocks, END]) + after, encoding="utf-8")


def _table(columns: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    lines = (columns, ["---"] * len(columns), *body)
    return "\n".join(f"| {' | '.join(map(_cell, cells))} |" for cells in lines)


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", r"\|").strip()


def _outcome(recorded: Sequence[Row]) -> str:
    tally = verdicts.Tally()
    for row in recorded:
        tally.count(row.key, row.verdict)
    tally.failed = [row.key for row in recorded if row.kind == rows.FAILED]
    tally.skipped = [row.key for row in recorded if row.kind == rows.SKIPPED]
    return str(tally)


def _conditions(recorded: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """Those of the run with the most results, and then how the other runs differ."""
    runs = collections.Counter(row.run for row in recorded if row.kind == rows.RESULT)
    if not runs:
        return
    (main, _), *others = runs.most_common()
    noted = [row for row in recorded if row.kind == rows.CONDITION]
    usual = {row.name: row.note for row in noted if row.run == main and row.note}
    yield from usual.items()
    for row in noted:
        if row.run == main and row.pass_name in (DEFAULT, ONE_THREAD) and row.unit:
            yield f"{row.name}, {row.pass_name} pass", f"{row.value:.1f} {row.unit}"
    for run, count in sorted(others):
        changes = [
            row.note for row in noted if row.run == run and row.note != usual.get(row.name, "")
        ]
        yield f"{count} results from another run", "; ".join(changes) or "The same command"
