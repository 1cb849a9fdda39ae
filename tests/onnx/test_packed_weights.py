"""The large constant weights of a file's layers are packed once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from building import assert_same, floats, load, model, planned, run

import strewn as sw

K, N = 301, 250
WEIGHT, BIAS = floats(K, N, seed=1) / 16, floats(N, seed=2)


def layer(nodes):
    text = f"(float[B, {K}] x) => (y) {{ {nodes} }}"
    return load(model(text, w=WEIGHT, rows=WEIGHT.T.copy(), bias=BIAS))


def check(graph, expected, rows=7):
    x = floats(rows, K)
    assert_same(run(graph, {"x": x}), [expected(x)], 1e-5, 1e-5)


@pytest.mark.parametrize("target", sw.simd_targets())
@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = MatMul(x, w)", lambda x: x @ WEIGHT),
        ("y = Gemm <transB = 1> (x, rows, bias)", lambda x: x @ WEIGHT + BIAS),
        ("a = Gemm(x, w, bias) y = Tanh(a)", lambda x: np.tanh(x @ WEIGHT + BIAS)),
        ("a = MatMul(x, w) b = Add(bias, a) y = Relu(b)", lambda x: (x @ WEIGHT + BIAS).clip(0)),
    ],
)
def test_any_number_of_rows_gives_the_layers_results(nodes, expected, target):
    graph = layer(nodes)
    assert planned(graph) == ["packed_linear"]
    sw.set_simd_target(target)
    try:
        for rows in (*range(14), 95, 97, 200):
            check(graph, expected, rows)
    finally:
        sw.set_simd_target(sw.simd_targets()[0])


def test_a_row_has_the_same_bits_in_any_batch():
    graph, x = layer("y = Gemm(x, w, bias)"), floats(200, K)
    assert_same(run(graph, {"x": x[101:102]}), [run(graph, {"x": x})[0][101:102]], 0, 0)


def test_a_weight_that_changes_is_not_served_stale():
    graph = layer("y = MatMul(x, w)")
    check(graph, lambda x: x @ WEIGHT)
    sw.copy(2 * WEIGHT, out=graph.initializers()["w"])
    check(graph, lambda x: x @ (2 * WEIGHT))


def test_gradients_pass_a_packed_layer_and_reach_a_trainable_one():
    graph, x = layer("y = Gemm(x, w, bias)"), sw.tensor(floats(3, K), requires_grad=True)
    (gradient,) = sw.grad(sw.sum(graph.run({"x": x})["y"]), [x])
    assert_same([gradient.numpy()], [np.tile(WEIGHT.sum(1), (3, 1))], 1e-5, 1e-5)
    graph.set_trainable("w")
    assert "packed_linear" not in planned(graph)


def test_data_of_another_width_is_refused():
    graph = load(model("(float[B, W] x) => (y) { y = MatMul(x, w) }", w=WEIGHT))
    with pytest.raises(sw.ShapeError, match="cannot be multiplied"):
        run(graph, {"x": floats(2, K + 1)})


def test_threads_that_start_together_pack_the_weights_once():
    weights = {f"w{i}": floats(1024, 1024, seed=i) / 32 for i in range(4)}
    nodes = " ".join(f"x{i + 1} = MatMul(x{i}, w{i})" for i in range(4))
    graph = load(model(f"(float[B, 1024] x0) => (x4) {{ {nodes} }}", **weights))
    start, x = threading.Barrier(6), floats(5, 1024)
    sw.reset_peak_memory()
    before = sw.memory_counters().live_bytes

    def serve(_):
        with sw.Context():
            start.wait()
            return run(graph, {"x0": x})[0]

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(serve, range(6)))
    assert_same(results[1:], results[:-1], 0, 0)
    assert sw.memory_counters().peak_bytes - before < 1.5 * (16 << 20)
