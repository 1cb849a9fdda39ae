"""Models that PyTorch exports give its results, and train to its weights."""

import copy
import itertools
from functools import partial
from unittest import mock

import numpy as np
import onnx
import pytest
import torch
from building import assert_same, placed, planned, run
from tuning import BAG_TRANSLATION

import models
import strewn as sw

TOLERANCE = {"rtol": 1e-4, "atol": 1e-4}
EXPORTS = [
    pytest.param(name, dynamo, id=f"{name}, {'dynamo' if dynamo else 'TorchScript'}")
    for name, dynamo in itertools.product(models.MODELS, [False, True])
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    made = {}

    def get(name, **options):
        key = name, *sorted(options.items())
        if key not in made:
            made[key] = models.make(name, models.SMALL), tmp_path_factory.mktemp("export") / "model"
            export = partial(torch.onnx.export, custom_translation_table=BAG_TRANSLATION)
            with mock.patch("torch.onnx.export", export):
                models.export(*made[key], **options)
        model, path = made[key]
        return copy.deepcopy(model), path

    return get


def forward(model, batch):
    return model(*map(torch.from_numpy, batch.values()))


def check_results(model, graph):
    rng = np.random.default_rng(1)
    for size in (1, 3, 40):
        batch = model.draw(rng, size)
        assert_same(run(graph, batch), [forward(model, batch).detach().numpy()], **TOLERANCE)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(("name", "dynamo"), EXPORTS)
def test_results_are_pytorchs(exported, name, dynamo):
    model, path = exported(name, dynamo=dynamo)
    check_results(model, sw.load_graph(path))


@pytest.mark.parametrize(
    ("name", "opset"),
    [
        *itertools.product(["bag classifier", "DLRM", "two towers", "GCN"], [11, 13, 20]),
        *itertools.product(["transformer"], [14, 20]),
    ],
)
def test_at_other_opsets(exported, name, opset):
    # Before opset 16, a scatter cannot add up repeated indices.
    model, path = exported(name, opset=max(opset, 16) if name == "GCN" else opset)
    check_results(model, sw.load_graph(path, mapped=True))


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(("name", "dynamo"), EXPORTS)
def test_ten_steps_of_sgd_give_pytorchs_weights(exported, name, dynamo):
    model, path = exported(name, dynamo=dynamo, fold=False)
    graph = sw.load_graph(path)
    theirs = dict(model.named_parameters())
    before = {key: weight.detach().numpy().copy() for key, weight in theirs.items()}
    for key in theirs:
        graph.set_trainable(key)
    ours = {key: graph.initializer(key) for key in theirs}
    optimizers = sw.optim.SGD(list(ours.values()), 0.1), torch.optim.SGD(theirs.values(), 0.1)
    rng = np.random.default_rng(2)
    for _ in range(10):
        batch = model.draw(rng, 8)
        scores = forward(model, batch)
        targets = rng.standard_normal(scores.shape, np.float32)
        optimizers[1].zero_grad()
        torch.nn.functional.mse_loss(scores, torch.from_numpy(targets)).backward()
        sw.squared_loss(graph.run(placed(batch))["scores"], sw.tensor(targets)).backward()
        for optimizer in optimizers:
            optimizer.step()
    trained = [weight.detach().numpy() for weight in theirs.values()]
    assert_same([weight.numpy() for weight in ours.values()], trained, **TOLERANCE)
    moved = [np.abs(new - old).max() for new, old in zip(trained, before.values(), strict=True)]
    assert np.median(moved) > 5 * TOLERANCE["atol"]


@pytest.mark.parametrize(("name", "dynamo"), EXPORTS)
def test_tables_get_sparse_gradients(exported, name, dynamo):
    """With a dense gradient, weight decay would reach the rows that the batch does not use."""
    model, path = exported(name, dynamo=dynamo)
    graph = sw.load_graph(path, mapped=True)
    rows = models.SMALL.rows
    tables = [x.name for x in onnx.load(path).graph.initializer if x.dims[:1] == [rows]]
    assert tables
    for table in tables:
        graph.set_trainable(table)
    before = [graph.initializer(table).numpy() for table in tables]
    optimizer = sw.optim.SGD([graph.initializer(table) for table in tables], 0.1, weight_decay=1)
    graph.run(model.draw(np.random.default_rng(3), 1))["scores"].backward()
    optimizer.step()
    for table, old in zip(tables, before, strict=True):
        assert 0 < (graph.initializer(table).numpy() != old).any(axis=1).sum() < rows / 2


@pytest.mark.parametrize(("name", "dynamo"), EXPORTS)
def test_plans_have_no_loops_and_no_shape_arithmetic(exported, name, dynamo):
    plan = planned(sw.load_graph(exported(name, dynamo=dynamo)[1]))
    assert not {"loop", "shape_of", "cast", "remainder", "erf", "safe_sqrt"} & set(plan)


@pytest.mark.parametrize("dynamo", [False, True])
def test_the_bag_classifier_is_two_nodes(exported, dynamo):
    graph = sw.load_graph(exported("bag classifier", dynamo=dynamo)[1])
    assert planned(graph) == ["loop_bag", "linear"]
