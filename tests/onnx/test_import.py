"""What the importer makes of nodes."""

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
    assert agrees(made, x=floats(2, 5, 6)) == ["extents", "reshape_to"]


def test_the_choice_that_torchscript_writes_for_expand_is_worked_out():
    made = model("""(float[n, 1] x, float[m] like) => (float[] y) {
        m = Shape(like)  any = Constant<value_ints = [-1]>()
        wanted = Concat<axis = 0>(any, m)  count = Shape(wanted)
        ones = ConstantOfShape<value = int64[1] {1}>(count)
        marks = Mul(ones, any)  kept = Equal(wanted, marks)  shape = Where(kept, ones, wanted)
        y = Expand(x, shape)
    }""")
    assert agrees(made, x=floats(3, 1), like=floats(4)) == ["extents", "expand_to"]


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
@pytest.mark.parametrize("number", [-3, -1, 2])
def test_arithmetic_on_extents_is_that_on_tensors(operator, number):
    made = model(f"""(float[n] x) => (int64[] y) {{
        shape = Shape(x)  n = Squeeze(shape)  k = Constant<value_int = {number}>()
        start = {operator}(n, k)
        limit = Constant<value_int = 20>()  one = Constant<value_int = 1>()
        y = Range(start, limit, one)
    }}""")
    assert agrees(made, x=floats(7)) == ["extents", "range_of"]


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


def test_inputs_whose_sizes_share_a_name_may_still_differ():
    made = model("(float[n] a, float[n] b) => (int64[1] y) { c = Add(a, b)  y = Shape(c) }")
    assert run(load(made), {"a": floats(1), "b": floats(4)})[0].tolist() == [4]


def test_a_branch_that_a_size_rules_out_is_dropped_though_it_could_not_run():
    made = model("""(float[n, 3] x) => (float[] y) {
        width = Shape<start = 1>(x)  one = Constant<value_ints = [1]>()  thin = Equal(width, one)
        y = If(thin) <then_branch = t () => (float[] a) { a = Squeeze(x, one) },
                      else_branch = e () => (float[] b) { b = Relu(x) }>
    }""")
    graph, x = load(made), floats(2, 3)
    assert_same(run(graph, {"x": x}), [np.maximum(x, 0)])
    assert planned(graph) == ["relu"]


@pytest.mark.parametrize("node", ["Identity(x)", "Reshape(x, flat)", "Expand(x, one)", "Sum(x)"])
def test_a_node_that_changes_nothing_still_stops_gradients_where_it_is_unrecorded(node):
    inner = load(model(f"(float[n] x) => (float[] y) {{ y = {node} }}", flat=[-1], one=[1]))

    def forward(x):
        with sw.no_grad():
            same = inner.run({"x": x})["y"]
        return x * same

    x = sw.tensor([2.0, 3.0], requires_grad=True)
    assert sw.grad(sw.capture(forward, {"x": x}).run({"x": x})["output"], [x])[0].tolist() == [2, 3]


def test_a_capture_may_change_a_result_that_is_a_constant():
    inner = load(model("() => (float[2] y) { y = Constant<value = float[2] {1, 2}>() }"))

    def forward(x):
        y = inner.run({})["y"]
        sw.index_add(y, [0], x, inplace=True)
        return y

    graph = sw.capture(forward, {"x": [1.0]})
    assert [graph.run({"x": [10.0]})["output"].tolist() for _ in range(2)] == [[11, 2]] * 2


def test_a_quantised_table_that_is_passed_on_comes_out_as_its_values():
    graph = load(model("() => (float[] y) { y = Identity(table) }", table=floats(5, 3)))
    graph.set_initializer("table", sw.quantize_rows(floats(5, 3), 8))
    values = sw.dequantize_rows(graph.initializer("table")).numpy()
    for each in (graph, sw.Graph.load_bytes(graph.save_bytes())):
        assert_same(run(each, {}), [values])
