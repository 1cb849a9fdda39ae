"""The page's list of losses: every missed target and slower case, under its cause."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import verdicts
from harness.cases import DEFAULT
from reports import figures, rows
from reports.rows import Row

COLUMNS = ("Cases", "Figure", "Cause")
CAUSES = Path(__file__).resolve().parent.parent / "causes.toml"
UNEXPLAINED = "**Not yet explained.**"
# More losses than this under one cause are counted, and only the worst is named.
MOST_NAMED = 3


@dataclass(frozen=True)
class Cause:
    """Why the rows whose titles hold `pattern` lose."""

    pattern: str
    why: str


def causes() -> list[Cause]:
    """As written in causes.toml."""
    return [Cause(**entry) for entry in tomllib.loads(CAUSES.read_text(encoding="utf-8"))["cause"]]


def is_loss(row: Row) -> bool:
    """A case that gave no figure is one too."""
    return row.verdict in verdicts.LOSSES or row.kind == rows.FAILED


def table(recorded: Sequence[Row], known: Sequence[Cause]) -> Iterator[Sequence[str]]:
    """A line for each cause that has a loss, and for each group that has one with no cause."""
    lines: dict[tuple[str, str], list[Row]] = {}
    for row in filter(is_loss, recorded):
        why = next((cause.why for cause in known if re.search(cause.pattern, row.title)), "")
        if row.kind == rows.FAILED:
            why = "**The case failed.** The CSV file has the message."
        lines.setdefault((why or UNEXPLAINED, "" if why else row.group), []).append(row)
    for (why, _), members in lines.items():
        members.sort(key=_share_of_target)
        if len(members) <= MOST_NAMED:
            yield "; ".join(map(_name, members)), "; ".join(map(_figure, members)), why
        else:
            groups = ", ".join(sorted({row.group for row in members}))
            yield (
                f"{len(members)} in {groups}. The worst: {_name(members[0])}",
                _figure(members[0]),
                why,
            )


def _share_of_target(row: Row) -> float:
    """Below 1 for a loss, whichever way its target points."""
    value = row.value or 0
    if row.at_most is not None and value > row.at_most:
        return row.at_most / value
    return value / (row.at_least or 1)


def _name(row: Row) -> str:
    return row.title.removesuffix(f" ({DEFAULT})")


def _figure(row: Row) -> str:
    if row.value is None:
        return figures.ABSENT
    bounds = figures.bounds(row.at_least, row.at_most, row.unit)
    return figures.span([row.value], row.unit) + (f" ({bounds})" if bounds else "")
