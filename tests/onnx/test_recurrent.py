"""RNN, GRU and LSTM against ONNX Runtime, with their gradients and what they refuse."""

import numpy as np
import pytest
from building import assert_same, floats, load, placed, run, run_reference
from gradients import assert_gradients_are_right, given, single_node

import strewn as sw

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
FUNCTIONS = {"RNN": 1, "GRU": 2, "LSTM": 3}
# The alpha and the beta of each, if it takes them.
ACTIVATIONS = {
    "Sigmoid": [],
    "Tanh": [],
    "Relu": [],
    "Softsign": [],
    "Softplus": [],
    "LeakyRelu": [0.1],
    "ThresholdedRelu": [0.2],
    "Elu": [0.7],
    "Affine": [0.3, 0.1],
    "ScaledTanh": [0.9, 1.2],
    "HardSigmoid": [0.3, 0.4],
}


def operands(cell, directions=1, steps=5, batch=3, hidden=4, width=2):
    rows = GATES[cell] * hidden
    inputs = {
        "x": floats(steps, batch, width),
        "w": floats(directions, rows, width, seed=1) / 2,
        "r": floats(directions, rows, hidden, seed=2) / 2,
        "b": floats(directions, 2 * rows, seed=3) / 2,
        "lengths": (np.arange(batch) * 2 % (steps + 1)).astype(np.int32),
        "h": floats(directions, batch, hidden, seed=4),
    }
    if cell == "RNN":  # ONNX Runtime's last state of an empty sequence is undefined
        inputs["lengths"] = np.maximum(inputs["lengths"], 1)
    if cell == "LSTM":
        inputs["c"] = floats(directions, batch, hidden, seed=5)
        inputs["p"] = floats(directions, 3 * hidden, seed=6) / 2
    return inputs


def layer(cell, inputs, **attributes):
    outputs = ["y", "last_h", "last_c"][: 3 if cell == "LSTM" else 2]
    return single_node(cell, inputs, outputs, **{"hidden_size": 4} | attributes)


def drawn(cell, seed):
    rng = np.random.default_rng(seed)
    attributes = {"direction": ["forward", "reverse", "bidirectional"][seed % 3]}
    directions = 2 if seed % 3 == 2 else 1
    inputs = operands(cell, directions, rng.integers(1, 7), rng.integers(1, 8))
    for name in list(inputs)[3:]:
        inputs[name] = inputs[name] if rng.random() < 0.6 else None
    if rng.random() < 0.3:
        attributes["clip"] = 0.8
    if cell != "RNN" and rng.random() < 0.5:
        attributes["input_forget" if cell == "LSTM" else "linear_before_reset"] = 1
    return inputs, attributes


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("cell", GATES)
def test_results_are_onnx_runtimes_and_gradients_are_right(cell, seed):
    inputs, attributes = drawn(cell, seed)
    made, inputs = layer(cell, inputs, **attributes), given(inputs)
    assert_same(run(load(made), inputs), run_reference(made, inputs), atol=1e-5)
    assert_gradients_are_right(made, inputs)


@pytest.mark.parametrize("first", range(len(ACTIVATIONS)))
@pytest.mark.parametrize("cell", ["GRU", "LSTM"])  # ONNX Runtime's RNN deals them out by direction
def test_each_activation_takes_its_own_alpha_and_beta(cell, first):
    names = (list(ACTIVATIONS) * 2)[first : first + 2 * FUNCTIONS[cell]]
    attributes = {"direction": "bidirectional", "activations": names}
    for place, attribute in enumerate(["activation_alpha", "activation_beta"]):
        if numbers := [x for name in names for x in ACTIVATIONS[name][place : place + 1]]:
            attributes[attribute] = numbers
    inputs = operands(cell, 2, steps=3)
    made = layer(cell, inputs, **attributes)
    graph = sw.Graph.load_bytes(load(made).save_bytes())
    assert_same(run(graph, inputs), run_reference(made, inputs), 1e-4, 1e-5)
    assert_gradients_are_right(made, inputs)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("function", ["Sigmoid", "Tanh", "Relu", "Softsign"])
@pytest.mark.parametrize("cell", GATES)
def test_one_sequence_alone(cell, function):
    inputs = {name: x for name, x in operands(cell, batch=1).items() if name in "xwrb"}
    made = layer(cell, inputs, activations=[function] * FUNCTIONS[cell])
    assert_same(run(load(made), inputs), run_reference(made, inputs), atol=1e-5)


@pytest.mark.parametrize("cell", GATES)
def test_the_batch_may_come_first(cell):
    inputs = operands(cell, 2)
    every, *last = run_reference(layer(cell, inputs, direction="bidirectional"), inputs)
    turned = {k: x.swapaxes(0, 1).copy() if k in "xhc" else x for k, x in inputs.items()}
    made = layer(cell, turned, direction="bidirectional", layout=1)
    wanted = [every.transpose(2, 0, 1, 3), *(x.swapaxes(0, 1) for x in last)]
    assert_same(run(load(made), turned), wanted, atol=1e-5)


@pytest.mark.parametrize("cell", GATES)
def test_one_graph_serves_every_batch_and_length(cell):
    made = layer(cell, operands(cell, 2), direction="bidirectional")
    graph = load(made)
    batches = [(4, batch) for batch in (8, 16, 12, 5, 4, 2, 1, 40, 17)]
    for steps, batch in (
        batches + [(steps, 8) for steps in (9, 6, 1, 7)] + [(n, n) for n in (3, 6, 5)]
    ):
        inputs = operands(cell, 2, steps, batch)
        assert_same(run(graph, inputs), run_reference(made, inputs), atol=1e-5)


@pytest.mark.parametrize(("steps", "batch"), [(0, 3), (5, 0), (2**40, 0)])
def test_no_steps_or_no_sequences(steps, batch):
    inputs = operands("GRU", 1, steps, batch)
    results = run(load(layer("GRU", inputs)), inputs)
    assert_same(results, [np.zeros((steps, 1, batch, 4), "f"), np.zeros((1, batch, 4), "f")])


def test_half_precision_is_rounded_once():
    halves = {k: x.astype(np.float16) if k != "lengths" else x for k, x in operands("LSTM").items()}
    widened = {k: x.astype(np.float32) if k != "lengths" else x for k, x in halves.items()}
    wanted = [x.astype(np.float16) for x in run(load(layer("LSTM", widened)), widened)]
    assert_same(run(load(layer("LSTM", halves)), halves), wanted, 0, 0)


def test_nan_in_the_padding_reaches_no_result_or_gradient():
    inputs = operands("LSTM")
    inputs["x"][np.arange(5)[:, None] >= inputs["lengths"]] = np.nan
    tensors = placed(inputs)
    weights = [tensors[name] for name in "wrb"]
    for weight in weights:
        weight.requires_grad = True
    loss = sw.sum(load(layer("LSTM", inputs)).run(tensors)["y"])
    assert all(np.isfinite(x.numpy()).all() for x in [loss, *sw.grad(loss, weights)])


def test_second_derivatives():
    inputs = {k: x.astype(np.float64) for k, x in operands("GRU").items() if k in "xwr"}
    graph = load(layer("GRU", inputs))

    def squared_gradient(r):
        r = sw.tensor(r)
        r.requires_grad = True
        loss = sw.sum(graph.run(placed(inputs) | {"r": r})["y"])
        return sw.sum(sw.square(sw.grad(loss, [r], differentiable=True)[0])), r

    size, r = squared_gradient(inputs["r"])
    step = 1e-6 * floats(*r.shape).astype(np.float64)
    above, below = (squared_gradient(inputs["r"] + x)[0].numpy() for x in (step, -step))
    np.testing.assert_allclose(
        (sw.grad(size, [r])[0].numpy() * step).sum(), (above - below) / 2, 1e-5
    )


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"direction": "both"}, 'direction is "both"'),
        ({"activations": ["Tanh"]}, "activations has 1 entries, and must have 3"),
        ({"activations": ["Tanh", "Swish", "Tanh"]}, 'activations has "Swish"'),
        ({"activations": ["Elu"] * 3, "activation_alpha": [np.nan]}, "activation_alpha is nan"),
        ({"clip": -1.0}, "clip is -1"),
        ({"layout": 2}, "layout is 2"),
    ],
)
def test_a_bad_attribute_is_refused_as_the_model_loads(attributes, cause):
    with pytest.raises(sw.FormatError, match=cause):
        load(layer("LSTM", operands("LSTM"), **attributes))


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"x": floats(5, 3)}, "x has shape .* must be 3-D"),
        ({"x": floats(5, 3, 7)}, r"w has shape .* must have \[1, 16, 7\]"),
        ({"r": floats(1, 16, 5)}, "hidden_size is 4"),
        ({"r": floats(2, 16, 4)}, "r has shape"),
        ({"b": floats(1, 16)}, "b has shape"),
        ({"h": floats(1, 2, 4)}, "initial_h has shape"),
        ({"c": floats(4)}, "initial_c has shape"),
        ({"p": floats(1, 16)}, "p has shape"),
        ({"w": floats(1, 16, 2).astype(np.float64)}, "w is f64"),
        ({"lengths": np.array([1, 2], np.int32)}, "sequence_lens has shape"),
        ({"lengths": np.array([1, 6, 2], np.int32)}, r"sequence_lens\[1\] is 6"),
        ({"lengths": np.array([1, 2, -1], np.int32)}, r"sequence_lens\[2\] is -1"),
    ],
)
def test_a_bad_input_is_named(changed, cause):
    inputs = operands("LSTM") | changed
    with pytest.raises(sw.Error, match=cause):
        run(load(layer("LSTM", inputs)), inputs)
