"""What lowering makes of nodes."""

import numpy as np
import pytest
from building import agrees, assert_same, floats, integers, load, model, planned, run

import strewn as sw


@pytest.mark.usefixtures("_each_device")
def test_shape_arithmetic_is_one_node_on_the_host():
    made = model("""(float[a, b, 6] x) => (float[] y) {
        shape = Shape(x)
        zero = Constant<value_ints = [0]>()  one = Constant<value_ints = [1]>()
        two = Constant<value_int = 2>()      three = Constant<value_ints = [3]>()
        a = Gather(shape, zero)  b = Gather(shape, one)  six = Gather(shape, two)
        rows = Mul(a, b)  more = Add(rows, rows)  half = Div(six, two)  least = Min(half, three)
        wanted = Concat<axis = 0>(more, least)
        y = Reshape(x, wanted)
    }""")
    assert agrees(made, x=floats(2, 5, 6)) == ["extents", "Reshape"]


def test_the_choice_that_torchscript_writes_for_expand_is_worked_out():
    made = model("""(float[n, 1] x, float[m] like) => (float[] y) {
        m = Shape(like)  any = Constant<value_ints = [-1]>()
        wanted = Concat<axis = 0>(any, m)  count = Shape(wanted)
        ones = ConstantOfShape<value = int64[1] {1}>(count)
        marks = Mul(ones, any)  kept = Equal(wanted, marks)  shape = Where(kept, ones, wanted)
        y = Expand(x, shape)
    }""")
    assert agrees(made, x=floats(3, 1), like=floats(4)) == ["extents", "Expand"]


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
@pytest.mark.parametrize("number", [-3, -1, 2])
def test_arithmetic_on_extents_is_that_on_tensors(operator, number):
    made = model(f"""(float[n] x) => (int64[] y) {{
        shape = Shape(x)  n = Squeeze(shape)  k = Constant<value_int = {number}>()
        start = {operator}(n, k)
        limit = Constant<value_int = 20>()  one = Constant<value_int = 1>()
        y = Range(start, limit, one)
    }}""")
    assert agrees(made, x=floats(7)) == ["extents", "Range"]


def test_what_a_file_declares_of_inner_values_is_not_believed():
    made = model("""(float[n] x) => (int64[1] y) <float[9] t> { t = Relu(x)  y = Shape(t) }""")
    assert run(load(made), {"x": floats(4)})[0].tolist() == [4]


@pytest.mark.parametrize(("half", "plan"), [(0.5, ["gelu"]), (0.51, None)])
@pytest.mark.parametrize(
    "product",
    [
        "t = Mul(x, s)  y = Mul(t, h)",
        "t = Mul(h, s)  y = Mul(x, t)",
        "t = Mul(x, h)  y = Mul(t, s)",
    ],
)
def test_only_a_true_gelu_is_fused(half, plan, product):
    made = model(
        f"(float[n] x) => (float[] y) {{ d = Div(x, r)  e = Erf(d)  s = Add(e, one)  {product} }}",
        r=np.float32(2**0.5),
        one=np.float32(1),
        h=np.float32(half),
    )
    found = agrees(made, x=floats(9))
    assert found == plan if plan else "erf" in found


def test_a_constant_that_is_changed_or_trained_is_one_no_longer():
    made = model("(float[n] x) => (float[] y) { z = Neg(low)  y = Clip(x, z) }", low=np.float32(-1))
    graph, inputs = load(made), {"x": np.float32([0, 5])}
    assert (run(graph, inputs)[0].tolist(), planned(graph)) == ([1, 5], ["clip"])
    sw.fill(graph.initializer("low"), -2)
    assert run(graph, inputs)[0].tolist() == [2, 5]
    graph.set_trainable("low")
    assert sw.grad(graph.run(inputs)["y"], [graph.initializer("low")])[0].numpy() == -1


def test_a_table_that_is_replaced_has_its_new_shape():
    graph = load(model("() => (int64[2] y) { y = Shape(table) }", table=floats(3, 2)))
    assert run(graph, {})[0].tolist() == [3, 2]
    graph.set_initializer("table", floats(5, 2))
    assert run(graph, {})[0].tolist() == [5, 2]


def test_a_quantised_table_stands_for_its_values_in_every_operator():
    made = model(
        """(int64[n] ids) => (float[] y) {
        rows = Gather(table, ids)  columns = Transpose(table)  y = MatMul(rows, columns)
    }""",
        table=floats(5, 3),
    )
    graph = load(made)
    graph.set_initializer("table", sw.quantize_rows(floats(5, 3), 8))
    table = sw.dequantize_rows(graph.initializer("table")).numpy()
    assert_same(run(graph, {"ids": integers([4, 1])}), [table[[4, 1]] @ table.T])


@pytest.mark.parametrize("base", [0, 1])
def test_onnx_counts_from_zero_under_any_index_base(base):
    made = model(
        "(int64[n] i) => (float[] y, int64[] z) { y = Gather(t, i)  z = ArgMax(t) }",
        t=np.float32([9, 5, 7]),
    )
    sw.set_index_base(base)
    assert [x.tolist() for x in run(load(made), {"i": integers([0, 2])})] == [[9, 7], [0]]
