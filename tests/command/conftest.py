import sys
from functools import cache
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "benchmarks"))
pytest.register_assert_rewrite("program", "samples")

import samples  # noqa: E402


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _trained_once(tmp_path_factory, rows, header):
    folder = tmp_path_factory.mktemp("trained")
    samples.write(folder / "train.csv", samples.table(rows, header))
    samples.done("train", "train.csv", "-o", "model.safetensors", cwd=folder)
    return folder / "model.safetensors"


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    return _trained_once(tmp_path_factory, samples.tickets(), "text,label")


@pytest.fixture(scope="session")
def recommender(tmp_path_factory):
    return _trained_once(tmp_path_factory, samples.plays(), "user,item")


@pytest.fixture(scope="session")
def rater(tmp_path_factory):
    return _trained_once(tmp_path_factory, samples.ratings(), "user,item,rating")


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives a PyTorch model by its name, and the path of its export."""
    from workloads.exports import models

    @cache
    def export(name):
        model = models.make(name, models.Size(rows=1000, width=16, hidden=16, length=6))
        path = tmp_path_factory.mktemp("exports") / "model.onnx"
        models.export(model, path)
        return model, path

    return export
