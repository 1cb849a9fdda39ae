#!/usr/bin/env python3
"""Times Strewn beside PyTorch, NumPy, JAX, ONNX Runtime, FBGEMM, MXNet, faiss and others.

On a GPU the peers are PyTorch, CuPy and JAX."""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path

from harness.cases import DEFAULT, FIRST_PASSES, PASSES, Case, Results, Settings

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"
ROUNDS = 5
# The sweep's table in cache then still has 16 rows.
WIDEST = 4096

EPILOG = """\
passes:
  default      on every core that this process may use; the targets apply here
  one-thread   on one core, where the target is never to be slower
  no-faults    with the C library keeping its memory, which spares the peers their page faults
  best-simd    the width sweep, without page faults too
  avx2         the width sweep again, with everyone held to AVX2

examples:
  run.py --alone --quick 'lookup backward'    Strewn's own times, for tuning
  run.py --quick --verbose 'bag.*1Mx64'       with the time of every peer's formulation
  run.py --pass one-thread argsort top_k
  run.py --quick --widths 60-70,129 'widths bag f32: in cache'
  run.py --report
  run.py --report '^exports:'                 updates those cases' figures alone
  run.py --device cuda                        the GPU's cases, in one pass

The exit status is 1 if a case fails or outputs differ. A missed target leaves it 0."""


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text.replace("×", "x"), re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def _widths(text: str) -> list[int]:
    spans = [re.fullmatch(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(ranges) < len(spans) or not all(at and at[0] >= 1 and at[-1] <= WIDEST for at in ranges):
        raise argparse.ArgumentTypeError(
            f"{text!r} is no list of widths from 1 to {WIDEST}, such as 24,60-70"
        )
    return sorted({width for span in ranges for width in span})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="FILTER",
        type=_pattern,
        help="run the cases whose names hold one of these regular expressions, in any letter case"
        " and with x for ×",
    )
    parser.add_argument("--list", action="store_true", help="print the cases' names and stop")
    parser.add_argument(
        "--alone", action="store_true", help="time Strewn only: no peer is loaded or compared"
    )
    passes = parser.add_mutually_exclusive_group()
    passes.add_argument(
        "--quick",
        dest="only",
        action="store_const",
        const=FIRST_PASSES,
        help="each case's first pass only",
    )
    passes.add_argument("--pass", dest="only", choices=PASSES, nargs=1, help="this pass only")
    parser.add_argument(
        "--rounds",
        type=int,
        default=ROUNDS,
        metavar="N",
        help="turns for each contestant; more give steadier medians (default: %(default)s)",
    )
    parser.add_argument(
        "--widths",
        type=_widths,
        metavar="LIST",
        help="the sweep's widths, such as 24,60-70 or 1-512 (default: 45 from 1 to 512)",
    )
    parser.add_argument(
        "--verbose", action="store_true", help="also print the formulations that were not fastest"
    )
    parser.add_argument(
        "--report",
        action="store_true",
        help="write each result to docs/performance.csv, over the case's last, then --redraw",
    )
    parser.add_argument(
        "--resume",
        action="store_true",
        help="with --report, run only what the last one did not finish",
    )
    parser.add_argument(
        "--redraw",
        action="store_true",
        help="time nothing, and make the page's tables and plots from the CSV file",
    )
    parser.add_argument(
        "--page",
        type=Path,
        default=PAGE,
        metavar="FILE",
        help="a copy of docs/performance.md to report to, with its CSV file and plots beside it",
    )
    parser.add_argument(
        "--device",
        default="cpu",
        metavar="NAME",
        help="cuda runs the GPU's cases; $CUDA_VISIBLE_DEVICES chooses among several GPUs",
    )
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="try the GPU's cases without one: tiny sizes, Strewn on any --device, the peers on the"
        " CPU, and NumPy for CuPy. The figures mean nothing",
    )
    parser.add_argument(
        "--build",
        type=Path,
        default=os.environ.get("STREWN_BUILD_DIR", ROOT / "build"),
        metavar="FOLDER",
        help="a build with -Dbenchmarks=true (default: $STREWN_BUILD_DIR, or build); its library"
        " is timed unless $STREWN_LIBRARY names another",
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("STREWN_TEST_DATA", ROOT.parent / "shared" / "data"),
        metavar="FOLDER",
        help="holds adult, banking77, cora, movielens-latest-small and sasrec, or their cases are"
        " skipped (default: the tests' data folder, $STREWN_TEST_DATA)",
    )
    return parser


def _use_build(parser: argparse.ArgumentParser, settings: Settings) -> None:
    """Lets this process and its workers import the binding, over the build's library."""
    library = os.environ.setdefault("STREWN_LIBRARY", str(settings.build / "libstrewn.so"))
    for needed in (Path(library), settings.native_module):
        if not needed.exists():
            parser.error(f"{needed} is missing: run ./dev bench, or build with -Dbenchmarks=true")
    sys.path.append(str(ROOT / "bindings" / "python"))


def _matches(case: Case, filters: list[re.Pattern[str]]) -> bool:
    return not filters or any(pattern.search(case.key.replace("×", "x")) for pattern in filters)


def _check(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.resume and not arguments.report:
        parser.error("--resume goes with --report")
    if arguments.report and (arguments.alone or arguments.rounds < ROUNDS):
        parser.error("--report needs whole races: no --alone and no fewer rounds")
    writes = arguments.report or arguments.redraw
    if writes and arguments.widths:
        parser.error("the page has the usual widths, so --widths goes without --report or --redraw")
    if writes and not arguments.page.is_file():
        parser.error(f"there is no page {arguments.page}")
    if arguments.device != "cpu" and (writes or DEFAULT not in (arguments.only or PASSES)):
        parser.error("--report and the other passes are for the CPU, not for a --device")
    if arguments.rehearse and arguments.device == "cpu":
        parser.error("--rehearse needs a --device")


def _redraw(path: Path, known: list[Case]) -> None:
    from reports import page, recorder

    recorder.tidy(path.with_suffix(".csv"), known)
    page.redraw(path)


def _run_passes(
    names: list[str], cases: list[Case], settings: Settings, arguments: argparse.Namespace
) -> Results:
    from harness import passes
    from reports import console, machine, recorder

    printer = console.Printer(cases, arguments.verbose)
    if not arguments.report:
        return {name: passes.run(name, cases, settings, [printer]) for name in names}
    words = ["./dev", "bench", "--report", "--rounds", str(settings.rounds)]
    if arguments.only:
        words += ["--quick"] if arguments.only == FIRST_PASSES else ["--pass", *arguments.only]
    command = shlex.join([*words, *(pattern.pattern for pattern in arguments.filters)])
    file = recorder.Recorder(
        arguments.page.with_suffix(".csv"), machine.conditions(command), arguments.resume
    )
    remaining = {name: file.remaining(cases, name) for name in names}
    return {
        name: passes.run(name, left, settings, [file, printer])
        for name, left in remaining.items()
        if left
    }


def main() -> int:
    parser = _parser()
    arguments = parser.parse_intermixed_args()
    _check(parser, arguments)
    settings = Settings(
        arguments.build.resolve(),
        arguments.data.resolve(),
        arguments.rounds,
        arguments.alone,
        device=arguments.device,
        rehearsal=arguments.rehearse,
    )
    _use_build(parser, settings)

    import gpu
    from harness import passes, verdicts
    from reports import console
    from workloads import CASES, widths

    on_device = arguments.device != "cpu"
    sweep = widths.cases(arguments.widths or widths.USUAL)
    known = gpu.cases(settings.rehearsal) if on_device else [*CASES, *sweep]
    cases = [case for case in known if _matches(case, arguments.filters)]
    if not cases:
        parser.error("no case matches; --list shows their names")
    if arguments.list:
        print("" if arguments.redraw else "\n".join(case.key for case in cases))
        return 0
    if arguments.redraw:
        _redraw(arguments.page, known)
        return 0

    names = [name for name in arguments.only or PASSES if passes.available(name, settings)]
    if not names:
        parser.error("avx2 is a pass for a processor with AVX-512, and no-faults needs the peers")
    names = [name for name in names if any(name in case.passes for case in cases)]
    if not names:
        parser.error(f"no case that matches runs in the {arguments.only[0]} pass")
    if on_device:
        results = {DEFAULT: gpu.run(cases, settings, arguments.verbose)}
    else:
        results = _run_passes(names, cases, settings, arguments)
    tally = verdicts.tally(known, results)
    console.print_summary(known, results, tally)
    if arguments.report:
        _redraw(arguments.page, known)
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
