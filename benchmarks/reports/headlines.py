"""The page's two tables, in which a line sums up a group or some of its cases."""

import re
import statistics
from collections.abc import Iterable, Sequence

from harness import verdicts
from harness.cases import NEVER_SLOWER, NO_FAULTS, ONE_THREAD
from reports import figures, rows
from reports.rows import Row

COLUMNS = ("Work", "Fastest peers", "Figure", "Target", "One thread", "Targets met")

# The groups of the second table.
JOBS = re.compile(
    "many tables|MXNet|search|text classifier|text in|encoders|whole models|captured steps"
    "|implicit feedback|ratings|large fits|exports|bindings|wasm|safety|footprint"
)
# A row belongs to the first line whose pattern starts its title, or else to its group's line.
LINES = {
    "bag 8- and 4-bit": r"bag \d-bit",
    "scaling, to ten times the ids": "scaling:.* ids:",
    "scaling, to ten times the rows": "scaling:",
    "critical path on 16 threads, counted": "many cores",
    "every width: bags in cache": "widths bag.*in cache",
    "every width: bags beyond it": "widths bag",
    "every width: lookups": "widths lookup",
    "every width: steps": "widths step",
    "26 tables, forward": "many tables: forward",
    "26 tables, a step": "many tables:",
    "hash table, each way": "MXNet: lookup",
    "`index_copy`, each way": "MXNet:",
    "search, 1M×64 f32": "search: 1M×64 f32",
    "search, 1M×64 8-bit, beside f32": "search:.*beside",
    "search, 1M×64 8-bit": "search: 1M×64 8-bit",
    "search, other types and shapes": "search:",
    "text classifier, steps": "text classifier:.*steps",
    "text classifier, whole run": "text classifier:",
    "recommender, implicit feedback": "implicit feedback:",
    "recommender, ratings": "ratings:.*default settings",
    "recommender, ratings to an RMSE of 0.865": "ratings:",
    "opening a large ready-made model": "large fits:.*: opening",
    "one request to a large model": "large fits:.*: one ",
    "a fit's time and memory, to ten times the rows": "large fits:",
    "tokenizing, WordPiece": "text in: WordPiece",
    "tokenizing, BPE and Unigram": "text in: (BPE|Unigram)",
    "static embeddings, WordPiece": "text in: static embeddings, WordPiece",
    "static embeddings, Unigram": "text in: static",
    "language identification": "text in:",
    "MiniLM's memory": "encoders:.*memory",
    "MiniLM in f32": "encoders: MiniLM f32",
    "MiniLM in int8": "encoders:",
    "neural image and entities, compiled peer": "whole models:.*torch.compile",
    "neural image": "whole models: neural",
    "graph network": "whole models: graph",
    "ratings, 20 epochs": "whole models: ratings",
    "entity embeddings": "whole models: entity",
    "captured steps, beside version 0.1": "captured steps:.*version",
    "exports, beside version 0.1": "exports:.*version",
    "each language's step": "bindings:.*step",
    "each language's gather and scatter-add": "bindings:",
    "WebAssembly, serving": "wasm: bag",
    "WebAssembly, a step": "wasm:",
    "the checks' cost to a step": "safety:.* step,",
    "the locks' cost to a lookup": "safety: take",
    "two readers": "safety: readers",
    "longest step during a save": "safety:",
    "library's size": "footprint: stripped",
    "opening a mapped model": "footprint: opening",
    "allocations in warm steps": "footprint:",
}
LIBRARY = re.compile(r"ONNX Runtime|Strewn from C|a hand-fused loop|version 0\.1|[\w-]+")


def tables(recorded: Sequence[Row]) -> tuple[list[Sequence[str]], list[Sequence[str]]]:
    """The cells of the operators' table and of the jobs'."""
    lines: dict[str, list[Row]] = {}
    # The means last, so that lines come in the order of the cases.
    for row in sorted(recorded, key=lambda row: row.kind == rows.MEAN):
        if row.kind != rows.CONDITION:
            matching = (name for name, pattern in LINES.items() if re.match(pattern, row.title))
            lines.setdefault(next(matching, row.group), []).append(row)
    operators: list[Sequence[str]] = []
    jobs: list[Sequence[str]] = []
    for name, members in lines.items():
        (jobs if JOBS.match(members[0].group) else operators).append(_line(name, members))
    return operators, jobs


def _line(name: str, members: Sequence[Row]) -> Sequence[str]:
    first = [row for row in members if row.pass_name not in (ONE_THREAD, NO_FAULTS)]
    single = [row for row in members if row.pass_name == ONE_THREAD]
    # A case's peers are in order of speed.
    fastest = {(row.key, row.pass_name): row.name for row in first[::-1] if row.kind == rows.PEER}
    libraries = sorted({LIBRARY.findall(peer)[0] for peer in fastest.values()}, key=str.lower)
    judged = [row.verdict for row in members if row.verdict and row.verdict != verdicts.SLOWER]
    met = sum(verdict != verdicts.MISSED for verdict in judged)
    tally = f"{met} of {len(judged)}" if met == len(judged) else f"**{met} of {len(judged)}**"
    absent = sorted({row.kind for row in members} & {rows.FAILED, rows.SKIPPED})
    if ratios := _ratios(first):
        figure = _mean(first) + (f" ({figures.span(ratios, '×')})" if len(ratios) > 1 else "")
        target = _listed(_target(row) for row in first if row.kind in (rows.RESULT, rows.MEAN))
    else:
        figure, target = _checks(first)
    outcome = _listed([tally if judged else "", *(f"some {kind}" for kind in absent)])
    return name, _listed(libraries), figure, target, _mean(single), outcome


def _listed(items: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, items))) or figures.ABSENT


def _ratios(members: Sequence[Row]) -> list[float]:
    return [row.value for row in members if row.kind == rows.RESULT and row.value]


def _mean(members: Sequence[Row]) -> str:
    """Of the means that are judged, where there are some, since those leave out calls from C."""
    ratios = [row.value for row in members if row.kind == rows.MEAN and row.value] or _ratios(
        members
    )
    return figures.ratio(statistics.geometric_mean(ratios) if ratios else None)


def _target(row: Row) -> str:
    if row.at_least == NEVER_SLOWER:
        return "never slower"
    bounds = figures.bounds(row.at_least, row.at_most, row.unit)
    return f"mean {bounds}" if bounds and row.kind == rows.MEAN else bounds


def _checks(members: Sequence[Row]) -> tuple[str, str]:
    """For cases with no peer: the checks with a target, or else all, in the unit of the first."""
    checks = [row for row in members if row.kind == rows.CHECK]
    shown = [row for row in checks if row.verdict] or checks
    alike = [row for row in shown if row.unit == shown[0].unit]
    if not alike:
        return figures.ABSENT, figures.ABSENT
    return figures.span([row.value or 0 for row in alike], alike[0].unit), _listed(
        map(_target, alike)
    )
