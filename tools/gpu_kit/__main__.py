"""Runs Strewn's tests, NVIDIA's sanitizers and the benchmarks on this machine's GPU."""

import argparse
import os
import signal
import sys
import time
from pathlib import Path

from gpu_kit import logs, schedule, steps
from gpu_kit.machine import Options
from gpu_kit.parts import COMMANDS, PARTS, Plan, alone
from gpu_kit.steps import FAILED

# Ten minutes, less the time to unpack the kit, to end what hangs and to write the archive.
SECONDS = 540
# Each test opens the GPU, at a cost of hundreds of MB of its memory.
MAX_DEFAULT_JOBS = 16


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number from 1")
    return int(text)


def _arguments() -> argparse.Namespace:
    known = [*COMMANDS, *PARTS]
    parser = argparse.ArgumentParser("run", description=__doc__)
    parser.add_argument("folder", type=Path, help="for a command's archive, or a part's log")
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"a command ({', '.join(COMMANDS)}) or a part ({', '.join(PARTS)});"
        " default: every part",
    )
    parser.add_argument(
        "--seconds",
        type=_positive,
        default=SECONDS,
        help="the limit for each command or part that is named (default: %(default)s)",
    )
    parser.add_argument(
        "--jobs",
        type=_positive,
        default=min(len(os.sched_getaffinity(0)), MAX_DEFAULT_JOBS),
        help=f"tests at once (default: one for each core, up to {MAX_DEFAULT_JOBS})",
    )
    parser.add_argument(
        "--tests", default="", metavar="TEXT", help="only tests with this in their name"
    )
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="try the kit without a GPU: no cuBLAS or sanitizer, tiny sizes, the peers on the CPU",
    )
    arguments = parser.parse_intermixed_args()
    if str(arguments.folder) in known:
        parser.error(f"the folder comes first; write ./{arguments.folder} if that is it")
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no part {unknown[0]!r}; choose from: {', '.join(known)}")
    try:
        arguments.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder: {error}")
    return arguments


def _run(plans: list[Plan], folder: Path, options: Options) -> bool:
    """Writes the logs and the summary, and says whether no part failed."""
    summary = logs.Summary(folder)
    summary.add(time.strftime("%Y-%m-%d %H:%M:%S %Z: run ") + " ".join(sys.argv[1:]))
    if options.rehearsal:
        summary.add("REHEARSAL: this says nothing about a GPU")
    verdicts = [verdict for plan in plans for verdict in schedule.run(plan, options, summary)]
    if steps.interrupted.is_set():
        summary.add("INTERRUPTED: the later parts did not run")
    summary.add_totals(verdicts)
    return FAILED not in verdicts


def main() -> int:
    arguments = _arguments()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: steps.interrupted.set())
    options = Options(arguments.seconds, arguments.jobs, arguments.tests, arguments.rehearse)
    names = list(dict.fromkeys(arguments.names or PARTS))
    passed = True
    for name in names:
        if name in COMMANDS and not steps.interrupted.is_set():
            with logs.archived(arguments.folder, name) as folder:
                passed &= _run([COMMANDS[name]], folder, options)
    if parts := [alone(name) for name in names if name in PARTS]:
        passed &= _run(parts, arguments.folder, options)
    return 0 if passed and not steps.interrupted.is_set() else 1


if __name__ == "__main__":
    sys.exit(main())
