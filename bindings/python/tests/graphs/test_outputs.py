"""An output has memory of its own."""

import pytest

import strewn as sw

W = [[1.0, 2.0], [3.0, 4.0]]
VIEWS = {
    "slice": lambda data: sw.slice(data, 0, 1),
    "transpose": sw.transpose,
    "reshape": lambda data: sw.reshape(data, -1),
    "detach": sw.detach,
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("trainable", [False, True])
def test_writing_to_an_output_changes_no_weight_no_input_and_no_other_output(view, trainable):
    weight, x = sw.tensor(W, requires_grad=trainable), sw.tensor(W)

    def model(x):
        total = x + weight
        viewed = {"of weight": weight, "of input": x, "of total": total}
        return {"total": total} | {name: VIEWS[view](at) for name, at in viewed.items()}

    outputs = sw.capture(model, {"x": x}, {"weight": weight}).run({"x": x})
    total = outputs.pop("total")
    with sw.no_grad():
        for output in outputs.values():
            sw.fill(output, 0)
    assert (weight.tolist(), x.tolist(), total.tolist()) == (W, W, [[2, 4], [6, 8]])


def test_the_copy_of_a_weights_view_has_its_gradient():
    weight = sw.tensor(W, requires_grad=True)
    output = sw.capture(lambda: sw.slice(weight, 1, 2), {}).run({})["output"]
    assert sw.grad(output, [weight])[0].tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        (lambda data: sw.slice(data, step=-1), [[-3, -4], [-1, -2]]),
        (lambda data: sw.expand(sw.slice(data, 0, 1), (2, 2)), [[-1, -2], [-1, -2]]),
    ],
)
def test_an_output_is_neither_reversed_nor_broadcast(view, expected):
    output = sw.capture(lambda x: view(-x), {"x": W}).run({"x": W})["output"]
    assert (output.strides, output.tolist()) == ((2, 1), expected)


def test_a_capture_may_change_the_output_of_a_graph_that_it_runs():
    weight = sw.tensor(W)
    inner = sw.capture(lambda: sw.slice(weight, 0, 1), {}, {"weight": weight})

    def model(ids):
        row = inner.run({})["output"]
        sw.index_add(row, ids, 10.0, inplace=True)
        return row

    outer = sw.capture(model, {"ids": [0]})
    assert [outer.run({"ids": [0]})["output"].tolist() for _ in range(2)] == [[[11, 12]]] * 2
    assert weight.tolist() == W
