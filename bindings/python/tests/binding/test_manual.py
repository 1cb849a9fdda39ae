"""The Python examples of the manual."""

import doctest
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[4] / "docs"


@pytest.mark.parametrize(
    "page", ["files.md", "graphs.md", "keys.md", "learning-while-serving.md", "onnx.md"]
)
def test_the_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(DOCS / page), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
