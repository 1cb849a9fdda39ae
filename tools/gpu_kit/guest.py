"""The tests of Strewn as a guest in a process of PyTorch's or CuPy's."""

import os
import re
import sys
from collections.abc import Iterator

from gpu_kit.machine import ROOT, Kit
from gpu_kit.steps import FAILED, LEFT_OUT, PASSED, Outcome

FILE = "tests/cuda/test_guest.py"
ONLY_PASSES = re.compile(r"\d+ passed(, \d+ warnings?)? in ")


def tests(kit: Kit) -> Iterator[Outcome]:
    """A test that was skipped fails the part."""
    if kit.rehearsal:
        yield Outcome(FILE, LEFT_OUT, "it needs PyTorch and CuPy on a real GPU")
        return
    path = filter(None, [str(ROOT / "bindings/python"), kit.environment.get("PYTHONPATH")])
    # With -v, the log names the test that hangs.
    options = "-v", "-ra", "--color=no", "-p", "no:cacheprovider"
    importing = kit.setting(PYTHONPATH=os.pathsep.join(path))
    finished = importing.run(sys.executable, "-m", "pytest", *options, FILE)
    counts = finished.last_line.strip("= ")
    if finished.status != 0:
        yield Outcome(FILE, FAILED, finished.ending(), finished.output)
    else:
        yield Outcome(
            FILE, PASSED if ONLY_PASSES.match(counts) else FAILED, counts, finished.output
        )
