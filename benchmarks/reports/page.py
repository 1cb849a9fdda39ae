"""Rewrites the figures of the performance page, and leaves its prose alone."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness import verdicts
from harness.cases import (
    DEFAULT,
    NO_FAULTS,
    ONE_THREAD,
    Case,
    Check,
    Measurement,
    Results,
    Settings,
)
from reports import chart, figures, machine

START = "<!-- ./dev bench --report writes from here -->"
END = "<!-- to here -->"

CASE_COLUMNS = (
    "Case",
    "Strewn",
    "Fastest peer",
    "Its time",
    "Ratio",
    "Copy share",
    "Target",
    "One thread",
    "No faults",
)


def rewrite(page: Path, cases: Sequence[Case], results: Results, settings: Settings) -> None:
    """Replaces what stands between the page's markers, and the chart beside it."""
    before, _, after = _parts(page)
    image = page.with_suffix(".svg")
    blocks = [
        _conditions(cases, results, settings),
        f"![How many times faster Strewn is than the fastest peer, by case]({image.name})",
        *_means(cases, results),
        *_groups(cases, results),
        *_variants(cases, results),
    ]
    chart.draw(image, cases, results)
    page.write_text(before + "\n\n".join([START, *blocks, END]) + after)


def rewrite_groups(page: Path, cases: Sequence[Case], results: Results, settings: Settings) -> None:
    """Replaces the sections of the groups of `cases`, or adds them before the last one."""
    before, written, after = _parts(page)
    opening, *sections = written.strip().split("\n\n### ")
    for group, members in itertools.groupby(cases, lambda case: case.group):
        in_group = list(members)
        note = (
            f"From a run of its own, `./dev bench --report --rounds {settings.rounds} '^{group}:'`,"
            f" which the outcome and the chart above leave out:"
            f" {verdicts.tally(in_group, results)}. {machine.hardware()}."
        )
        _, *tables = _groups(in_group, results)
        titles = [section.partition("\n")[0] for section in sections]
        place = titles.index(group) if group in titles else len(sections) - 1
        sections[place : place + (group in titles)] = ["\n\n".join([group, note, *tables])]
    written = "\n\n### ".join([opening, *sections])
    page.write_text(before + "\n\n".join([START, written, END]) + after)


def _parts(page: Path) -> tuple[str, str, str]:
    """Before, between and after the markers."""
    before, _, rest = page.read_text().partition(START)
    between, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"{page} needs the line {START} and, below it, {END}")
    return before, between, after


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows))
    return "\n".join(lines).replace(f" {verdicts.MISSED} |", f" **{verdicts.MISSED}** |")


def _conditions(cases: Sequence[Case], results: Results, settings: Settings) -> str:
    first, single = results[DEFAULT], results[ONE_THREAD]
    copy = (
        f"{first.copy_rate / 1e9:.1f} GB/s on {first.threads} threads,"
        f" {single.copy_rate / 1e9:.1f} GB/s on one"
    )
    rows = [
        ("Hardware", machine.hardware()),
        ("Streaming copy", copy),
        ("Strewn", machine.strewn_build()),
        ("Peers", machine.peer_versions()),
        ("Outcome", str(verdicts.tally(cases, results))),
    ]
    return _table(("Command", f"`./dev bench --report --rounds {settings.rounds}`"), rows)


def _means(cases: Sequence[Case], results: Results) -> Iterator[str]:
    ratios = {
        (name, result.mean): result.ratio
        for name, current in results.items()
        for result in verdicts.means(cases, current)
    }
    rows = [
        (
            result.mean.name,
            str(result.count),
            figures.ratio(result.ratio),
            figures.mean_target(result),
            *(figures.ratio(ratios.get((name, result.mean))) for name in (ONE_THREAD, NO_FAULTS)),
        )
        for result in verdicts.means(cases, results[DEFAULT])
    ]
    yield "### Geometric means"
    yield _table(("Workload", "Cases", "Ratio", "Target", "One thread", "No faults"), rows)


def _measurement(results: Results, pass_name: str, case: Case) -> Measurement:
    measured = results[pass_name].measurements if pass_name in results else {}
    return measured.get(case.key, Measurement())


def _groups(cases: Sequence[Case], results: Results) -> Iterator[str]:
    for group, members in itertools.groupby(cases, lambda case: case.group):
        in_group = list(members)
        yield f"### {group}"
        if any(ONE_THREAD in case.passes for case in in_group):
            yield _table(CASE_COLUMNS, [_case_row(case, results) for case in in_group])
        if rows := [row for case in in_group for row in _check_rows(case, results)]:
            yield _table(("Case", "Check", "Value", "Target", "One thread"), rows)


def _absence(measured: Measurement) -> str:
    return "**failed**" if measured.error else "skipped" if measured.skipped else ""


def _case_row(case: Case, results: Results) -> Sequence[str]:
    first, single, no_faults = (
        _measurement(results, name, case) for name in (DEFAULT, ONE_THREAD, NO_FAULTS)
    )
    single_verdict = verdicts.judge(case, ONE_THREAD, single)
    on_one_thread = (
        f"{figures.our_time(single)}, {figures.ratio(single.ratio)} {single_verdict or ''}"
    )
    return (
        case.name,
        _absence(first) or figures.our_time(first),
        first.fastest_peer or figures.ABSENT,
        figures.peer_time(first),
        figures.ratio(first.ratio),
        figures.share(first.copy_share),
        figures.target(case, DEFAULT, first),
        _absence(single) or (on_one_thread.strip() if single.ratio else figures.ABSENT),
        _absence(no_faults) or figures.ratio(no_faults.ratio),
    )


def _check_rows(case: Case, results: Results) -> Iterator[Sequence[str]]:
    first, single = (_measurement(results, name, case) for name in (DEFAULT, ONE_THREAD))
    if _absence(first) and ONE_THREAD not in case.passes:
        yield case.name, "", _absence(first), "", ""
    on_one_thread = {check.name: check for check in single.checks}
    for check in first.checks:
        other = on_one_thread.get(check.name)
        yield (
            case.name,
            check.name,
            figures.check_value(check),
            figures.check_target(check),
            f"{figures.check_value(other)}{'' if other.met else ' ' + verdicts.MISSED}"
            if other
            else figures.ABSENT,
        )


def _span(checks: Sequence[Check]) -> str:
    if not checks:
        return figures.ABSENT
    values = sorted(check.value for check in checks)
    return " to ".join(dict.fromkeys(map(figures.ratio, (values[0], values[-1]))))


def _variants(cases: Sequence[Case], results: Results) -> Iterator[str]:
    """A row covers all the cases of a group, and names those that miss."""
    found: dict[tuple[str, str], list[tuple[Case, str, Check]]] = {}
    for case, name in itertools.product(cases, (DEFAULT, ONE_THREAD)):
        for check in _measurement(results, name, case).variants:
            found.setdefault((case.group, check.name), []).append((case, name, check))
    rows = [
        (
            *heading,
            _span([check for _, name, check in taken if name == DEFAULT]),
            _span([check for _, name, check in taken if name == ONE_THREAD]),
            figures.check_bounds(taken[0][2]),
            "; ".join(dict.fromkeys(case.name for case, _, check in taken if not check.met)),
        )
        for heading, taken in found.items()
    ]
    yield "### Other spellings and other ids"
    yield _table(("Group", "Times", "All cores", "One thread", "Target", "Missed by"), rows)
