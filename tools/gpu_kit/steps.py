"""Runs one program to a deadline, and says how a step went."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PASSED = "passed"
FAILED = "FAILED"
# Only for the tests that a sanitizer takes as far as its time goes.
UNFINISHED = "unfinished"
# What a rehearsal or a small machine cannot run. It is neither a pass nor a failure.
LEFT_OUT = "left out"

MAX_OUTPUT_BYTES = 200_000
POLL_SECONDS = 0.1
# A process that is stuck in a driver outlasts even SIGKILL, and is then left behind.
KILL_SECONDS = 3

# Set when the run is interrupted, which ends every program as its deadline would.
interrupted = threading.Event()


@dataclass(frozen=True)
class Outcome:
    """One step of a part. The summary shows those with a note, and the log shows all."""

    name: str
    verdict: str
    note: str = ""
    output: str = ""


@dataclass(frozen=True)
class Finished:
    """A program's exit status, None if time ran out, and both of its output streams."""

    status: int | None
    output: str

    @property
    def last_line(self) -> str:
        """That is not empty."""
        return self.output.strip().rpartition("\n")[2]

    def ending(self) -> str:
        """As a predicate, for a message."""
        if self.status is None:
            return "was interrupted" if interrupted.is_set() else "ran out of time"
        return f"ended with status {self.status}: {self.last_line}"


def run(command: list[str], folder: Path, environment: dict[str, str], deadline: float) -> Finished:
    """The program gets a process group of its own, so that what it starts ends with it."""
    if time.monotonic() >= deadline or interrupted.is_set():
        return Finished(None, "")
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            return Finished(127, str(error))
        status = None
        try:
            while status is None and time.monotonic() < deadline and not interrupted.is_set():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    status = process.wait(POLL_SECONDS)
        finally:
            if status is None:
                os.killpg(process.pid, signal.SIGKILL)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(KILL_SECONDS)
        output.seek(0)
        text = output.read()
    if len(text) > MAX_OUTPUT_BYTES:
        text = text[: MAX_OUTPUT_BYTES // 2] + b"\n[...]\n" + text[-MAX_OUTPUT_BYTES // 2 :]
    return Finished(status, text.decode(errors="replace"))
