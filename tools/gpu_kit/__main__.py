"""Runs Strewn's tests, NVIDIA's sanitizers and the benchmarks on this machine's GPU."""

import argparse
import collections
import functools
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from gpu_kit import suites, workloads
from gpu_kit.machine import Kit, UnavailableError, open_kit
from gpu_kit.steps import FAILED, PASSED, UNFINISHED, Outcome

Part = Callable[[Kit], Iterator[Outcome]]

PARTS: dict[str, Part] = {
    "device": functools.partial(suites.plain, suites.DEVICE_TESTS),
    "conformance": functools.partial(suites.plain, suites.CONFORMANCE_TESTS),
    "training": workloads.training,
    **{tool: functools.partial(suites.sanitized, tool) for tool in suites.SANITIZERS},
    **{name: functools.partial(workloads.benchmarks, name) for name in workloads.BENCHMARKS},
    "bench-cores": workloads.scaling,
}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number from 1")
    return int(text)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run", description=__doc__)
    parser.add_argument("folder", type=Path, help="for each part's log, and summary.txt")
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all"
    )
    parser.add_argument(
        "--seconds", type=_positive, default=540, help="the limit for each part (default: 540)"
    )
    parser.add_argument("--jobs", type=_positive, default=4, help="tests at once (default: 4)")
    parser.add_argument(
        "--tests", default="", metavar="TEXT", help="only tests with this in their name"
    )
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="try the kit without a GPU: no cuBLAS, tiny sizes, and the peers on the CPU",
    )
    arguments = parser.parse_intermixed_args()
    if str(arguments.folder) in PARTS:
        parser.error(f"the folder comes before the parts; write ./{arguments.folder} if that is it")
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from: {', '.join(PARTS)}")
    try:
        arguments.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder: {error}")
    return arguments


def _outcomes(part: Part, arguments: argparse.Namespace) -> Iterator[Outcome]:
    try:
        yield from part(
            open_kit(arguments.seconds, arguments.jobs, arguments.tests, arguments.rehearse)
        )
    except UnavailableError as reason:
        yield Outcome("setup", FAILED, str(reason))


def _run_part(name: str, arguments: argparse.Namespace) -> tuple[bool, list[str]]:
    """Whether the part passed, and its lines of the summary."""
    start, counts, notes = time.monotonic(), collections.Counter[str](), []
    with (arguments.folder / f"{name}.log").open("w", encoding="utf-8") as log:
        for outcome in _outcomes(PARTS[name], arguments):
            heading = f"{outcome.verdict}: {outcome.name}{': ' * bool(outcome.note)}{outcome.note}"
            print(f"== {heading}\n{outcome.output}", file=log, flush=True)
            counts[outcome.verdict] += 1
            if outcome.note:
                notes.append(f"  {heading}")
    passed = counts[PASSED] > 0 and counts[FAILED] == 0
    figures = f"{counts[PASSED]} passed, {counts[FAILED]} failed, {counts[UNFINISHED]} unfinished"
    seconds = time.monotonic() - start
    return passed, [f"{name}: {PASSED if passed else FAILED} ({figures}; {seconds:.0f} s)", *notes]


def main() -> int:
    arguments = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that our programs end with us
    names = list(dict.fromkeys(arguments.parts or PARTS))
    with (arguments.folder / "summary.txt").open("a", encoding="utf-8") as summary:

        def report(*lines: str) -> None:
            for stream in (sys.stdout, summary):
                print(*lines, sep="\n", file=stream, flush=True)

        report(time.strftime("%Y-%m-%d %H:%M:%S %Z: run ") + " ".join(sys.argv[1:]))
        if arguments.rehearse:
            report("REHEARSAL: this says nothing about a GPU")
        failed = []
        for name in names:
            passed, lines = _run_part(name, arguments)
            report(*lines)
            failed += [] if passed else [name]
        report(f"{len(names) - len(failed)} parts passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
