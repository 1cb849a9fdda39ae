"""This machine and another platform open each other's models.

STREWN_FOREIGN_EXCHANGE is the command that runs the other platform's `exchange`.
"""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

NATIVE = [Path(os.environ["STREWN_BUILD_DIR"]) / "tests/platforms/exchange"]
FOREIGN = shlex.split(os.environ["STREWN_FOREIGN_EXCHANGE"])
WAYS = {"table", "f16", "bf16", "8-bit", "4-bit", "weight", "graph", "resumed"}


def exchange(program, *arguments):
    """Each way of predicting that the program took, with its numbers."""
    result = subprocess.run([*program, *arguments], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    lines = [line.split() for line in result.stdout.splitlines()]
    return [(way, [float(word) for word in words]) for way, *words in lines]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module", params=[(NATIVE, FOREIGN), (FOREIGN, NATIVE)], ids=["out", "back"])
def journey(request, tmp_path_factory):
    """A saved model, what its trainer predicted, and the program on the other side."""
    trainer, other = request.param
    folder = tmp_path_factory.mktemp("model")
    return folder, dict(exchange(trainer, "train", folder)), other


def test_every_file_predicts_what_its_trainer_did(journey):
    folder, expected, other = journey
    predictions = exchange(other, "predict", folder)
    assert {way for way, _ in predictions} == WAYS
    for way, numbers in predictions:
        assert len(set(numbers)) >= 12
        assert numbers == pytest.approx(expected[way], abs=1e-4), way


def test_both_write_one_model_as_the_same_bytes(journey, tmp_path):
    """So what holds between this machine and two others holds between those two."""
    folder, _, other = journey
    exchange(other, "copy", folder, tmp_path)
    assert len(contents(folder)) == 6
    assert contents(tmp_path) == contents(folder)
