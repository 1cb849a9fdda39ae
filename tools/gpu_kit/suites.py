"""The C++ suites, plain or under compute-sanitizer.

Each test has a process of its own, since a fault on a GPU fails all that follows it in its process.
"""

import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from gpu_kit import steps
from gpu_kit.machine import Kit, UnavailableError, program
from gpu_kit.steps import FAILED, PASSED, UNFINISHED, Finished, Outcome

DEVICE_TESTS = "tests/device/device_tests"
CONFORMANCE_TESTS = "tests/conformance_tests"

SANITIZERS = {
    "memcheck": ["--track-stream-ordered-races", "all"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
# The tests ask for absent devices and too much memory, and check the errors that they get.
SANITIZER_OPTIONS = ["--error-exitcode", "86", "--report-api-errors", "no", "--print-limit", "20"]
TOOLKIT_PROGRAMS = "/usr/local/cuda/bin"
CLEAN_SUMMARY = re.compile(r"^=+ (ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)", re.M)
FINDING = re.compile(r"^={9} (?!COMPUTE-SANITIZER|\w+ SUMMARY: 0 )(\S.*)", re.M)

# The source files whose tests a sanitizer must finish. They are small, and reach every family.
REQUIRED_FILES = "[#bags],[#dense],[#index_range],[#quantized],[#repeated_indices],[#sorting]"
# Then these, in this order, and then the rest.
PREFERRED = ("[take]", "[embedding]", "[embedding_bag]", "[#scatter]", "[#optimizers]", "[#order]")


@dataclass(frozen=True)
class Test:
    """One Catch2 test case."""

    program: str
    name: str

    def command(self) -> list[object]:
        """Its name is escaped, since Catch2 reads it as a pattern, or as an option."""
        return [program(self.program), re.sub(r'([\\,\[\]*~"-])', r"\\\1", self.name)]


def _listed(kit: Kit, suite: str, *pattern: str) -> list[Test]:
    # The exit status is the number of tests.
    listing = kit.run(program(suite), "--list-test-names-only", "--filenames-as-tags", *pattern)
    names = listing.output.splitlines()
    if not names or listing.status != min(len(names), 255):
        raise UnavailableError(f"listing {' '.join([suite, *pattern])} {listing.ending()}")
    return [Test(suite, name) for name in names if kit.tests in name]


def _each(kit: Kit, tests: list[Test], run: Callable[[Test], Outcome]) -> Iterator[Outcome]:
    if not tests:
        raise UnavailableError(f"no test has {kit.tests!r} in its name")
    with ThreadPoolExecutor(kit.jobs) as pool:
        try:
            yield from pool.map(run, tests)
        except (KeyboardInterrupt, GeneratorExit):
            steps.interrupted.set()
            raise


def _problem(finished: Finished) -> str:
    """Why a test's run is no pass; empty if it is one."""
    if finished.status != 0:
        return finished.ending()
    if "SKIPPED" in finished.output:
        return "was skipped"
    ran = re.search(r"All tests passed \(\d+ assertions? in 1 test case\)", finished.output)
    return "" if ran else "checked nothing"


def plain(suite: str, kit: Kit) -> Iterator[Outcome]:
    """Every test of a suite."""

    def run(test: Test) -> Outcome:
        finished = kit.run(*test.command())
        problem = _problem(finished)
        return Outcome(test.name, FAILED if problem else PASSED, problem, finished.output)

    return _each(kit, _listed(kit, suite), run)


def judge_sanitized(name: str, finished: Finished, required: bool) -> Outcome:
    """A finding is a failure even where time ran out, and only a clean summary is a pass."""
    if finding := FINDING.search(finished.output):
        return Outcome(name, FAILED, finding[1], finished.output)
    if finished.status is None and not required:
        return Outcome(name, UNFINISHED, output=finished.output)
    problem = _problem(finished)
    if not problem and not CLEAN_SUMMARY.search(finished.output):
        problem = "has no summary from the sanitizer"
    return Outcome(name, FAILED if problem else PASSED, problem, finished.output)


def sanitized(tool: str, kit: Kit) -> Iterator[Outcome]:
    """The required tests, then as many others as there is time for."""
    path = f"{kit.environment.get('PATH', '')}:{TOOLKIT_PROGRAMS}"
    sanitizer = shutil.which("compute-sanitizer", path=path)
    if not sanitizer:
        raise UnavailableError(
            f"compute-sanitizer is neither on the PATH nor in {TOOLKIT_PROGRAMS}"
        )
    required = _listed(kit, CONFORMANCE_TESTS, REQUIRED_FILES)
    others = [test for tag in (*PREFERRED, "*") for test in _listed(kit, CONFORMANCE_TESTS, tag)]
    wrapper = [sanitizer, "--tool", tool, *SANITIZERS[tool], *SANITIZER_OPTIONS]

    def run(test: Test) -> Outcome:
        return judge_sanitized(test.name, kit.run(*wrapper, *test.command()), test in required)

    return _each(kit, list(dict.fromkeys(required + others)), run)
