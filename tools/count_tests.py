"""Adds up test reports as `N passed, N failed, N skipped`.

It reads Meson's logs (.json), JUnit (.xml), `go test -json` (.go) and that line itself (.txt)."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

OUTCOMES = ("passed", "failed", "skipped")
CATCH_ALL_PASSED = re.compile(r"^All tests passed \(\d+ assertions? in (\d+) test cases?\)", re.M)
# The closing line of Catch2 after a failure, or of pytest.
SUMMARY = re.compile(r"^test cases:.*|^[= ]*\d+ (?:passed|failed|skipped|error).* in \d.*", re.M)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
SKIP_NOTICE = re.compile(r"^SKIPPED\b.*", re.M)


def count_cases(output: str) -> Counter[str]:
    """The test cases that one program says it ran."""
    counts = Counter(passed=sum(map(int, CATCH_ALL_PASSED.findall(output))))
    for line in SUMMARY.findall(output):
        for number, outcome in re.findall(r"(\d+) (passed|failed|skipped|error)", line):
            counts["failed" if outcome == "error" else outcome] += int(number)
    # Catch2 cannot skip: such a case prints a notice, and passes.
    notices = sum(line.startswith("SKIPPED: ") for line in output.splitlines())
    return counts + Counter(skipped=notices) - Counter(passed=notices)


def count_meson(report: Path) -> Counter[str]:
    """Counts the cases inside each program. One that names none, or crashes, is a case itself."""
    total: Counter[str] = Counter()
    for line in report.read_text("utf-8").splitlines():
        run = json.loads(line)
        output = COLOUR.sub("", run.get("stdout", "") + "\n" + run.get("stderr", ""))
        for notice in SKIP_NOTICE.findall(output):
            print(notice)
        counts = count_cases(output)
        outcome = {"OK": "passed", "SKIP": "skipped"}.get(run["result"], "failed")
        if "No tests ran" in output:  # Catch2 succeeds when its filter matches nothing
            outcome = "failed"
        if not counts or (outcome != "passed" and not counts[outcome]):
            counts[outcome] += 1
        total += counts
    return total


def count_junit(report: Path) -> Counter[str]:
    total: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase"):
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            total["failed"] += 1
        else:
            total["skipped" if "skipped" in marks else "passed"] += 1
    return total


def count_go(report: Path) -> Counter[str]:
    """A package that fails with no failed test, as after a race, is a case itself."""
    outcomes = dict(zip(("pass", "fail", "skip"), OUTCOMES, strict=True))
    events = [json.loads(line) for line in report.read_text("utf-8").splitlines()]
    ended = [event for event in events if event["Action"] in outcomes]
    total = Counter(outcomes[event["Action"]] for event in ended if "Test" in event)
    return total | Counter(failed=int(any(event["Action"] == "fail" for event in ended)))


def count_line(report: Path) -> Counter[str]:
    found = re.findall(r"(\d+) (passed|failed|skipped)", report.read_text("utf-8"))
    return +Counter({outcome: int(number) for number, outcome in found})


READERS = {".json": count_meson, ".xml": count_junit, ".go": count_go, ".txt": count_line}


def main() -> int:
    total: Counter[str] = Counter()
    for report in map(Path, sys.argv[1:]):
        counts = READERS[report.suffix](report)
        if not counts:
            print(f"{report.stem} ran no test")
        total += counts or Counter(failed=1)
    print(", ".join(f"{total[outcome]} {outcome}" for outcome in OUTCOMES))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
