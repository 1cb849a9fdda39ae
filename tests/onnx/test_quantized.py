"""Quantised models: exact sums of bytes, the forms that quantisers write, and their gradients."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from building import agrees, assert_same, floats, load, model, planned, run, run_reference

import strewn as sw

SASREC = Path(os.environ.get("STREWN_TEST_DATA", "")) / "sasrec"
BYTES = ["uint8", "int8"]
each_device = pytest.mark.usefixtures("_each_device")


@pytest.fixture(params=sw.simd_targets())
def _each_target(request):
    sw.set_simd_target(request.param)
    yield
    sw.set_simd_target(sw.simd_targets()[0])


def codes(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def small_codes(*shape, seed=0):
    """ONNX Runtime's own sums saturate on AVX2 unless the weights have 7 bits."""
    return codes("int8", *shape, seed=seed) // 2


def scales(*shape):
    return np.asarray(np.abs(floats(*shape, seed=3)) / 100 + 0.01, np.float32)


def integer_sums(a, b, a_zero, b_zero):
    return ((a.astype(np.int64) - a_zero) @ (b.astype(np.int64) - b_zero)).astype(np.int32)


def integer_product(a_type, **constants):
    text = f"({a_type}[B, M, K] a) => (int32[B, M, N] y) {{ y = MatMulInteger(a, b, az, bz) }}"
    return load(model(text, **constants))


@pytest.mark.usefixtures("_each_target")
@pytest.mark.parametrize("b_type", BYTES)
@pytest.mark.parametrize("a_type", BYTES)
def test_sums_are_exact_at_every_size(a_type, b_type):
    rng = np.random.default_rng(0)
    for seed in range(40):
        m, k, n = (int(rng.integers(0, rng.choice([9, 70, 300]))) for _ in range(3))
        a, b = codes(a_type, 2, m, k, seed=seed), codes(b_type, k, n, seed=seed)
        az, bz = codes(a_type, seed=seed), codes(b_type, *[n][: seed % 2], seed=seed)
        graph = integer_product(a_type, b=b, az=az, bz=bz)
        assert_same(run(graph, {"a": a}), [integer_sums(a, b, az, bz)])


@pytest.mark.usefixtures("_each_target")
@pytest.mark.parametrize("weight", [-128, -65, -64, 64, 65, 127])
@pytest.mark.parametrize(("a_type", "code"), [("uint8", 255), ("uint8", 0), ("int8", -128)])
def test_no_sum_saturates(a_type, code, weight):
    a, b = np.full((1, 7, 40), code, a_type), np.full((40, 20), weight, np.int8)
    graph = integer_product(a_type, b=b, az=np.zeros((), a_type), bz=np.int8(0))
    assert_same(run(graph, {"a": a}), [np.full((1, 7, 20), 40 * code * weight, np.int32)])


@each_device
@pytest.mark.parametrize(
    ("b_shape", "az_shape", "bz_shape"),
    [((9, 4), (), (4,)), ((2, 9, 4), (), ()), ((2, 9, 4), (2, 5, 1), (2, 1, 4))],
)
def test_both_operands_and_their_zero_points_may_be_inputs(b_shape, az_shape, bz_shape):
    shapes = {"a": (2, 5, 9), "b": b_shape, "az": az_shape, "bz": bz_shape}
    inputs = {name: codes("uint8", *shape) for name, shape in shapes.items()}
    made = model("(a, b, az, bz) => (y) { y = MatMulInteger(a, b, az, bz) }")
    graph = load(made)
    for _ in range(2):
        assert_same(run(graph, inputs), [integer_sums(*inputs.values())])


QUANTIZER = "(float[N] x) => (uint8[N] q, float s, uint8 z) { q, s, z = DynamicQuantizeLinear(x) }"


@each_device
@pytest.mark.usefixtures("_each_target")
@pytest.mark.parametrize(
    "values",
    [
        floats(1),
        floats(37),
        floats(100_003),
        np.abs(floats(50)),
        -np.abs(floats(50)),
        0 * floats(5),
    ],
)
def test_dynamic_quantisation_has_onnx_runtimes_bits(values):
    made = model(QUANTIZER)
    assert_same(run(load(made), {"x": values}), run_reference(made, {"x": values}), 0, 0)


@each_device
@pytest.mark.parametrize("place", [0, 50_000, 100_002])
def test_a_nan_is_not_quantised_away(place):
    values = floats(100_003)
    values[place] = np.nan
    assert np.isnan(run(load(model(QUANTIZER)), {"x": values})[1])


@each_device
@pytest.mark.usefixtures("_each_target")
@pytest.mark.parametrize("zero", [np.uint8(3), np.int8(-7)])
def test_quantising_rounds_ties_to_even_and_saturates(zero):
    made = model("(float[N] x) => (y) { y = QuantizeLinear(x, s, z) }", s=np.float32(2), z=zero)
    values = np.array([*range(-600, 600), 3e7, -3e7, 1e30, np.inf, -np.inf], np.float32)
    limits = np.iinfo(zero.dtype)
    expected = np.clip(np.rint(values / 2) + zero, limits.min, limits.max).astype(zero.dtype)
    assert_same(run(load(made), {"x": values}), [expected])


def dynamic_layer(last="Identity(biased)", columns=(70,), outputs="y", width=33):
    return model(
        f"""(float[B, T, {width}] x) => ({outputs}) {{
            q, xs, xz = DynamicQuantizeLinear(x)
            both = Mul(xs, ws)
            sums = MatMulInteger(q, w, xz, wz)
            wide = Cast <to = 1> (sums)
            scaled = Mul(wide, both)
            biased = Add(bias, scaled)
            y = {last}
        }}""",
        opset=20,
        w=small_codes(width, 70),
        ws=scales(*columns),
        wz=small_codes(*columns, seed=1) // 8,
        bias=floats(70),
    )


@each_device
@pytest.mark.parametrize("columns", [(), (70,)])
@pytest.mark.parametrize("last", ["Identity(biased)", "Relu(biased)", "Gelu(biased)"])
def test_a_dynamically_quantised_layer_is_two_nodes(last, columns):
    plan = agrees(dynamic_layer(last, columns), x=floats(2, 11, 33))
    assert plan == ["dynamic_quantize", "quantized_matmul"]


def test_a_product_that_is_also_read_elsewhere_is_made_once():
    plan = agrees(dynamic_layer("Relu(biased)", outputs="y, biased"), x=floats(2, 11, 33))
    assert plan == ["dynamic_quantize", "quantized_matmul", "relu"]


@pytest.mark.usefixtures("_each_target")
def test_threads_and_compiling_change_no_bit():
    graph, x = load(dynamic_layer("Gelu(biased)", width=700)), floats(3, 101, 700)
    before, results = sw.num_threads(), []
    for threads in (1, 2, 5):
        sw.set_num_threads(threads)
        results += run(graph, {"x": x})
    sw.set_num_threads(before)
    assert_same(results[1:], results[:-1], 0, 0)


@pytest.mark.parametrize("provider", [name for name in sw.backends() if name == "onednn"])
@pytest.mark.parametrize("last", ["Identity(biased)", "Gelu(biased)"])
def test_a_provider_gives_the_built_in_results(provider, last):
    graph, x = load(dynamic_layer(last)), floats(3, 101, 33)
    expected = run(graph, {"x": x})
    sw.set_provider(provider)
    assert_same(run(graph, {"x": x}), expected)


@each_device
@pytest.mark.parametrize("optional", ["", ", wz", ", wz, bias", ', "", bias'])
def test_onnx_runtimes_dynamic_product(optional):
    made = model(
        f"""(float[B, 33] x) => (y) {{
            y = com.microsoft.DynamicQuantizeMatMul(x, w, ws{optional})
        }}""",
        w=small_codes(33, 70),
        ws=scales(70),
        wz=small_codes(70, seed=1) // 8,
        bias=floats(70),
    )
    assert agrees(made, x=floats(9, 33) / 4) == ["dynamic_quantize", "quantized_matmul"]


@each_device
def test_onnx_runtimes_scaled_product():
    made = model(
        """(uint8[B, T, 33] a) => (y) {
            y = com.microsoft.MatMulIntegerToFloat(a, w, as, ws, az, wz, bias)
        }""",
        w=codes("uint8", 33, 70),
        ws=scales(70) / 100,
        wz=codes("uint8", 70),
        az=np.uint8(100),
        bias=floats(70),
        **{"as": scales()},
    )
    assert agrees(made, a=codes("uint8", 2, 9, 33)) == ["quantized_matmul"]


@each_device
def test_a_product_that_is_quantised_again_saturates():
    made = model(
        "(int8[B, 33] a) => (y) { y = QLinearMatMul(a, s, z, w, ws, wz, s, z) }",
        s=np.float32(0.5),
        z=np.int8(3),
        w=small_codes(33, 70),
        ws=scales(70) / 2,
        wz=np.zeros(70, np.int8),
    )
    inputs = {"a": codes("int8", 9, 33)}
    assert {-128, 127} < set(run(load(made), inputs)[0].flat)
    agrees(made, **inputs)


@each_device
@pytest.mark.parametrize("optional", ["", ", lengths", ', "", az', ", lengths, az, wz"])
def test_onnx_runtimes_quantised_attention(optional):
    made = model(
        f"""(uint8[B, T, 16] a, int32[B] lengths) => (y) {{
            y = com.microsoft.QAttention <num_heads = 2> (a, w, bias, s, ws{optional})
        }}""",
        w=small_codes(16, 48),
        ws=scales(48) / 4,
        wz=small_codes(48, seed=1) // 8,
        s=scales() / 8,
        az=np.uint8(100),
        bias=floats(48),
    )
    inputs = {"a": codes("uint8", 2, 9, 16), "lengths": np.array([9, 4], np.int32)}
    assert "quantized_matmul" in agrees(made, **inputs)


@each_device
def test_onnx_runtimes_quantised_embeddings_stay_bytes():
    shapes = {"words": (500, 8), "places": (200, 8), "kinds": (2, 8), "gamma": (8,), "beta": (8,)}
    weights = {name: codes("uint8", *shape, seed=len(name)) for name, shape in shapes.items()}
    weights |= {f"s{i}": np.float32(0.002 * (i + 1)) for i in range(5)}
    weights |= {f"z{i}": np.uint8(120 + i) for i in range(5)}
    made = model(
        """(int32[B, T] ids, int32[B, T] types, int32[B, T] mask) => (y, lengths) {
            y, lengths = com.microsoft.QEmbedLayerNormalization <epsilon = 0.01> (
                ids, types, words, places, kinds, gamma, beta, mask,
                s0, s1, s2, s3, s4, z0, z1, z2, z3, z4)
        }""",
        **weights,
    )
    ids = np.array([[3, 499, 7], [1, 0, 0]], np.int32)
    plan = agrees(made, ids=ids, types=ids % 2, mask=np.sign(ids))
    assert plan.count("dequantize_linear") == 2


def static_layer(product, weight_shape, axis):
    return model(
        f"""(float[B, 40] x) => (y) {{
            q = QuantizeLinear(x, xs, xz)
            a = DequantizeLinear(q, xs, xz)
            b = DequantizeLinear <axis = {axis}> (w, ws, wz)
            y = {product}
        }}""",
        xs=np.float32(0.01),
        xz=np.int8(5),
        w=codes("int8", *weight_shape),
        ws=scales(weight_shape[axis]) / 10,
        wz=codes("int8", weight_shape[axis]) // 8,
        bias=floats(50),
    )


@each_device
@pytest.mark.parametrize(
    ("product", "shape", "axis"),
    [
        ("MatMul(a, b)", (40, 50), 1),
        ("Gemm(a, b, bias)", (40, 50), 1),
        ("Gemm <transB = 1> (a, b, bias)", (50, 40), 0),
    ],
)
def test_a_product_of_dequantised_operands_is_made_in_bytes(product, shape, axis):
    plan = agrees(static_layer(product, shape, axis), x=floats(9, 40))
    assert plan == ["quantize_linear", "quantized_matmul"]


def test_scales_along_the_depth_leave_a_product_in_floats():
    assert "matmul" in agrees(static_layer("MatMul(a, b)", (40, 50), 0), x=floats(9, 40))


def stored(made, name):
    return next(onnx.numpy_helper.to_array(x) for x in made.graph.initializer if x.name == name)


def gradient_of_input(made, values):
    graph, x = load(made), sw.tensor(values, requires_grad=True)
    y = graph.run({"x": x})["y"]
    assert_same([sw.detach(y).numpy()], run(graph, {"x": values}), 1e-5, 1e-5)
    return sw.grad(sw.sum(y), [x])[0].numpy()


def row_sums_of_weight(made):
    return ((stored(made, "w").astype(np.float32) - stored(made, "wz")) * stored(made, "ws")).sum(1)


@each_device
def test_a_gradient_goes_straight_through_dynamic_quantisation():
    made, x = dynamic_layer(), floats(2, 11, 33)
    expected = np.broadcast_to(row_sums_of_weight(made), x.shape)
    assert_same([gradient_of_input(made, x)], [expected], 1e-4, 1e-4)


@each_device
@pytest.mark.parametrize("product", ["MatMul(a, b)", 'Einsum <equation = "ij,jk->ik"> (a, b)'])
def test_values_that_saturate_get_no_gradient(product):
    made, x = static_layer(product, (40, 50), 1), floats(9, 40)
    in_range = np.abs(np.rint(x / np.float32(0.01)) + 5.5) < 128
    assert 0 < in_range.mean() < 1
    assert_same([gradient_of_input(made, x)], [in_range * row_sums_of_weight(made)], 1e-4, 1e-4)


@each_device
def test_the_bias_of_a_quantised_layer_trains():
    graph = load(dynamic_layer())
    graph.set_trainable("bias")
    y = graph.run({"x": sw.tensor(floats(2, 11, 33))})["y"]
    assert_same([sw.grad(sw.sum(y), graph.parameters())[0].numpy()], [np.full(70, 22, np.float32)])


@each_device
@pytest.mark.parametrize(("axis", "shape"), [(0, ()), (0, (5000,)), (1, (64,))])
def test_a_table_of_bytes_is_never_decoded_whole(axis, shape):
    made = model(
        f"""(int64[B, T] ids) => (y) {{
            table = DequantizeLinear <axis = {axis}> (rows, scale, zero)
            y = Gather(table, ids)
        }}""",
        rows=codes("uint8", 5000, 64),
        scale=scales(*shape),
        zero=codes("uint8", *shape),
    )
    assert agrees(made, ids=np.array([[0, 4999, -2], [7, 7, 1]]))[-1] == "dequantize_linear"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("MatMulInteger(x, w)", "a is f32, and must be u8 or i8"),
        ("MatMulInteger(w, w)", "cannot be multiplied"),
        ("MatMulInteger(v, w, z)", "a_zero_point"),
    ],
)
def test_operands_that_do_not_fit_are_named(call, message):
    weights = {"w": codes("int8", 3, 2), "v": codes("int8", 2, 3), "z": np.uint8(0)}
    graph = load(model(f"(float[N] x) => (y) {{ y = {call} }}", **weights))
    with pytest.raises(sw.Error, match=message):
        run(graph, {"x": floats(3)})


def with_unsigned_codes(made):
    """The same model, in which ONNX Runtime's sums do not saturate on AVX2 without VNNI."""
    for tensor in made.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            codes = onnx.numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(codes, np.uint8), tensor.name))
    del made.graph.value_info[:]
    return made


@pytest.mark.skipif(not SASREC.is_dir(), reason="STREWN_TEST_DATA has no sasrec")
@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("name", ["sasrec-ml1m", "sasrec-ml1m-int8"])
def test_sasrec_gives_onnx_runtimes_scores(name, mapped):
    path = SASREC / f"{name}.onnx"
    graph, made = sw.load_graph(path, mapped=mapped), with_unsigned_codes(onnx.load(path))
    assert planned(graph).count("attention") == 2
    errors = []
    for length in (1, 5, 20, 60, 120, 200):
        ids = np.zeros((1, 200), np.int64)
        ids[0, -length:] = np.random.default_rng(length).integers(1, 3417, length)
        (ours,), (theirs,) = run(graph, {"ids": ids}), run_reference(made, {"ids": ids})
        errors.append(np.abs(ours - theirs).max() / np.abs(theirs).max())
    # A last bit that differs can move a value to the next code.
    assert max(errors) < (2e-2 if "int8" in name else 1e-5)
