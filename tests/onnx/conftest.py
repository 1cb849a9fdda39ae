"""Gives each test a context of its own, on the CPU or on a second device."""

import os
import sys
from pathlib import Path

import pytest

import strewn as sw

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build"))

sys.path.append(str(ROOT / "benchmarks/workloads/exports"))
pytest.register_assert_rewrite("building", "gradients", "tuning")


@pytest.fixture(autouse=True)
def _own_context():
    sw.set_memory_limit(0)
    with sw.Context():
        yield


@pytest.fixture(scope="session")
def second_device():
    """The mock, whose memory the host cannot read, or STREWN_TEST_DEVICE of STREWN_TEST_BACKEND."""
    sw.load_backend(os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so"))
    return os.environ.get("STREWN_TEST_DEVICE", "mock")


@pytest.fixture(params=["cpu", "device"])
def _each_device(request, _own_context):
    if request.param == "device":
        sw.set_device(request.getfixturevalue("second_device"))
