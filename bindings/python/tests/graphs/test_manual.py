"""The examples of docs/graphs.md."""

import doctest
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[4] / "docs/graphs.md"


def test_the_examples_run_as_shown():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
