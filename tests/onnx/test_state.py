"""A graph never goes on with values that are stale, or that a caller or a fault has spoilt."""

import numpy as np
import pytest
from building import floats, load, model, placed, run

import strewn as sw

WEIGHTS = np.array([1, 2], "f")
THREES = {"x": np.array([3, 3], "f")}


def test_a_weight_that_is_both_folded_and_read_follows_changes():
    text = "(float[2] x) => (float[2] y) { v = Identity(w) n = Neg(v) a = Mul(x, v) y = Add(a, n) }"
    graph = load(model(text, w=WEIGHTS))
    assert graph.run(THREES)["y"].tolist() == [2, 4]
    weights = graph.initializer("w")
    sw.index_add(weights, [0, 1], [10.0, 10.0], inplace=True)
    assert graph.run(THREES)["y"].tolist() == [22, 24]
    weights.requires_grad = True
    assert sw.grad(graph.run(THREES)["y"], [weights])[0].tolist() == [2, 2]


def test_writing_to_an_output_leaves_a_constant_of_a_branch_alone():
    text = """(bool c) => (float[2] y) { y = If(c) <
        then_branch = t() => (float[2] a) { a = Constant<value = float[2] {1, 2}>() },
        else_branch = e() => (float[2] b) { b = Constant<value = float[2] {3, 4}>() }> }"""
    graph = load(model(text))
    inputs = {"c": np.array(True)}
    sw.index_add(graph.run(inputs)["y"], [0], [100.0], inplace=True)
    assert graph.run(inputs)["y"].tolist() == [1, 2]


def test_a_capture_refuses_what_was_recorded_before_it():
    weights = sw.tensor([1.0, 2.0], requires_grad=True)
    doubled = weights * 2
    for parameters in ({"w": weights}, {"w": doubled}):
        with pytest.raises(sw.Error, match="before the capture"):
            sw.capture(lambda x: doubled * x, {"x": [1.0, 1.0]}, parameters)


def test_state_with_an_outside_view_is_neither_copied_nor_saved():
    state = sw.tensor([0.0, 0.0])
    view = sw.slice(state, 0, 0, 1)

    def count(x):
        sw.index_add(state, [0], x, inplace=True)
        return view * 1

    graph = sw.capture(count, {"x": [1.0]}, {"state": state})
    for separate in (graph.copy, graph.save_bytes):
        with pytest.raises(sw.Error, match="share memory"):
            separate()


def test_external_data_keeps_the_permissions(tmp_path):
    table = sw.tensor(floats(100, 8))
    graph = sw.capture(lambda ids: sw.take(table, ids), {"ids": [0]}, {"table": table})
    path = tmp_path / "model.onnx"
    graph.save(path)
    path.chmod(0o600)
    graph.save(path, most_inline_bytes=1)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600, 0o600]


def test_planning_and_copying_report_a_pending_fault(second_device):
    sw.set_device(second_device)
    graph = load(model("(float[2] x) => (float[2] y) { y = Pow(x, w) }", w=WEIGHTS))
    inputs = placed(THREES)
    for action in (graph.copy, lambda: graph.run(inputs)):
        sw.take(inputs["x"], [5])
        with pytest.raises(sw.Error, match="is 5"):
            action()
    assert run(graph, THREES)[0].tolist() == [3, 9]
