"""ONNX Runtime's fused operators and ONNX's Attention: results, gradients and refusals."""

import copy

import numpy as np
import pytest
from building import assert_same, floats, integers, load, run, run_reference
from gradients import assert_gradients_are_right, given, single_node
from onnx import numpy_helper

import strewn as sw

BATCH, LENGTH, WIDTH, HEADS = 2, 5, 8, 2


def ints(values):
    return np.array(values, np.int32)


def drawn(**shapes):
    return {
        name: None if shape is None else floats(*shape, seed=seed)
        for seed, (name, shape) in enumerate(shapes.items())
    }


def assert_agrees(operator, inputs, outputs=("y",), opset=22, **attributes):
    made, inputs = single_node(operator, inputs, outputs, opset, **attributes), given(inputs)
    # In this copy, all but the first input are weights.
    layer, (first, *rest) = copy.deepcopy(made), inputs
    del layer.graph.input[1:]
    layer.graph.initializer.extend(numpy_helper.from_array(inputs[name], name) for name in rest)
    data = {first: inputs[first]}
    wanted = run_reference(layer, data)
    assert_same(run(sw.Graph.load_bytes(load(layer).save_bytes()), data), wanted, 1e-4, 1e-5)
    assert_same(run(load(made), inputs), wanted, 1e-4, 1e-5)
    assert_gradients_are_right(made, inputs)


ROWS = (BATCH, LENGTH, WIDTH)
MASKS = {
    "none": None,
    "ends": ints([5, 2]),
    "ends and starts": ints([5, 3, 2, 1]),
    "keys": ints([[1, 1, 0, 1, 0], [0, 1, 1, 1, 1]]),
    "pairs": (floats(BATCH, LENGTH, LENGTH) > 0).astype(np.int32) | np.eye(LENGTH, dtype=np.int32),
}


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize(
    ("bias", "attributes"),
    [
        (None, {}),
        ((1, HEADS, LENGTH, LENGTH), {"scale": 0.2, "mask_filter_value": -3.0}),
        ((BATCH, 1, LENGTH, LENGTH), {"qkv_hidden_sizes": [6, 6, 12]}),
        (None, {"unidirectional": 1, "mask_filter_value": -3.0}),
    ],
)
def test_attention(mask, bias, attributes):
    inputs = drawn(x=ROWS, w=(WIDTH, 24), b=(24,), mask=None, past=None, bias=bias)
    inputs |= {"mask": MASKS[mask], "w": inputs["w"] / 3}
    assert_agrees("com.microsoft.Attention", inputs, num_heads=HEADS, **attributes)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("mask", [None, ints([3, 1]), ints([[1, 0, 1], [0, 1, 1]])])
@pytest.mark.parametrize("biased", [False, True])
def test_multi_head_attention(mask, biased):
    inputs = drawn(q=ROWS, k=(BATCH, 3, WIDTH), v=(BATCH, 3, 6), b=(22,) if biased else None)
    inputs |= {"mask": mask, "bias": floats(BATCH, HEADS, LENGTH, 3) if biased else None}
    assert_agrees("com.microsoft.MultiHeadAttention", inputs, num_heads=HEADS)


@pytest.mark.parametrize("filter_value", [-10000.0, float(np.finfo(np.float32).min)])
def test_a_sequence_with_no_keys_gives_what_onnx_runtime_gives(filter_value):
    inputs = drawn(q=ROWS, k=ROWS, v=ROWS, b=None) | {"mask": ints([[0] * 5, [1] * 5])}
    attributes = {"num_heads": HEADS, "mask_filter_value": filter_value}
    made = single_node("com.microsoft.MultiHeadAttention", inputs, ["y"], **attributes)
    assert_same(run(load(made), given(inputs)), run_reference(made, given(inputs)), atol=2e-3)


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("key_heads", [1, 2, 4])
def test_the_standard_attention_with_groups_a_mask_and_a_past(causal, key_heads):
    keys, past = (BATCH, LENGTH, 3 * key_heads), (BATCH, key_heads, 2, 3)
    inputs = drawn(q=(BATCH, LENGTH, 12), k=keys, v=keys, mask=(LENGTH, 7), pk=past, pv=past)
    attributes = {"q_num_heads": 4, "kv_num_heads": key_heads, "is_causal": causal}
    assert_agrees("Attention", inputs, ["y", "keys", "values"], 23, **attributes)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("left_out", [[], ["segments", "of_segments"], ["mask"], ["places"]])
def test_embed_layer_norm(left_out):
    inputs = {"ids": ints([[3, 1, 3, 0, 0], [2, 6, 5, 4, 0]]), "segments": MASKS["keys"]}
    inputs |= drawn(words=(7, WIDTH), of_places=(6, WIDTH), of_segments=(2, WIDTH))
    inputs |= drawn(gamma=(WIDTH,), beta=(WIDTH,))
    inputs |= {"mask": np.minimum(inputs["ids"], 1), "places": ints([[5, 4, 3, 3, 1]])}
    inputs |= dict.fromkeys(left_out)
    assert_agrees("com.microsoft.EmbedLayerNormalization", inputs, ["y", "index", "sum"])


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(
    ("operator", "shapes", "attributes"),
    [
        ("BiasGelu", [ROWS, (WIDTH,)], {}),
        ("FastGelu", [ROWS, (WIDTH,)], {}),
        ("FastGelu", [ROWS], {}),
        ("Gelu", [ROWS], {}),
        ("QuickGelu", [ROWS], {}),
        ("QuickGelu", [ROWS], {"alpha": 0.5}),
        ("FusedMatMul", [(2, 4, 3), (2, 5, 4)], {"transA": 1, "transB": 1, "alpha": 0.5}),
        ("FusedMatMul", [(4,), (4, 3)], {"transA": 1}),
        ("FusedMatMul", [(3, 2, 6, 4), (4, 2, 6, 5)], {"transBatchA": 1, "transBatchB": 1}),
        ("FusedMatMul", [(2, 3, 4), (5, 2, 4)], {"transBatchB": 1, "transB": 1}),
        ("FusedGemm", [(3, 4), (5, 4), (5,)], {"transB": 1, "activation": "Relu"}),
        ("FusedGemm", [(4, 3), (4, 5)], {"transA": 1, "alpha": 2.0, "activation": "Tanh"}),
        ("FusedGemm", [(3, 4), (4, 5)], {"activation": "LeakyRelu", "activation_alpha": 0.3}),
    ],
)
def test_activations_and_products(operator, shapes, attributes):
    inputs = drawn(**dict(zip("abc", shapes, strict=False)))
    assert_agrees(f"com.microsoft.{operator}", inputs, **attributes)


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize("skip", [ROWS, ROWS[1:]])
@pytest.mark.parametrize(
    ("kind", "vectors"), [("", 1), ("", 2), ("", 3), ("Simplified", 1), ("Simplified", 2)]
)
def test_skip_layer_norm(kind, vectors, skip):
    inputs = drawn(x=ROWS, skip=skip, **dict.fromkeys("abc"[:vectors], (WIDTH,)))
    operator = f"com.microsoft.Skip{kind}LayerNormalization"
    assert_agrees(operator, inputs, ["y", "", "", "sum"], epsilon=0.1)


def test_simplified_layer_norm():
    assert_agrees("SimplifiedLayerNormalization", drawn(x=ROWS, scale=(WIDTH,)), epsilon=0.1)


SELF = drawn(x=ROWS, w=(WIDTH, 24), b=(24,))
CROSS = drawn(q=ROWS, k=ROWS, v=ROWS)


@pytest.mark.parametrize(
    ("operator", "inputs", "outputs", "attributes", "cause"),
    [
        ("Attention", SELF | drawn(m=None, past=(2, 2, 2, 1, 4)), 1, {}, "it uses past, which"),
        ("Attention", SELF, 2, {}, "it uses present, which"),
        ("Attention", SELF, 1, {"do_rotary": 1}, "it uses do_rotary, which"),
        ("Attention", SELF, 1, {"num_heads": 0}, "num_heads is 0"),
        ("Attention", SELF, 1, {"num_heads": 3}, "not that of 3 heads"),
        ("Attention", SELF, 1, {"qkv_hidden_sizes": [8, 16]}, "qkv_hidden_sizes has 2 entries"),
        ("Attention", SELF, 1, {"qkv_hidden_sizes": [4, 8, 12]}, "key has shape"),
        ("Attention", SELF, 1, {"qkv_hidden_sizes": [8, 8, 2**40]}, r"sizes\[2\] is"),
        ("Attention", SELF | {"m": np.ones((2, 1, 5, 5), np.int32)}, 1, {}, "mask has shape"),
        ("Attention", SELF | {"m": floats(2, 5)}, 1, {}, "mask is f32"),
        ("MultiHeadAttention", drawn(q=(2, 5, 2, 3, 4)), 1, {}, "lacks the input key"),
        ("MultiHeadAttention", CROSS | drawn(k=(2, 2, 5, 4)), 1, {}, "key has shape"),
        ("MultiHeadAttention", CROSS | drawn(k=(1, 5, 8)), 1, {}, "key has shape"),
        ("MultiHeadAttention", CROSS | drawn(v=(2, 4, 8)), 1, {}, "value has shape"),
        ("MultiHeadAttention", CROSS | drawn(b=None, m=None, a=None, p=ROWS), 1, {}, "past_key"),
    ],
)
def test_fused_attention_names_what_it_refuses(operator, inputs, outputs, attributes, cause):
    attributes = {"num_heads": HEADS} | attributes
    made = single_node(f"com.microsoft.{operator}", inputs, "yz"[:outputs], **attributes)
    with pytest.raises(sw.Error, match=cause):
        run(load(made), given(inputs))


@pytest.mark.parametrize(
    ("inputs", "attributes", "cause"),
    [
        (CROSS, {}, "not that of 0 heads"),
        (CROSS, {"q_num_heads": -1}, "q_num_heads is -1"),
        (drawn(q=(1, 3, 2, 4), k=(1, 2, 2, 4), v=(1, 2, 2, 4)), {}, "3 heads cannot share"),
        (drawn(q=(1, 1, 2, 4), k=(1, 1, 2, 4), v=(1, 1, 2, 4), m=(3, 1, 2, 2)), {}, "mask"),
        (CROSS | drawn(m=None, past=ROWS), {}, "only one of past_key and past_value"),
        (
            CROSS | drawn(m=None, a=None, b=None) | {"lengths": integers([1])},
            {"q_num_heads": 2, "kv_num_heads": 2},
            "nonpad_kv_seqlen has shape",
        ),
    ],
)
def test_the_standard_attention_names_what_it_refuses(inputs, attributes, cause):
    with pytest.raises(sw.Error, match=cause):
        run(load(single_node("Attention", inputs, ["y"], 24, **attributes)), given(inputs))


def test_an_activation_or_a_statistic_that_strewn_lacks_is_named():
    inputs = drawn(a=(2, 2), b=(2, 2))
    with pytest.raises(sw.FormatError, match='its activation is "ScaledTanh"'):
        load(single_node("com.microsoft.FusedGemm", inputs, ["y"], activation="ScaledTanh"))
    inputs |= drawn(gamma=(2,))
    made = single_node("com.microsoft.SkipLayerNormalization", inputs, ["y", "mean"])
    with pytest.raises(sw.Error, match="mean or inv_std_var"):
        run(load(made), inputs)
