"""Text and sequence models that PyTorch exported fine-tune as they do there."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from building import assert_same, placed, run, run_reference
from onnx import numpy_helper
from torch import nn
from torch.nn import functional
from tuning import Module, export

import strewn as sw

SASREC = Path(os.environ.get("STREWN_TEST_DATA", "")) / "sasrec/sasrec-ml1m.onnx"
WORDS, WIDTH, CLASSES = 30, 8, 3
RATE = 0.2


def classifier(features, size, **parts):
    parts |= {"table": nn.Embedding(WORDS, WIDTH), "head": nn.Linear(size, CLASSES)}
    return Module(
        lambda self, ids, *rest: self.head(features(self, self.table(ids), *rest)), **parts
    )


def kim_cnn():
    def features(self, rows):
        maps = [functional.relu(conv(rows.unsqueeze(1))).squeeze(3) for conv in self.convs]
        return torch.cat([x.amax(2) for x in maps], 1)

    return classifier(
        features, 10, convs=nn.ModuleList(nn.Conv2d(1, 5, (k, WIDTH)) for k in (2, 3))
    )


def deep_cnn():
    layers = nn.Sequential(
        nn.Conv1d(WIDTH, 6, 3, padding=2, dilation=2),
        nn.Tanh(),
        nn.MaxPool1d(3, 2, 1, ceil_mode=True),
        nn.Conv1d(6, 4, 2, groups=2),
        nn.AvgPool1d(2, 1, 1),
    )
    return classifier(
        lambda self, rows: self.layers(rows.transpose(1, 2)).mean(2), 4, layers=layers
    )


def recurrent(kind):
    layers = kind(WIDTH, 5, 2, batch_first=True, bidirectional=True)
    return classifier(lambda self, rows: self.layers(rows)[0].mean(1), 10, layers=layers)


def packed_lstm():
    def features(self, rows, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(rows, lengths, True, enforce_sorted=False)
        every, (last, _) = self.layers(packed)
        total = nn.utils.rnn.pad_packed_sequence(every)[0].sum(0)
        return total + torch.cat([last[0], last[1]], 1)

    return classifier(features, 10, layers=nn.LSTM(WIDTH, 5, bidirectional=True))


MODELS = {
    "Kim's CNN": kim_cnn,
    "deep CNN": deep_cnn,
    "RNN": lambda: recurrent(nn.RNN),
    "GRU": lambda: recurrent(nn.GRU),
    "LSTM": lambda: recurrent(nn.LSTM),
    "packed LSTM": packed_lstm,
}


def batch_of(name, size, length, rng):
    batch = {"ids": rng.integers(0, WORDS, (size, length))}
    return batch | ({"lengths": rng.integers(1, length + 1, size)} if "packed" in name else {})


def exported(name, exporter):
    torch.manual_seed(0)
    module, example = MODELS[name](), batch_of(name, 2, 7, np.random.default_rng(0))
    axes = {key: dict(enumerate(["batch", "length"][: x.ndim])) for key, x in example.items()}
    options = {} if "dynamo" in exporter else {"dynamic_axes": axes}
    return module, sw.Graph.load_bytes(export(module, example, exporter, **options))


def tune_alike(graph, parameters, forward, batches, whole_steps, rate=RATE):
    """Steps of SGD on both sides. `parameters` has PyTorch's by the graph's names for them."""
    for name in parameters:
        graph.set_trainable(name)
    weights, (output,) = graph.initializers(), graph.run(placed(batches[0][0]))
    ours, theirs = (
        sw.optim.SGD(graph.parameters(), rate),
        torch.optim.SGD(parameters.values(), rate),
    )

    def loss_of(labels, **inputs):
        return sw.cross_entropy(graph.run(inputs)[output], labels)

    trainer = whole_steps and sw.capture(loss_of, batches[0][0] | {"labels": batches[0][1]})
    for inputs, labels in batches:
        theirs.zero_grad()
        wanted = functional.cross_entropy(
            forward(*map(torch.tensor, inputs.values())), torch.tensor(labels)
        )
        wanted.backward()
        theirs.step()
        if trainer:
            loss = trainer.step(ours, inputs | {"labels": labels})["output"]
        else:
            loss = loss_of(labels, **inputs)
            loss.backward()
            for name, parameter in parameters.items():
                assert_same([weights[name].grad.numpy()], [parameter.grad.numpy()], 1e-3, 1e-4)
            ours.step()
        assert_same([loss.numpy()], [wanted.detach().numpy()], 1e-4, 1e-4)
    for name, parameter in parameters.items():
        assert_same([weights[name].numpy()], [parameter.detach().numpy()], 1e-4, 1e-4)
    inputs = batches[0][0]
    with torch.no_grad():
        wanted = forward(*map(torch.tensor, inputs.values())).numpy()
    assert_same(
        run_reference(onnx.load_from_string(graph.save_bytes()), inputs), [wanted], 1e-4, 1e-4
    )


def labelled(name, shapes):
    rng = np.random.default_rng(1)
    return [(batch_of(name, *shape, rng), rng.integers(0, CLASSES, shape[0])) for shape in shapes]


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("whole_steps", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_losses_gradients_and_weights_are_pytorchs(name, whole_steps):
    module, graph = exported(name, "TorchScript, unfolded")
    batches = labelled(name, [(8, 7), (12, 7), (10, 7), (1, 7), (8, 12), (3, 4), (8, 7)])
    tune_alike(graph, dict(module.named_parameters()), module, batches, whole_steps)


@pytest.mark.parametrize("exporter", ["TorchScript", "dynamo"])
@pytest.mark.parametrize("name", [name for name in MODELS if "packed" not in name])
def test_weights_that_an_exporter_folded_train_alike(name, exporter):
    module, graph = exported(name, exporter)
    for key, tensor in graph.initializers().items():
        if tensor.dtype == "f32" and tensor.numpy().any():  # dynamo stores the first state too
            graph.set_trainable(key)
    ours, theirs = (
        sw.optim.SGD(graph.parameters(), RATE),
        torch.optim.SGD(module.parameters(), RATE),
    )
    for inputs, labels in labelled(name, [(2, 7)] * 4):
        theirs.zero_grad()
        wanted = module(torch.tensor(inputs["ids"]))
        assert_same(run(graph, inputs), [wanted.detach().numpy()], 1e-4, 1e-4)
        functional.cross_entropy(wanted, torch.tensor(labels)).backward()
        sw.cross_entropy(graph.run(inputs)["y"], labels).backward()
        ours.step()
        theirs.step()


# The file's names for what its exporter folded from each block's attention.
SASREC_PROJECTIONS = [("326", "323", "327", "325"), ("366", "363", "367", "365")]


def sasrec(weights, ids):
    """The published model, written with the file's weights."""

    def layer(function, name, x, *more, **options):
        pair = weights[f"m.{name}.weight"], weights[f"m.{name}.bias"]
        return function(x, *more, *pair, **options)

    def norm(name, x):
        return layer(functional.layer_norm, name, x, [50], eps=1e-8)

    x = functional.embedding(ids, weights["m.item_emb.weight"], 0) * 50**0.5
    x = x + functional.embedding(torch.arange(1, 201) * (ids != 0), weights["m.pos_emb.weight"], 0)
    for block, (q, q_bias, kv, kv_bias) in enumerate(SASREC_PROJECTIONS):
        normal = norm(f"attention_layernorms.{block}", x)
        query = normal @ weights[f"onnx::MatMul_{q}"] + weights[f"onnx::Add_{q_bias}"]
        pairs = x @ weights[f"onnx::MatMul_{kv}"] + weights[f"onnx::Add_{kv_bias}"]
        mixed = functional.scaled_dot_product_attention(query, *pairs.chunk(2, -1), is_causal=True)
        x = normal + layer(functional.linear, f"attention_layers.{block}.out_proj", mixed)
        x = norm(f"forward_layernorms.{block}", x)
        inner = layer(functional.conv1d, f"forward_layers.{block}.conv1", x.mT).relu()
        x = x + layer(functional.conv1d, f"forward_layers.{block}.conv2", inner).mT
    return norm("last_layernorm", x)[:, -1] @ weights["m.item_emb.weight"].T


@pytest.mark.skipif(not SASREC.is_file(), reason="STREWN_TEST_DATA has no sasrec")
@pytest.mark.parametrize("whole_steps", [False, True])
def test_a_trained_sasrec_fine_tunes_as_in_pytorch(whole_steps):
    weights = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor), requires_grad=True)
        for tensor in onnx.load(SASREC).graph.initializer
        if tensor.name != "onnx::MatMul_394"  # the items' transpose, which loading ties to them
    }
    rng = np.random.default_rng(0)
    histories = [rng.integers(1, 3417, (1, 200)) * (np.arange(200) >= n) for n in (0, 150, 60, 190)]
    batches = [({"ids": ids}, rng.integers(1, 3417, 1)) for ids in histories]
    graph = sw.load_graph(SASREC)
    tune_alike(graph, weights, lambda ids: sasrec(weights, ids), batches, whole_steps, 0.002)
