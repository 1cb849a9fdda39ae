"""What a run leaves: a log for each part, a summary, and a command's archive of both."""

import collections
import contextlib
import itertools
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpu_kit.steps import FAILED, LEFT_OUT, PASSED, UNFINISHED, Outcome

# For each part in the summary, failures first. Its log has them all, in full.
MAX_NOTES = 5
MAX_NOTE_LENGTH = 300


class Summary:
    """Prints its lines, and adds them to the folder's summary.txt. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()

    def add(self, *lines: str) -> None:
        with self._lock, (self._folder / "summary.txt").open("a", encoding="utf-8") as file:
            for stream in (file, sys.stdout):
                print(*lines, sep="\n", file=stream, flush=True)

    def record(self, part: str, outcomes: Iterable[Outcome]) -> str:
        """Logs a part's outcomes as they come, then sums them up and gives its verdict."""
        start, counts, notes = time.monotonic(), collections.Counter[str](), []
        with (self._folder / f"{part}.log").open("w", encoding="utf-8") as log:
            for outcome in outcomes:
                heading = ": ".join(filter(None, [outcome.verdict, outcome.name, outcome.note]))
                print(f"== {heading}\n{outcome.output}", file=log, flush=True)
                counts[outcome.verdict] += 1
                if outcome.note:
                    notes.append(f"  {heading[:MAX_NOTE_LENGTH]}")
        notes.sort(key=lambda note: not note.startswith(f"  {FAILED}"))
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"  and {len(notes) - MAX_NOTES} more in {part}.log"]
        if set(counts) == {LEFT_OUT}:
            self.add(f"{part}: {LEFT_OUT}", *notes)
            return LEFT_OUT
        verdict = PASSED if counts[PASSED] > 0 and counts[FAILED] == 0 else FAILED
        tally = f"{counts[PASSED]} passed, {counts[FAILED]} failed, {counts[UNFINISHED]} unfinished"
        self.add(f"{part}: {verdict} ({tally}; {time.monotonic() - start:.0f} s)", *notes)
        return verdict

    def add_totals(self, verdicts: list[str]) -> None:
        left_out = f", {verdicts.count(LEFT_OUT)} left out" if LEFT_OUT in verdicts else ""
        self.add(
            f"{verdicts.count(PASSED)} parts passed, {verdicts.count(FAILED)} failed{left_out}"
        )


@contextlib.contextmanager
def archived(parent: Path, name: str) -> Iterator[Path]:
    """Gives a new folder, and afterwards turns it into NAME.tar.gz.

    An earlier run's results are kept: the name is then NAME-2, and so on. If the process is killed
    outright, the folder stays.
    """
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = next(
        parent / free
        for free in names
        if not (parent / free).exists() and not (parent / f"{free}.tar.gz").exists()
    )
    folder.mkdir()
    try:
        yield folder
    finally:
        archive = shutil.make_archive(str(folder), "gztar", parent, folder.name)
        shutil.rmtree(folder)
        print(f"logs: {archive}", flush=True)
