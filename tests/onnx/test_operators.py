"""The edges of operators that ONNX's own cases leave out."""

import numpy as np
import pytest
from building import agrees, assert_same, floats, integers, load, model, run

import strewn as sw


@pytest.mark.parametrize("shape", [(2, 1, 3), (1, 2, 1), (2, 3, 4), (0, 2, 2)], ids=str)
@pytest.mark.parametrize("axis", [0, 2])
def test_elements_where_the_indices_stop_short_of_the_data(shape, axis):
    made = model(f"""(float[a, b, c] x, int64[d, e, f] i, float[d, e, f] u)
        => (float[] y, float[] z) {{
        y = GatherElements<axis = {axis}>(x, i)
        z = ScatterElements<axis = {axis}, reduction = "add">(x, i, u)
    }}""")
    indices = np.random.default_rng(0).integers(-2, 2, shape)
    agrees(made, x=floats(2, 3, 4), i=indices, u=floats(*shape, seed=1))


@pytest.mark.parametrize("step", [-2, -1, 1, 3])
def test_slices_at_every_bound(step):
    bounds = [-(2**63), -6, -5, -1, 0, 2, 5, 2**62]
    for start in bounds:
        for end in bounds:
            made = model(
                "(float[5] x) => (float[] y, int64[] n) { y = Slice(x, s, e, a, k)  n = Shape(y) }",
                s=[start],
                e=[end],
                a=[0],
                k=[step],
            )
            agrees(made, x=floats(5))


@pytest.mark.parametrize("operator", ["Div", "Mod", "Mod<fmod = 1>"])
def test_integer_division_of_every_sign(operator):
    made = model(f"(int32[n, 1] a, int32[m] b) => (int32[] y) {{ y = {operator}(a, b) }}")
    agrees(made, a=np.int32([[-(2**31)], [-7], [-6], [0], [6], [7]]), b=np.int32([-3, -2, 1, 2, 9]))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pads_that_also_crop(mode):
    made = model(
        f'(float[a, b] x) => (float[] y) {{ y = Pad<mode = "{mode}">(x, pads) }}',
        opset=19,
        pads=[2, -1, 1, -1],
    )
    agrees(made, x=floats(4, 5))


@pytest.mark.parametrize(
    "equation",
    ["bij,bjk->bik", "bid,bd->bi", "ii,ij->j", "...d,kd", "ab,bc,cd->da", "i,j", "bnd,bmd->"],
)
def test_einsum(equation):
    terms = equation.split("->")[0].replace("...", "xy").split(",")
    extents = dict(zip("abcdijkmnxy", [2, 3, 4, 5] * 3, strict=False))
    inputs = {f"x{n}": floats(*map(extents.get, term), seed=n) for n, term in enumerate(terms)}
    made = model(f"""({", ".join(f"float[] {name}" for name in inputs)}) => (float[] y) {{
        y = Einsum<equation = "{equation}">({", ".join(inputs)})
    }}""")
    assert_same(run(load(made), inputs), [np.einsum(equation, *inputs.values())], atol=1e-5)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(("turns", "flag"), [(0, True), (3, True), (3, False), (9, True)])
def test_nested_subgraphs_see_the_values_around_them(turns, flag):
    made = model(
        """(float[2] x, int64 n, bool flag) => (float[2] total, float[] steps) {
        go = Constant<value = bool {1}>()
        total, steps = Loop(n, go, x) <body = turn (int64 i, bool c, float[2] sum)
                                               => (bool more, float[2] next, float[2] step) {
            last = Constant<value_int = 4>()  more = Less(i, last)
            step = If(flag) <
                then_branch = yes () => (float[2] scaled) { scaled = Mul(sum, w) },
                else_branch = no () => (float[2] negated) { negated = Neg(x) }>
            next = Add(sum, step)
        }>
    }""",
        w=floats(2),
    )
    agrees(made, x=floats(2, seed=1), n=integers(turns), flag=np.array(flag))


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("declared", ["float[]", "float[a, b]"])
def test_a_loop_of_no_turns_gives_the_shape_that_its_turns_would(declared):
    made = model(
        f"""(int64 n, float[k] x) => (float[] y) {{
        y = Loop(n, ) <body = turn (int64 i, bool c) => (bool d, {declared} layer) {{
            d = Identity(c)  row = Gather(w, i)  column = Unsqueeze(row, one)
            layer = Mul(column, x)
        }}>
    }}""",
        w=floats(4, 3),
        one=[1],
    )
    made.graph.node[0].input[:] = ["n", ""]
    for turns in (0, 2):
        assert run(load(made), {"n": integers(turns), "x": floats(5)})[0].shape == (turns, 3, 5)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_remainder_of_floats_is_exact(dtype):
    made = model("(float[] a, float[] b) => (float[] y) { y = Mod<fmod = 1>(a, b) }")
    for value in [*made.graph.input, *made.graph.output]:
        value.ClearField("type")
    large = np.finfo(dtype).max / np.arange(1, 9)
    a = np.array([*large, *-large, *np.arange(-9, 9) / 10, np.inf], dtype)[:, None]
    b = np.array([0.1, -3, 1000, np.inf, 0], dtype)
    with np.errstate(invalid="ignore"):
        assert_same(run(load(made), {"a": a, "b": b}), [np.fmod(a, b)], 0, 0)


def test_the_remainder_of_floats_has_pytorchs_gradients():
    graph = load(model("(float[n] a, float b) => (float[] y) { y = Mod<fmod = 1>(a, b) }"))
    a, b = (sw.tensor(np.float32(x), requires_grad=True) for x in ([7, -5, 1], 2))
    gradients = sw.grad(graph.run({"a": a, "b": b})["y"], [a, b])
    assert [x.tolist() for x in gradients] == [[1, 1, 1], -(3 - 2 + 0)]


def test_batch_normalization_keeps_the_digits_of_data_far_from_zero():
    made = model(
        "(float[n, 1] x) => (float[] y) { y = BatchNormalization<epsilon = 0.0>(x, s, b, m, v) }",
        **{name: np.float32([x]) for name, x in {"s": 2, "b": 1, "m": 2**30, "v": 9e4}.items()},
    )
    offsets = np.float32([[-256], [0], [384]])
    assert_same(run(load(made), {"x": 2**30 + offsets}), [offsets / 150 + 1])


def test_gradients_pass_through_a_loop():
    made = model("""(float x) => (float y) {
        n = Constant<value_int = 3>()
        y = Loop(n, , x) <body = turn (int64 i, bool c, float p) => (bool d, float q) {
            d = Identity(c)  q = Mul(p, x)
        }>
    }""")
    x = sw.tensor(np.float32(2), requires_grad=True)
    assert sw.grad(load(made).run({"x": x})["y"], [x])[0].numpy() == 32


def test_a_dropout_whose_mode_is_an_input_follows_that():
    made = model(
        "(float[n] x, bool on) => (float[] y) { y = Dropout(x, r, on) }", r=np.float32(0.5)
    )
    graph, ones = load(made), np.ones(1000, np.float32)
    assert_same(run(graph, {"x": ones, "on": np.array(False)}), [ones])
    first, second = (run(graph, {"x": ones, "on": np.array(True)})[0] for _ in range(2))
    assert set(first) == {0, 2}
    assert 400 < np.count_nonzero(first != second) < 600


@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 3, 4, 2)], ids=str)
@pytest.mark.parametrize("pool", ["AveragePool", "MaxPool", "LpPool", "LpPool<p = 3>"])
def test_global_pools(pool, shape):
    agrees(model(f"(float[] x) => (float[] y) {{ y = Global{pool}(x) }}"), x=floats(*shape))


def test_a_table_of_bytes_is_dequantised_by_its_gathered_rows():
    made = model(
        """(int64[n] ids) => (float[] y) {
        at = BitwiseAnd(ids, mask)  rows = Gather(table, at)  y = DequantizeLinear(rows, step, zero)
    }""",
        table=np.arange(12, dtype=np.uint8).reshape(4, 3),
        mask=3,
        step=np.float32(0.5),
        zero=np.uint8(4),
    )
    plan = agrees(made, ids=integers([7, 1, 2**40]))
    assert plan == ["bitwise_and", "take", "dequantize_linear"]
