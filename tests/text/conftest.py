"""Gives each test a context of its own."""

import os

import pytest
from exporting import write_tiny_bert
from samples import BUILD

import strewn as sw

pytest.register_assert_rewrite("oracle")


@pytest.fixture(autouse=True)
def _own_context():
    with sw.Context():
        yield


@pytest.fixture
def second_device():
    """The mock, whose memory the host cannot read, or STREWN_TEST_DEVICE of STREWN_TEST_BACKEND."""
    sw.load_backend(os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so"))
    return os.environ.get("STREWN_TEST_DEVICE", "mock")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"))
