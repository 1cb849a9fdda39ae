"""Figures and verdicts as text, the same on the terminal and on the page."""

from collections.abc import Sequence

from harness import verdicts
from harness.cases import Case, Check, Measurement

ABSENT = "-"


def number(value: float) -> str:
    """Three significant digits, or a whole number from 100 up."""
    return f"{value:.0f}" if value >= 99.95 or value == 0 else f"{value:#.3g}"


def duration(seconds: float | None) -> str:
    """In the unit that needs the fewest digits."""
    if seconds is None:
        return ABSENT
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    scale, unit = next((pair for pair in units if seconds >= pair[0]), (1e-9, "ns"))
    return f"{number(seconds / scale)} {unit}"


def ratio(value: float | None) -> str:
    """As 2.50×."""
    return ABSENT if value is None else f"{number(value)}×"


def share(value: float | None) -> str:
    """As 81%, rounded down so that 80% means a target met."""
    return ABSENT if value is None else f"{int(100 * value)}%"


def our_time(measured: Measurement) -> str:
    """Marked (C) where it was timed from C."""
    return duration(measured.seconds) + (" (C)" if measured.from_c else "")


def peer_time(measured: Measurement) -> str:
    """The fastest peer's."""
    return duration(min(measured.peers.values(), default=None))


def target(case: Case, pass_name: str, measured: Measurement) -> str:
    """The ratio to reach, with its verdict."""
    verdict = verdicts.judge(case, pass_name, measured)
    return (
        f"{bounds(verdicts.goal(case, pass_name), None, '×')} {verdict}".strip() if verdict else ""
    )


def mean_target(result: verdicts.MeanResult) -> str:
    """The mean to reach, with its verdict."""
    return f"≥ {result.mean.goal:.3g}× {result.verdict}" if result.verdict else ""


def _quantity(value: str, unit: str) -> str:
    return value + unit if unit in ("", "×", "%") else f"{value} {unit}"


def check_value(check: Check) -> str:
    """With its unit."""
    return _quantity(number(check.value), check.unit)


def span(values: Sequence[float], unit: str) -> str:
    """As 1.20× to 3.00×."""
    ends = (_quantity(number(end), unit) for end in (min(values), max(values)))
    return " to ".join(dict.fromkeys(ends))


def bounds(at_least: float | None, at_most: float | None, unit: str) -> str:
    """As ≤ 1.5×."""
    return ", ".join(
        f"{sign} {_quantity(f'{bound:.3g}', unit)}"
        for sign, bound in (("≥", at_least), ("≤", at_most))
        if bound is not None
    )


def check_target(check: Check) -> str:
    """The bounds, with their verdict."""
    return f"{bounds(check.at_least, check.at_most, check.unit)} {verdicts.judge_check(check)}"
