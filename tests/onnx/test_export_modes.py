"""An export in training mode drops out and keeps statistics when it trains, or else serves."""

import copy

import numpy as np
import pytest
import torch
from building import assert_same, floats, integers, load, model, placed, run
from torch import nn
from tuning import assert_trains_alike, export, unfreeze

import strewn as sw

STATISTICS = ["1.running_mean", "1.running_var"]
IDS = {"ids": integers([0, 1, 2, 2, 5])}


def in_training_mode(module, batch):
    options = {"training": torch.onnx.TrainingMode.TRAINING, "dynamic_axes": {"ids": {0: "n"}}}
    # Exporting runs the module, and so moves its statistics.
    data = export(module, batch, "TorchScript, unfolded", **options)
    stored = sw.Graph.load_bytes(data).initializers()
    module.load_state_dict({name: torch.tensor(x.numpy()) for name, x in stored.items()}, False)
    return data


def normalized(channels=3):
    torch.manual_seed(0)
    return nn.Sequential(nn.Embedding(6, 3), nn.BatchNorm1d(channels, momentum=0.3))


def statistics_of(graph):
    return [graph.initializer(name).numpy().copy() for name in STATISTICS]


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("batch", [IDS, {"ids": integers([[0, 1], [2, 5], [5, 3]])}])
def test_batch_normalization_trains_and_then_serves_as_in_pytorch(batch):
    module = normalized(3 if batch is IDS else 2)
    graph = unfreeze(sw.Graph.load_bytes(in_training_mode(module, batch)), module)
    assert_trains_alike(module, graph, batch)
    expected = [module.state_dict()[name].numpy() for name in STATISTICS]
    assert_same(statistics_of(graph), expected, 1e-4)

    one = {"ids": batch["ids"][:1]}
    served = module.eval()(torch.tensor(one["ids"])).detach().numpy()
    with sw.no_grad():
        for each in (graph, sw.Graph.load_bytes(graph.save_bytes())):
            assert_same(run(each, one), [served], 1e-4, 1e-4)
    assert_same(statistics_of(graph), expected, 1e-4)


def test_a_mapped_model_serves_while_its_copy_trains_in_steps(tmp_path):
    module = normalized()
    sw.Graph.load_bytes(in_training_mode(module, IDS)).save(tmp_path / "model")
    graph = sw.load_graph(tmp_path / "model", mapped=True)
    served = copy.deepcopy(module).eval()(torch.tensor(IDS["ids"])).detach().numpy()
    tuned = unfreeze(graph.copy(), module)
    training = sw.capture(lambda ids: sw.mean(tuned.run({"ids": ids})["y"]), IDS)
    before = statistics_of(tuned)
    training.step(sw.optim.SGD(training.parameters(), 0.1), {"ids": IDS["ids"].astype(np.int32)})
    assert not np.allclose(statistics_of(tuned), before)
    assert_same(run(graph, IDS), [served])


def test_a_batch_that_cannot_train_leaves_the_statistics():
    module = normalized()
    graph = unfreeze(sw.Graph.load_bytes(in_training_mode(module, IDS)), module)
    before = statistics_of(graph)
    with pytest.raises(sw.ShapeError, match="more than one value for each channel"):
        run(graph, {"ids": integers([1])})
    table = floats(6, 3)
    table[5, 0] = np.nan
    graph.set_initializer("0.weight", table)
    run(graph, IDS)
    assert_same(statistics_of(graph), before, 0, 0)


def test_batch_normalization_with_no_running_statistics_always_takes_the_batchs():
    module = nn.Sequential(nn.Embedding(6, 3), nn.BatchNorm1d(3, track_running_stats=False))
    options = {"training": torch.onnx.TrainingMode.TRAINING}
    graph = sw.Graph.load_bytes(export(module, IDS, "TorchScript, unfolded", **options))
    expected = module.eval()(torch.tensor(IDS["ids"])).detach().numpy()
    assert_same(run(graph, IDS), [expected], 1e-4, 1e-5)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("outputs", ["float[] y", "float[] y, bool[] mask"])
def test_dropout_drops_only_in_training(outputs):
    text = f"(float[n] x) => ({outputs}) {{ z = Mul(x, w)  y, mask = Dropout(z, half, on) }}"
    graph = load(model(text, w=np.float32(1), half=np.float32(0.5), on=True))
    ones = {"x": np.ones(200, np.float32)}
    assert all(result.all() for result in run(graph, ones))
    graph.set_trainable("w")
    assert set(run(graph, ones)[0]) == {0, 2}
    with sw.no_grad():
        assert set(run(graph, ones)[0]) == {1}


def test_an_export_that_was_captured_unrecorded_gets_no_gradient():
    teacher = load(model("(float[n] x) => (float[] y) { y = Mul(x, w) }", w=np.float32(3)))
    teacher.set_trainable("w")

    def forward(x):
        with sw.no_grad():
            return teacher.run({"x": x})["y"]

    inputs = placed({"x": floats(2)})
    assert not sw.capture(forward, inputs).run(inputs)["output"].requires_grad
