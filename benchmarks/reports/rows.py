"""The CSV file of all results. benchmarks/README.md describes its columns."""

import csv
import dataclasses
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The kinds of row. The rows of one case in one pass start with one of the first three.
RESULT, FAILED, SKIPPED = OPENING = "result", "failed", "skipped"
PEER = "peer"
CHECK = "check"
MEAN = "mean"
CONDITION = "condition"

NUMBERS = ("seconds", "copy_share", "value", "at_least", "at_most")
DIGITS = 4


@dataclass(frozen=True)
class Row:
    """One figure, with its target if it has one."""

    run: int
    kind: str
    pass_name: str = ""
    group: str = ""
    case: str = ""
    name: str = ""
    seconds: float | None = None
    copy_share: float | None = None
    value: float | None = None
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    verdict: str = ""
    note: str = ""

    @property
    def key(self) -> str:
        """As a case's."""
        return f"{self.group}: {self.case}"

    @property
    def title(self) -> str:
        """What patterns match, as in "safety: take, 4 rows of 4×4: extra time (default)"."""
        check = f": {self.name}" if self.kind in (CHECK, MEAN) else ""
        return f"{self.key}{check} ({self.pass_name})"


COLUMNS = [field.name.replace("pass_name", "pass") for field in dataclasses.fields(Row)]


def _parsed(cells: list[str]) -> Row:
    values: list[Any] = [
        (float(cell) if cell else None) if column in NUMBERS else cell
        for column, cell in zip(COLUMNS, cells, strict=True)
    ]
    return Row(int(values[0]), *values[1:])


def _text(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"{cell:.{DIGITS}g}" if isinstance(cell, float) else cell for cell in vars(row).values()]
        for row in rows
    )
    return text.getvalue()


def load(path: Path) -> list[Row]:
    """Of a case that was measured twice in a pass, the later rows replace the earlier ones."""
    if not path.exists():
        return []
    blocks: dict[tuple[object, ...], list[Row]] = {}
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        if next(reader, None) != COLUMNS:
            raise SystemExit(f"{path} must start with the line {','.join(COLUMNS)}")
        for cells in filter(None, reader):
            try:
                row = _parsed(cells)
                if row.kind in (CONDITION, MEAN):
                    blocks[row.run, row.key, row.pass_name, row.name] = [row]
                elif row.kind in OPENING:
                    blocks[row.key, row.pass_name] = [row]
                else:
                    blocks[row.key, row.pass_name].append(row)
            except (ValueError, KeyError):
                raise SystemExit(f"line {reader.line_num} of {path} is damaged") from None
    return [row for block in blocks.values() for row in block]


def save(path: Path, rows: Iterable[Row]) -> None:
    """Replaces the file at once, so that a kill leaves the old one or the new."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(",".join(COLUMNS) + "\n" + _text(rows), encoding="utf-8")
    partial.replace(path)


def append(path: Path, rows: Iterable[Row]) -> None:
    """In one write, so that a kill leaves all of the rows or none."""
    if not path.exists():
        save(path, [])
    with path.open("ab", buffering=0) as file:
        file.write(_text(rows).encode())
