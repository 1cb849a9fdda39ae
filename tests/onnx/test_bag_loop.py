"""The Loop that PyTorch exports for an EmbeddingBag becomes a bag, and keeps the Loop's rules."""

import io
import warnings

import numpy as np
import onnx
import pytest
import torch
from building import agrees, assert_same, floats, integers, load, planned, run, run_reference

import strewn as sw

TABLE = np.array([[1, 2], [3, 4], [5, 6], [7, 8]], np.float32)
IDS, OFFSETS = integers([0, 1, 3]), integers([0, 2])


def bag(mode, example=None, opset=18, **options):
    example = example or {"ids": IDS, "offsets": OFFSETS}
    module = torch.nn.EmbeddingBag.from_pretrained(torch.tensor(TABLE), mode=mode, **options)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(map(torch.from_numpy, example.values())),
            file,
            input_names=list(example),
            dynamic_axes={name: {0: name} for name in example if example[name].ndim == 1},
            opset_version=opset,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def body_of(model):
    return next(node for node in model.graph.node if node.op_type == "Loop").attribute[0].g


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("include_last_offset", [False, True])
@pytest.mark.parametrize(
    "offsets", [[0, 2, 5], [0, 2, 2, 5], [1, 3], [0, 4, 2], [0, -2, 9], [-9, 0, 1]], ids=str
)
def test_any_offsets_and_negative_ids_give_the_loops_results(mode, include_last_offset, offsets):
    model = bag(mode, include_last_offset=include_last_offset)
    graph, inputs = load(model), {"ids": integers([0, -1, 3, -4, 2]), "offsets": integers(offsets)}
    # The Loop's max of an empty bag is minus infinity, and PyTorch's is 0.
    expected = np.nan_to_num(run_reference(model, inputs)[0], neginf=0)
    assert_same(run(graph, inputs), [expected])
    assert planned(graph) == ["loop_bag"]


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("opset", [11, 13, 18])
def test_an_empty_bag_is_zeros_and_gives_no_gradient(mode, opset):
    graph = load(bag(mode, opset=opset))
    graph.set_trainable("weight")
    (out,) = graph.run({"ids": integers([1]), "offsets": integers([0, 0, 1])}).values()
    assert out.tolist() == [[0, 0], [3, 4], [0, 0]]
    assert sw.grad(out, [graph.initializer("weight")])[0].numpy()[:, 0].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("offsets", [[0, 1], [2, 0]])
def test_weights(offsets):
    inputs = {"ids": IDS, "offsets": integers(offsets), "weights": floats(3)}
    assert agrees(bag("sum", {**inputs, "offsets": OFFSETS}), **inputs) == ["loop_bag"]


def test_one_bag_a_row():
    ids = integers([[0, 1, 2], [3, 3, 1]])
    assert "loop" not in agrees(bag("mean", {"ids": ids}), ids=ids)


def test_no_ids_and_no_bags():
    graph = load(bag("mean"))
    assert run(graph, {"ids": integers([]), "offsets": integers([0])})[0].tolist() == [[0, 0]]
    assert run(graph, {"ids": IDS, "offsets": integers([])})[0].shape == (0, 2)


def test_an_id_out_of_range_is_named():
    with pytest.raises(sw.OutOfRangeError, match=r"indices\[1\] is 4, outside \[-4, 4\)"):
        run(load(bag("sum")), {"ids": integers([0, 4]), "offsets": integers([0])})


@pytest.mark.parametrize(
    ("offsets", "expected"), [([0, 2], [1, 0, 0, 2]), ([1, 0], [1, 0, 0, 2]), ([1], [0, 0, 0, 2])]
)
def test_gradients_follow_negative_ids_and_odd_offsets(offsets, expected):
    graph = load(bag("sum"))
    graph.set_trainable("weight")
    (out,) = graph.run({"ids": integers([0, -1, 3]), "offsets": integers(offsets)}).values()
    assert sw.grad(out, [graph.initializer("weight")])[0].numpy()[:, 0].tolist() == expected


def test_a_quantised_table():
    graph = load(bag("mean"))
    graph.set_initializer("weight", sw.quantize_rows(TABLE, 8))
    expected = np.array([[2, 3], [7, 8]], np.float32)
    assert_same(run(graph, {"ids": IDS, "offsets": OFFSETS}), [expected])
    assert planned(graph) == ["loop_bag"]


def swap_bounds(body):
    cut = next(node for node in body.node if node.op_type == "Slice")
    cut.input[1], cut.input[2] = cut.input[2], cut.input[1]


def keep_axis(body):
    reduction = next(node for node in body.node if node.op_type == "ReduceSum")
    next(each for each in reduction.attribute if each.name == "keepdims").i = 1


def stop_early(body):
    next(node for node in body.node if node.output[0] == body.output[0].name).CopyFrom(
        onnx.helper.make_node("Not", [body.input[1].name], [body.output[0].name])
    )


def multiply_rows(body):
    next(node for node in body.node if node.op_type == "ReduceSum").op_type = "ReduceProd"


@pytest.mark.parametrize("change", [swap_bounds, keep_axis, stop_early, multiply_rows])
def test_a_loop_that_differs_stays_a_loop(change):
    model = bag("sum")
    change(body_of(model))
    for output in (body_of(model).output[1], model.graph.output[0]):
        output.type.tensor_type.ClearField("shape")
    assert "loop" in agrees(model, ids=IDS, offsets=OFFSETS)
