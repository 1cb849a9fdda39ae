"""The C++ suites, plain or under compute-sanitizer.

Each test has a process of its own, since a fault on a GPU fails all that follows it in its process.
"""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from gpu_kit.machine import Kit, UnavailableError, program, toolkit_program
from gpu_kit.steps import FAILED, LEFT_OUT, PASSED, UNFINISHED, Finished, Outcome

DEVICE_TESTS = "tests/device/device_tests"
CONFORMANCE_TESTS = "tests/conformance_tests"

SANITIZERS = {
    "memcheck": ["--track-stream-ordered-races", "all"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
# The tests ask for absent devices and too much memory, and check the errors that they get. A few
# never call CUDA.
SANITIZER_OPTIONS = [
    *("--error-exitcode", "86", "--print-limit", "20"),
    *("--report-api-errors", "no", "--require-cuda-init", "no"),
]
# The sparsest sample of the random trials that the suite allows.
SANITIZED_ONE_IN = "20"
CLEAN_SUMMARY = re.compile(r"^=+ (ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)", re.M)
NO_CUDA = "terminated before first instrumented API call"
FINDING = re.compile(r"^={9} (?!COMPUTE-SANITIZER|\w+ SUMMARY: 0 )(\S.*)", re.M)

# The source files whose tests a sanitizer must finish. They are small, and reach every family.
REQUIRED_FILES = "[#bags],[#dense],[#index_range],[#quantized],[#repeated_indices],[#sorting]"
# Then these of the device's, whose calls span several blocks or meet faults.
DEVICE_FILES = "[#large_calls],[#late_faults],[#graphs],*atomics*"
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
        yield from pool.map(run, tests)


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


def judge_sanitized(name: str, finished: Finished, required: bool, wrapped: bool = True) -> Outcome:
    """A finding is a failure even where time ran out.

    A test that was `wrapped` in a sanitizer passes only with a clean summary from it.
    """
    if NO_CUDA in finished.output and not required and not _problem(finished):
        return Outcome(name, LEFT_OUT, output=finished.output)  # it is about the CPU alone
    if finding := FINDING.search(finished.output):
        return Outcome(name, FAILED, finding[1], finished.output)
    if finished.status is None and not required:
        # One that started may have hung, so the summary names it.
        note = finished.ending() if finished.output else ""
        return Outcome(name, UNFINISHED, note, finished.output)
    problem = _problem(finished)
    if wrapped and not problem and not CLEAN_SUMMARY.search(finished.output):
        problem = "has no summary from the sanitizer"
    return Outcome(name, FAILED if problem else PASSED, problem, finished.output)


def _under(tool: str, kit: Kit, required: list[Test], others: list[Test]) -> Iterator[Outcome]:
    wrapper: list[object] = []
    if kit.rehearsal:
        yield Outcome("compute-sanitizer", LEFT_OUT, "the tests run without it")
    else:
        sanitizer = toolkit_program("compute-sanitizer")
        wrapper = [sanitizer, "--tool", tool, *SANITIZERS[tool], *SANITIZER_OPTIONS]
    # Within a cached block, a sanitizer would miss an overrun or a read of unwritten memory.
    kit = kit.setting(
        STREWN_CUDA_NO_CACHE="1",
        STREWN_TEST_ONE_IN=kit.environment.get("STREWN_TEST_ONE_IN", SANITIZED_ONE_IN),
    )

    def run(test: Test) -> Outcome:
        finished = kit.run(*wrapper, *test.command())
        return judge_sanitized(test.name, finished, test in required, bool(wrapper))

    yield from _each(kit, list(dict.fromkeys(required + others)), run)


def sanitized(tool: str, kit: Kit) -> Iterator[Outcome]:
    """The required tests, then as many others as there is time for."""
    required = _listed(kit, CONFORMANCE_TESTS, REQUIRED_FILES)
    others = _listed(kit, DEVICE_TESTS, DEVICE_FILES)
    others += [test for tag in (*PREFERRED, "*") for test in _listed(kit, CONFORMANCE_TESTS, tag)]
    return _under(tool, kit, required, others)


def probe(kit: Kit) -> Iterator[Outcome]:
    """One small test under memcheck, since some machines refuse compute-sanitizer."""
    if kit.rehearsal:
        yield Outcome("compute-sanitizer", LEFT_OUT, "it needs a real GPU")
        return
    small = _listed(replace(kit, tests=""), CONFORMANCE_TESTS, REQUIRED_FILES)
    yield from _under("memcheck", kit, small[:1], [])
