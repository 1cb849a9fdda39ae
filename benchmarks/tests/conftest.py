import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

sys.path[:0] = [str(ROOT / "benchmarks"), str(ROOT / "tools")]


@pytest.fixture(scope="session")
def build():
    """With -Dtests=true and -Dbenchmarks=true."""
    return Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def mock(build):
    return build / "tests/device/libstrewn-mock.so"
