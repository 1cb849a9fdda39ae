"""Where the tests of the ready-made models find their data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def data_file(name):
    path = Path(os.environ.get("STREWN_TEST_DATA", ROOT.parent / "shared/data"), name)
    if not path.exists():
        pytest.skip(f"STREWN_TEST_DATA has no {name}")
    return path
