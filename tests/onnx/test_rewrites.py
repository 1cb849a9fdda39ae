"""The rewrites reach what the importer makes of ONNX's spellings."""

import pytest
from building import agrees, floats, integers, model


def test_an_argsort_of_an_argsort_sorts_once():
    made = model("""(float[n] x) => (int64[] y) {
        n = Shape(x)  v, order = TopK<largest = 0>(x, n)
        m = Shape(order)  w, y = TopK<largest = 0>(order, m)
    }""")
    plan = agrees(made, x=floats(9))
    assert plan == ["argsort", "inverse_order"]


def test_a_gather_and_a_mean_are_one_node_that_takes_negative_ids():
    made = model(
        """(int64[n, m] ids) => (float[] y) {
        rows = Gather(table, ids)  y = ReduceMean<keepdims = 0>(rows, axes)
    }""",
        table=floats(5, 3),
        axes=[1],
    )
    assert agrees(made, ids=integers([[0, -1], [4, 2]])) == ["bag"]


def test_a_product_takes_in_its_bias_and_activation():
    made = model(
        "(float[n, m, 4] x) => (float[] y) { p = MatMul(x, w)  s = Add(b, p)  y = Relu(s) }",
        w=floats(4, 3),
        b=floats(3),
    )
    assert agrees(made, x=floats(2, 5, 4)) == ["fused_linear"]


@pytest.mark.parametrize(
    ("product", "shape"),
    [("p = MatMul(x, w)  s = Add(p, b)", (4, 3000)), ("s = Gemm<transB = 1>(x, w, b)", (3000, 4))],
)
def test_a_product_and_a_top_k_are_one_search(product, shape):
    made = model(
        f"(float[n, 4] x) => (float[] y, int64[] best) {{ {product}  y, best = TopK(s, k) }}",
        w=floats(*shape),
        b=floats(3000, seed=1),
        k=[5],
    )
    assert agrees(made, x=floats(7, 4, seed=2)) == ["fused_search"]
