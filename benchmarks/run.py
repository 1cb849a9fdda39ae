#!/usr/bin/env python3
"""Times Strewn beside PyTorch, NumPy, JAX, ONNX Runtime, fastText, FBGEMM and LIBMF.

On a GPU the peers are PyTorch, CuPy and JAX."""

import argparse
import os
import re
import sys
from pathlib import Path

from harness.cases import AVX2, DEFAULT, FIRST_PASSES, PASSES, Case, Settings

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
  run.py --report '^exports:'                 rewrites that group's figures alone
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
        help="run everything, then rewrite the figures and the chart of docs/performance.md;"
        " with a FILTER that matches whole groups, only their figures",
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
        help="holds adult, banking77, cora and movielens-latest-small, or their cases are skipped"
        " (default: the tests' data folder, $STREWN_TEST_DATA)",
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


def main() -> int:
    parser = _parser()
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    shortened = arguments.alone or arguments.only or arguments.rounds < ROUNDS
    if arguments.report and shortened:
        parser.error("--report needs whole runs: no --alone, one pass or fewer rounds")
    on_device = arguments.device != "cpu"
    if on_device and (arguments.report or DEFAULT not in (arguments.only or PASSES)):
        parser.error("--report and the other passes are for the CPU, not for a --device")
    if arguments.rehearse and not on_device:
        parser.error("--rehearse needs a --device")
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
    from reports import console, page
    from workloads import CASES, widths

    known = (
        gpu.cases(settings.rehearsal)
        if on_device
        else [*CASES, *widths.cases(arguments.widths or widths.USUAL)]
    )
    cases = [case for case in known if _matches(case, arguments.filters)]
    if not cases:
        parser.error("no case matches; --list shows their names")
    groups = {case.group for case in cases}
    if arguments.report and cases != [case for case in known if case.group in groups]:
        parser.error("--report needs every case of the groups that FILTER matches")
    if arguments.list:
        print("\n".join(case.key for case in cases))
        return 0

    if arguments.only == [AVX2] and not passes.available(AVX2, settings):
        parser.error("the avx2 pass is for a processor that also has AVX-512")
    all_passes = [name for name in PASSES if passes.available(name, settings)]
    names = arguments.only or all_passes
    names = [name for name in names if any(name in case.passes for case in cases)]
    if not names:
        parser.error(f"no case that matches runs in the {arguments.only[0]} pass")
    if on_device:
        results = {DEFAULT: gpu.run(cases, settings, arguments.verbose)}
    else:
        printer = console.Printer(cases, arguments.verbose)
        results = {name: passes.run(name, cases, settings, printer) for name in names}
    tally = verdicts.tally(known, results)
    console.print_summary(known, results, tally)
    if arguments.report:
        rewrite = page.rewrite_groups if arguments.filters else page.rewrite
        rewrite(PAGE, cases, results, settings)
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
