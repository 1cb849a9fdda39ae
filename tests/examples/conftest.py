import pytest

pytest.register_assert_rewrite("support")

from support import table, trained, write  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "long: trains for too long under sanitizers")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clean_bytes():
    """The model of the clean table of tickets."""
    return trained(table())


@pytest.fixture
def model(clean_bytes):
    return write("tickets.safetensors", clean_bytes)
