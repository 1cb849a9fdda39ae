"""The dev script's refusals, and the checks behind it, which must be able to fail."""

import json
import sys
from pathlib import Path

import pytest

from support import ROOT, run, write


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage: ./dev COMMAND"),
        (["tset"], "usage: ./dev COMMAND"),
        (["test", "core", "cobol"], "There is no test part 'cobol'"),
        (["lint", "cobol"], "There is no lint part 'cobol'"),
        (["example"], "hello mobile nerf neural-image semantic-search"),
        (["example", "common"], "hello mobile nerf neural-image semantic-search"),
        (["example", "../tests"], "hello mobile nerf neural-image semantic-search"),
    ],
)
def test_dev_refuses_what_it_does_not_know(arguments, message):
    assert message in run(ROOT / "dev", *arguments, status=2).stderr


def count(report, status):
    result = run(sys.executable, ROOT / "tools/count_tests.py", report, status=status)
    return result.stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("result", "output", "expected"),
    [
        ("OK", "All tests passed (90 assertions in 7 test cases)", (7, 0, 0)),
        ("OK", "SKIPPED: no data\nAll tests passed (9 assertions in 7 test cases)", (6, 0, 1)),
        ("FAIL", "test cases:  7 |  5 passed | 2 failed\nassertions: 9 | 7 passed", (5, 2, 0)),
        ("FAIL", "All tests passed (1 assertion in 1 test case)\nLeakSanitizer", (1, 1, 0)),
        ("OK", "SKIPPED [1] a.py:3: no data\n4 passed, 1 skipped in 0.20s", (4, 0, 1)),
        ("FAIL", "1 failed, 4 passed, 2 errors in 0.20s", (4, 3, 0)),
        ("OK", "", (1, 0, 0)),
        ("OK", "\x1b[1;32mAll tests passed\x1b[0m (9 assertions in 7 test cases)", (7, 0, 0)),
        ("OK", "No tests ran", (0, 1, 0)),
        ("SKIP", "SKIPPED: no tool", (0, 0, 1)),
        ("TIMEOUT", "", (0, 1, 0)),
    ],
)
def test_the_cases_inside_a_meson_test_are_counted(result, output, expected):
    report = write("log.json", json.dumps({"result": result, "stdout": output}))
    assert count(report, int(expected[1] > 0)) == "{} passed, {} failed, {} skipped".format(
        *expected
    )


def test_junit_cases_are_counted():
    marks = ["", "<system-out/>", "<failure/>", "<error/>", "<skipped/>"]
    cases = "".join(f"<testcase>{mark}</testcase>" for mark in marks)
    report = write("log.xml", f"<testsuite>{cases}</testsuite>")
    assert count(report, 1) == "2 passed, 2 failed, 1 skipped"


@pytest.mark.parametrize(
    ("tests", "package", "expected"),
    [
        (["run", "pass", "skip"], "pass", "1 passed, 0 failed, 1 skipped"),
        (["pass", "fail", "fail"], "fail", "1 passed, 2 failed, 0 skipped"),
        (["pass"], "fail", "1 passed, 1 failed, 0 skipped"),
    ],
)
def test_go_events_are_counted(tests, package, expected):
    events = [{"Action": action, "Test": "TestIt"} for action in tests] + [{"Action": package}]
    report = write("log.go", "\n".join(map(json.dumps, events)))
    assert count(report, int(package == "fail")) == expected


def test_a_line_of_counts_is_taken_as_it_is():
    line = "12 passed, 1 failed, 3 skipped"
    assert count(write("log.txt", line), 1) == line


@pytest.mark.parametrize("name", ["log.json", "log.go", "log.txt"])
def test_a_report_of_no_test_is_a_failure(name):
    assert count(write(name, ""), 1) == "0 passed, 1 failed, 0 skipped"


@pytest.mark.parametrize(
    ("source", "include", "allowed"),
    [
        ("lib/ops/a.cpp", '"core/x.hpp"', True),
        ("lib/ops/a.cpp", '"contract/x.hpp"', True),
        ("lib/core/a.cpp", '"ops/x.hpp"', False),
        ("lib/core/a.cpp", '"../ops/x.hpp"', False),
        ("lib/ops/a.cpp", '"cpu/x.hpp"', False),
        ("lib/misc/a.cpp", "<vector>", False),
        ("backends/cpu/a.cpp", '"contract/x.hpp"', True),
        ("backends/cpu/a.cpp", "<core/x.hpp>", False),
        ("backends/openblas/a.cpp", '"cpu/x.hpp"', False),
        ("examples/hello/a.c", "<strewn/x.hpp>", True),
        ("examples/hello/a.c", '"../../lib/core/x.hpp"', False),
        ("include/strewn/a.h", '"contract/x.hpp"', False),
    ],
)
def test_includes_point_only_down(source, include, allowed):
    folders = ("lib/core", "lib/ops", "backends/contract", "backends/cpu", "include/strewn")
    files = {**{f"{folder}/x.hpp": "" for folder in folders}, source: f"#include {include}\n"}
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write(name, text)
    result = run(sys.executable, ROOT / "tools/check_layers.py", ".", status=int(not allowed))
    assert result.stdout.partition(":")[0] == ("" if allowed else source)
