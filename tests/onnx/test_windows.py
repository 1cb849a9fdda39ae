"""Conv and the pools against ONNX Runtime, with their gradients and what they refuse."""

import numpy as np
import pytest
import torch
from building import assert_same, floats, load, run, run_reference
from gradients import assert_gradients_are_right, given, single_node

import strewn as sw

IMAGES = "image models are out of its scope"


def drawn_window(rng):
    kernel = int(rng.integers(1, 5))
    window = {"kernel_shape": [kernel], "strides": [int(rng.integers(1, 4))]}
    if rng.random() < 0.3:
        return window | {"auto_pad": str(rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))}
    pads = rng.integers(0, kernel, 2).tolist()
    return window | {"dilations": [int(rng.integers(1, 4))], "pads": pads}


def assert_agrees(made, inputs):
    assert_same(run(load(made), inputs), run_reference(made, inputs), atol=1e-5)
    assert_gradients_are_right(made, inputs)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("seed", range(40))
def test_conv(seed):
    rng = np.random.default_rng(seed)
    window = drawn_window(rng)
    groups, each, outputs = [(1, 3, 4), (2, 3, 4), (4, 1, 4), (3, 1, 6), (2, 2, 2)][seed % 5]
    inputs = {
        "x": floats(rng.integers(1, 4), groups * each, rng.integers(10, 15)),
        "w": floats(outputs, each, *window["kernel_shape"], seed=1),
        "b": floats(outputs, seed=2) if seed % 3 else None,
    }
    if seed % 2:
        del window["kernel_shape"]
    assert_agrees(single_node("Conv", inputs, ["y"], group=groups, **window), given(inputs))


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("operator", ["MaxPool", "AveragePool", "LpPool"])
def test_pool(operator, seed):
    rng = np.random.default_rng(seed)
    window = drawn_window(rng)
    if "pads" in window:
        window["ceil_mode"] = seed % 2
    else:  # ONNX Runtime's padding is negative for a stride above the kernel
        window["strides"] = [min(window["strides"] + window["kernel_shape"])]
    if operator != "MaxPool":
        window |= (
            {"p": seed % 3 + 1} if operator == "LpPool" else {"count_include_pad": seed // 2 % 2}
        )
    inputs = {"x": floats(2, 3, rng.integers(10, 15))}
    outputs = ["y", "places"] if operator == "MaxPool" else ["y"]
    assert_agrees(single_node(operator, inputs, outputs, **window), inputs)


@pytest.mark.parametrize("groups", [1, 2])
def test_a_kernel_may_span_a_second_axis(groups):
    inputs = {"x": floats(2, 2, 9, 5), "w": floats(4, 2 // groups, 3, 5), "b": floats(4)}
    assert_agrees(single_node("Conv", inputs, ["y"], group=groups, pads=[2, 0, 1, 0]), inputs)


@pytest.mark.parametrize("kernel", [3, 9])
@pytest.mark.parametrize("operator", ["MaxPool", "AveragePool"])
def test_a_pool_may_have_a_second_axis_of_one_place(operator, kernel):
    inputs = {"x": floats(2, 3, 9, 1)}
    assert_agrees(single_node(operator, inputs, ["y"], kernel_shape=[kernel, 1]), inputs)


def test_a_max_of_integers():
    inputs = {"x": np.array([[[-128, -5, -7, -128, 127]]], np.int8)}
    made = single_node("MaxPool", inputs, ["y"], kernel_shape=[2], pads=[1, 1])
    assert_same(run(load(made), inputs), [np.array([[[-128, -5, -5, -7, 127, 127]]], np.int8)])


def test_the_max_of_padding_alone_is_minus_infinity():
    inputs = {"x": floats(1, 1, 1)}
    made = single_node("MaxPool", inputs, ["y"], kernel_shape=[2], dilations=[2], pads=[1, 1])
    assert run(load(made), inputs)[0].tolist() == [[[-np.inf]]]


def test_ties_infinities_and_nan_in_a_max_are_as_in_pytorch():
    inputs = {"x": np.array([[[-np.inf, -np.inf, 2, 2, np.nan, 1, 0]]], np.float32)}
    made = single_node("MaxPool", inputs, ["y", "places"], kernel_shape=[2], pads=[1, 1])
    wanted = torch.max_pool1d_with_indices(torch.tensor(inputs["x"]), 2, 1, 1)
    assert_same(run(load(made), inputs), [x.numpy() for x in wanted])


@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("operator", ["Conv", "MaxPool", "AveragePool"])
def test_one_graph_serves_every_batch_and_length(operator, stride):
    weights = {"w": floats(4, 3, 3)} if operator == "Conv" else {}
    window = {"kernel_shape": [3], "strides": [stride]}
    window |= {"auto_pad": "SAME_LOWER"} if stride == 2 else {}
    made = single_node(operator, {"x": floats(1, 3, 9)} | weights, ["y"], **window)
    graph = load(made)
    for batch, length in [(4, n) for n in (12, 24, 36, *range(3, 40))] + [
        (n, 9) for n in range(1, 20)
    ]:
        inputs = {"x": floats(batch, 3, length)} | weights
        assert_same(run(graph, inputs), run_reference(made, inputs), atol=1e-5)
    assert run(graph, {"x": floats(0, 3, 2**40)} | weights)[0].shape[0] == 0


@pytest.mark.parametrize(
    ("operator", "attributes", "cause"),
    [
        ("Conv", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}, IMAGES),
        ("Conv", {"strides": [1, 1, 1]}, IMAGES),
        ("MaxPool", {"kernel_shape": [2, 2]}, IMAGES),
        ("MaxPool", {}, "lacks the attribute kernel_shape"),
        ("MaxPool", {"kernel_shape": [0]}, "kernel_shape is 0"),
        ("MaxPool", {"kernel_shape": [2**62]}, "kernel_shape is 4611686018427387904"),
        ("LpPool", {"kernel_shape": [2], "p": 0}, "p is 0"),
        ("Conv", {"strides": [0]}, "strides is 0"),
        ("Conv", {"dilations": [-1]}, "dilations is -1"),
        ("Conv", {"pads": [-1, 0]}, "pads is -1"),
        ("Conv", {"pads": [1]}, "pads has 1 entries, and must have 2"),
        ("Conv", {"pads": [1, 1], "auto_pad": "VALID"}, "both pads and auto_pad"),
        ("Conv", {"auto_pad": "SAME"}, 'auto_pad is "SAME"'),
        ("Conv", {"group": 0}, "group is 0"),
    ],
)
def test_a_bad_attribute_is_refused_as_the_model_loads(operator, attributes, cause):
    inputs = {"x": floats(1, 2, 5), "w": floats(2, 2, 3) if operator == "Conv" else None}
    with pytest.raises(sw.FormatError, match=cause):
        load(single_node(operator, inputs, ["y"], **attributes))


@pytest.mark.parametrize(
    ("shapes", "attributes", "cause"),
    [
        ([(1, 2, 8, 8), (2, 2, 3, 3)], {}, IMAGES),
        ([(1, 2, 8, 3), (2, 2, 3, 3)], {"auto_pad": "SAME_UPPER"}, IMAGES),
        ([(1, 2, 4, 4, 4), (2, 2, 4, 4, 4)], {}, IMAGES),
        ([(1, 2, 8, 8)], {"kernel_shape": [2, 1]}, IMAGES),
        ([(2, 8), (2, 2, 3)], {}, "x has shape .* must be 3-D"),
        ([(1, 3, 8), (2, 2, 3)], {}, "does not fit 3 channels in 1 group"),
        ([(1, 4, 8), (3, 2, 3)], {"group": 2}, "does not fit 4 channels in 2 groups"),
        ([(1, 2, 8), (2, 2, 0)], {}, "w has shape"),
        ([(1, 2, 8), (2, 2, 3), (3,)], {}, "b has shape"),
        ([(1, 2, 8), (2, 2, 3)], {"kernel_shape": [2]}, "kernel_shape says 2"),
        ([(1, 2, 2), (2, 2, 3)], {}, "x has length 2 and 0 of padding, and the kernel spans 3"),
        ([(1, 2, 8), (2, 2, 3)], {"pads": [2**24, 0]}, "padding is 16777216"),
        ([(1, 2, 8)], {"kernel_shape": [9]}, "the kernel spans 9"),
        ([(1, 2, 8)], {"kernel_shape": [2**24], "auto_pad": "SAME_UPPER"}, "padding is 16777215"),
    ],
)
def test_a_bad_shape_is_named(shapes, attributes, cause):
    inputs = {name: floats(*shape) for name, shape in zip("xwb", shapes, strict=False)}
    made = single_node("Conv" if "w" in inputs else "MaxPool", inputs, ["y"], **attributes)
    with pytest.raises(sw.Error, match=cause):
        run(load(made), inputs)
