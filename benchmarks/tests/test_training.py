"""The hand-fused loops take Strewn's steps, and the programs for version 0.1 can run on it."""

import re
import subprocess

import numpy as np
import pytest

from harness import jobs
from harness.cases import Settings
from harness.jobs import ALGORITHMS
from harness.outputs import outputs_of, require_same
from harness.training import DENSE_RULE, Model, Recipe, Steps, Training

ROWS, WIDTH, SAMPLES = 40, 19, 1500


def small_model(name):
    random = np.random.default_rng(0)
    ids = random.integers(ROWS, size=(3, SAMPLES))
    labels = random.integers(2, size=SAMPLES).astype(np.float32)
    adagrad = Recipe(ALGORITHMS["Adagrad"], learning_rate=0.05, initial_accumulator=0.1)
    sgd = Recipe(ALGORITHMS["SGD"], learning_rate=0.05, weight_decay=0.1)
    adam = Recipe(ALGORITHMS["Adam"], DENSE_RULE, learning_rate=0.005)
    table, column = (ROWS, WIDTH), labels[:, None]
    top = [48, (1, 48), 1]
    shapes, recipe, columns, constants = {
        "ratings": ([table, table, ROWS, ROWS], adagrad, [ids[0], ids[1], labels], [0.1]),
        "bpr": ([table, table, ROWS], sgd, list(ids), []),
        "fm": ([table, ROWS, 1], adagrad, [ids.T.copy(), labels], [0.5]),
        "entities": ([table, (48, 3 * WIDTH), *top], adam, [ids.T.copy(), column], []),
        "ncf": ([table, table, (48, 2 * WIDTH), *top], adagrad, [ids[0], ids[1], column], []),
    }[name]
    weights = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    return Model(name, weights, recipe, lambda count: [columns] * count, constants, varying=True)


@pytest.mark.parametrize("name", ["ratings", "bpr", "fm", "entities", "ncf"])
def test_a_hand_fused_epoch_gives_the_weights_of_captured_steps(build, name):
    module = jobs.on_this_library(Settings(build, build, 1, alone=True))
    model = small_model(name)
    trained = outputs_of(Training(module, model, Steps.CAPTURED))
    for after, before in zip(trained, model.weights, strict=True):
        assert np.abs(after - before).max() > 0.005
    require_same(Training(module, model, Steps.HAND_FUSED), trained)


@pytest.mark.parametrize("name", ["libstrewn-jobs.so", "run-export"])
def test_what_runs_on_version_0_1_calls_nothing_newer(build, name):
    command = ["readelf", "--version-info", build / "benchmarks" / name]
    versions = re.findall(r"STREWN_[\d.]+", subprocess.check_output(command, text=True))
    assert set(versions) == {"STREWN_0.1"}
