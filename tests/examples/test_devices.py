"""Every example on a second device, in runs short enough for an emulated one.

STREWN_TEST_BACKEND and STREWN_TEST_DEVICE choose it; the default is the mock.
"""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from pictures import halves
from PIL import Image
from test_fashion_mnist import idx
from test_gcn import folder_of, graph

from support import BUILD, TICKETS, example, predictions, read_archive, refusal, table, write

MODULE = Path(os.environ.get("STREWN_TEST_BACKEND", BUILD / "tests/device/libstrewn-mock.so"))
DEVICE = os.environ.get("STREWN_TEST_DEVICE", "mock")
PLACES = ("cpu", DEVICE)
RECIPE = ("--buckets", 64, "--width", 8, "--epochs", 4, "--batch", 4)


@pytest.fixture(autouse=True)
def _module_beside_the_library(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("library")
    shutil.copy(BUILD / "libstrewn.so.0", folder)
    (folder / f"libstrewn-{DEVICE.partition(':')[0]}.so").symlink_to(MODULE)
    # The module may need libraries that lie beside it.
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{folder}:{MODULE.parent}", prepend=":")


def figures(name, *arguments):
    """Each loss that a run shows, then the figure that its last line starts with."""
    result = example(name, *arguments)
    headline = re.match(r"[\d.]+", result.stdout.splitlines()[-1])[0]
    return [*map(float, re.findall(r"loss (\S+)", result.stderr)), float(headline)]


def assert_same_figures(count, name, *arguments):
    on_cpu, on_device = (figures(name, *arguments, "--device", place) for place in PLACES)
    assert len(on_device) == count
    assert on_device == pytest.approx(on_cpu, rel=0.01)  # losses are shown to three digits


def assert_same_picture(name, *arguments):
    pictures = [f"{number}.png" for number in range(2)]
    on_cpu, on_device = (
        figures(name, *arguments, "--steps", 2, "--output", picture, "--device", place)
        for picture, place in zip(pictures, PLACES, strict=True)
    )
    assert len(on_device) == 2
    assert on_device == pytest.approx(on_cpu, rel=0.01)
    assert np.abs(halves(pictures[0])[1] - halves(pictures[1])[1]).max() <= 2


def write_picture(name):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype="u1")).save(name)
    return name


def test_hello():
    assert_same_figures(1, "hello")


def test_gcn():
    assert_same_figures(2, "gcn", folder_of(graph()), "--seeds", 1, "--epochs", 5)


def test_edge_trainer():
    likes = [(user, (user + film) % 8) for user in range(10) for film in range(4)]
    ratings = write("ratings.csv", table(likes, ("user", "item")))
    assert_same_figures(1, "edge-trainer", ratings, "--width", 4, "--epochs", 1)


def test_fashion_mnist():
    labels = [number % 4 for number in range(104)]
    pixels = [255 * (pixel == label) for label in labels for pixel in range(4)]
    for part in ("train", "t10k"):
        write(f"{part}-images-idx3-ubyte", idx((104, 2, 2), pixels))
        write(f"{part}-labels-idx1-ubyte", idx((104,), labels))
    assert_same_figures(3, "fashion-mnist", ".", "--epochs", 2)


def test_neural_image():
    assert_same_picture("neural-image", write_picture("photo.png"))


def test_nerf():
    pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]]
    frames = [
        {"file_path": write_picture(f"{name}.png"), "transform_matrix": pose} for name in "abc"
    ]
    write("transforms.json", json.dumps({"camera_angle_x": 0.7, "frames": frames}))
    assert_same_picture("nerf", ".")


def test_the_text_classifier_saves_the_model_that_the_cpu_trains():
    data = write("data.csv", table())
    for place in PLACES:
        example("text-classifier", "train", data, "--model", place, *RECIPE, "--device", place)
    (on_cpu, cpu_metadata), (on_device, metadata) = map(read_archive, PLACES)
    assert metadata == cpu_metadata
    for name in ("table", "weight", "bias"):
        assert on_device[name] == pytest.approx(on_cpu[name], abs=1e-3)


def test_the_text_classifier_serves_a_saved_model(model):
    texts = [text for text, _ in TICKETS]
    on_cpu, on_device = (predictions(model, *texts, "--device", place) for place in PLACES)
    assert [label for label, _, _ in on_device] == [label for _, label in TICKETS]
    assert [row[1] for row in on_device] == pytest.approx([row[1] for row in on_cpu], abs=2e-4)
    arguments = "eval", write("data.csv", table()), "--model", model, "--device", DEVICE
    assert figures("text-classifier", *arguments) == [100]


@pytest.mark.parametrize(
    "command",
    [
        "hello",
        "edge-trainer ratings.csv",
        "gcn graph",
        "fashion-mnist",
        "neural-image",
        "nerf",
        "text-classifier",
        "text-classifier demo",
        "text-classifier train data.csv --model model",
        "text-classifier eval data.csv --model model",
        "text-classifier predict text --model model",
    ],
)
def test_a_missing_device_is_named_before_any_work(command):
    assert 'no backend "absent": libstrewn-absent.so' in refusal(
        *command.split(), "--device", "absent"
    )


@pytest.mark.parametrize("arguments", [["--device"], ["cpu"], ["--devise", "cpu"]])
def test_hello_refuses_other_arguments(arguments):
    assert refusal("hello", *arguments) == "usage: hello [--device NAME]\n"
