"""The CSV file keeps every result, and the page follows from it."""

import re

import pytest

from harness.cases import AVX2, DEFAULT, ONE_THREAD, Case, Check, Mean, Measurement, Pass
from reports import headlines, losses, page, recorder, rows

A, B = CASES = [Case("g", name, print, goal=2, mean=Mean("g", 3)) for name in ("a, 2×2", "b")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.csv"


def raced(ratio, **fields):
    return Measurement(seconds=1.0, peers={"JAX slow": 99.0, "NumPy fast": float(ratio)}, **fields)


def record(path, taken, pass_name=DEFAULT, **options):
    file = recorder.Recorder(path, {"Hardware": "a box"}, **options)
    current = Pass(pass_name, 2, 1e9, {case.key: measured for case, measured in taken.items()})
    file.start(current)
    for case in taken:
        file.show(current, case)


def values(path, kind):
    return [(row.case, row.value) for row in rows.load(path) if row.kind == kind]


def test_a_later_run_replaces_its_own_cases_and_the_mean_follows(path):
    record(path, {A: raced(2, checks=[Check("old", 1)]), B: raced(8)})
    record(path, {A: raced(0.5)})
    recorder.tidy(path, CASES)
    assert values(path, rows.RESULT) == [(A.name, 0.5), (B.name, 8)]
    assert values(path, rows.CHECK) == []
    assert [(row.value, row.verdict) for row in rows.load(path) if row.kind == rows.MEAN] == [
        (2, "missed")
    ]


def test_tidying_drops_cases_that_are_gone_and_their_runs(path):
    record(path, {A: raced(2)})
    record(path, {B: raced(8)})
    recorder.tidy(path, [B])
    assert {row.run for row in rows.load(path)} == {2}


def test_a_resumed_run_does_what_failed_or_was_not_reached(path):
    record(path, {A: raced(2), B: raced(2)}, ONE_THREAD)
    record(path, {A: raced(2), B: Measurement(error='died,\n"twice"')})
    resumed = recorder.Recorder(path, {}, resume=True)
    assert resumed.remaining(CASES, DEFAULT) == [B]
    assert resumed.remaining(CASES, ONE_THREAD) == CASES
    assert [row.note for row in rows.load(path) if row.kind == rows.FAILED] == ['died, "twice"']


def test_a_damaged_file_is_refused_and_kept(path):
    record(path, {A: raced(2)})
    damaged = path.read_text() + "1,result,default\n"
    path.write_text(damaged)
    with pytest.raises(SystemExit, match=f"line {damaged.count(chr(10))} "):
        recorder.tidy(path, CASES)
    assert path.read_text() == damaged


def test_a_line_has_the_figure_beside_its_targets(path):
    record(path, {A: raced(1), B: raced(4)})
    record(path, {A: raced(1)}, ONE_THREAD)
    recorder.tidy(path, CASES)
    line = ("g", "NumPy", "2.00× (1.00× to 4.00×)", "≥ 2×, mean ≥ 3×", "1.00×", "**2 of 4**")
    assert headlines.tables(rows.load(path)) == ([line], [])


def test_every_loss_is_listed_even_at_full_bandwidth_or_with_no_cause(path):
    checks = [Check("pause", 3, "ms", at_most=2), Check("figure", 0)]
    record(path, {A: raced(0.9, copy_share=0.9), B: raced(1, copy_share=0.9, checks=checks)})
    known = [losses.Cause("pause", "A lock."), losses.Cause("nothing", "Unused.")]
    assert list(losses.table(rows.load(path), known)) == [
        ("g: a, 2×2", "0.900× (≥ 2×)", losses.UNEXPLAINED),
        ("g: b: pause", "3.00 ms (≤ 2 ms)", "A lock."),
    ]


def test_each_group_keeps_its_own_mean(path):
    other = Case("h", "c", print, mean=Mean("h", 1))
    record(path, {A: raced(2), B: raced(2), other: raced(5)})
    recorder.tidy(path, [*CASES, other])
    assert values(path, rows.MEAN) == [("all cases", 2), ("all cases", 5)]


def test_the_page_and_its_plots_follow_from_the_file_alone(path):
    document = path.with_suffix(".md")
    record(path, {A: raced(2.5)})
    record(path, {Case("widths bag f32", "in cache, width 3", print): raced(2)}, AVX2)
    drawn = []
    for old in ("", "| g | out of date |"):
        document.write_text(f"before\n{page.START}\n{old}\n{page.END}\nafter\n")
        page.redraw(document)
        drawn.append({file.name: file.read_text() for file in path.parent.iterdir()})
    assert drawn[0] == drawn[1]
    assert re.fullmatch(
        r"(?s)before\n.*\| g \| NumPy \| 2.50× \| ≥ 2×.*after\n", drawn[0]["page.md"]
    )
    assert "in cache, avx2" in drawn[0]["page-widths.svg"]
