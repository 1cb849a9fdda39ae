"""A model that is trained in one language predicts the same in the others.

bindings/vectors/README.md describes the programs.
"""

import random
import shutil

import pytest
from installation import BUILD, ROOT, run

LANGUAGES = sorted({path.parent.name for path in ROOT.glob("bindings/*/README.md")} - {"vectors"})
TOPICS = (
    ["oak", "fern", "Baum", "樹"],
    ["cod", "eel", "hareng-saur", "🐟"],
    ["ice", "Ice", "café"],
)
COMMON = ["the", "a", "7", "NA"]


def drawn(seed, count):
    draw = random.Random(seed)
    for label in draw.choices(range(3), k=count):
        words = draw.choices(TOPICS[label], k=draw.randint(1, 3)) + draw.choices(COMMON, k=2)
        yield " ".join([str(label), *words])


# The last lines are hard to call, so that their probabilities are far from 0 and 1.
TRAINING = [*drawn(1, 40), "0", "1", "0 the", "2 the", "0 oak cod", "1 oak cod", "2 oak cod"]
UNSEEN = ["0 oak zebra", "1", "2 zebra okapi", *drawn(2, 5), "0"]


def exchange(language, command, lines, folder):
    texts = folder / "texts.txt"
    texts.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    printed = run(BUILD / "bindings" / language / "exchange", command, texts, folder)
    return [[float(word) for word in line.split()] for line in printed.splitlines()]


def flat(rows):
    return [value for row in rows for value in row]


@pytest.fixture(scope="module", params=LANGUAGES)
def model(request, tmp_path_factory):
    """A folder with the model, and what its own language predicts for TRAINING and UNSEEN."""
    folder = tmp_path_factory.mktemp(request.param)
    from_memory = exchange(request.param, "train", TRAINING, folder)
    return folder, from_memory + exchange(request.param, "weights", UNSEEN, folder)


def test_training_fits_the_clear_lines_and_not_the_ambiguous_ones(model):
    _, predictions = model
    assert len(predictions) == len(TRAINING + UNSEEN)
    for line, probabilities in zip(TRAINING[:40], predictions, strict=False):
        assert probabilities[int(line[0])] > 0.5
    assert max(predictions[TRAINING.index("0 oak cod")]) < 0.8


@pytest.mark.parametrize("form", ["weights", "graph"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_predicts_the_same(model, language, form, tmp_path):
    folder, expected = model
    shutil.copy(folder / {"weights": "model.safetensors", "graph": "model.onnx"}[form], tmp_path)
    predictions = exchange(language, form, TRAINING + UNSEEN, tmp_path)
    assert flat(predictions) == pytest.approx(flat(expected), rel=0, abs=1e-5)
