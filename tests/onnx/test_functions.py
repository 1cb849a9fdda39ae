"""Calls of a model's own functions are expanded in line."""

import io
import warnings

import numpy as np
import onnx
import pytest
import torch
from building import agrees, assert_same, floats, integers, load, model, run

import strewn as sw

HEAD = '<domain: "local", opset_import: ["": 18, "local": 1]>'


def with_functions(text, *functions, **initializers):
    made = model(text, **initializers)
    made.opset_import.add(domain="local", version=1)
    made.functions.extend(onnx.parser.parse_function(f"{HEAD} {each}") for each in functions)
    return made


def test_nested_calls_pass_on_attributes_and_keep_their_values_apart():
    made = with_functions(
        """(float[n] x) => (float[] y) {
        t = local.Outer<slope = 0.5>(x)  u = local.Outer(t)  v = local.Inner(u)  y = Add(v, t)
    }""",
        "Inner <a> (x) => (y) { t = Neg(x)  y = LeakyRelu<alpha: float = @a>(t) }",
        """Outer <slope: float = 3.0> (x) => (y) {
            t = local.Inner<a: float = @slope>(x)  y = Sub(t, x)
        }""",
    )
    x = np.float32([2, -1])
    # t is [-3, 2], u is [6, -8], and v has LeakyRelu's own slope of 0.01.
    expected = [np.float32([-3.06, 10])]
    graph = load(made)
    assert_same(run(graph, {"x": x}), expected)
    saved = onnx.load_from_string(graph.save_bytes())
    assert saved.functions == made.functions
    agrees(saved, x=x)
    assert_same(run(load(saved), {"x": x}), expected)


@pytest.mark.parametrize("flag", [False, True])
def test_subgraphs_and_values_that_are_left_out(flag):
    made = with_functions(
        """(float[n] x, bool c) => (float[] y) {
        t = local.Choose(c, x)  y = local.Choose(c, t, high)
    }""",
        """Choose (c, data, top) => (out, spare) {
            spare = Neg(data)
            out = If(c) <then_branch = a () => (float[] t) { t = Clip(data, , top) },
                         else_branch = b () => (float[] x) { x = Exp(spare) }>
        }""",
        high=np.float32(0.1),
    )
    x = floats(5)
    expected = np.minimum(x, np.float32(0.1)) if flag else np.exp(-np.exp(-x))
    assert_same(run(load(made), {"x": x, "c": np.array(flag)}), [expected])


def test_a_lookup_in_a_function_is_fused_and_can_have_a_padding_row():
    made = with_functions(
        "(int64[n, m] ids) => (float[] y) { r = local.Rows(table, ids)  y = ReduceSum(r, axes) }",
        "Rows (t, i) => (o) { o = Gather(t, i) }",
        table=floats(3, 2),
        axes=[1],
    )
    ids = integers([[0, 1, 1]])
    assert agrees(made, ids=ids) == ["bag"]
    graph = load(made).with_padding_row("table", 0)
    graph.set_trainable("table")
    gradient = sw.grad(graph.run({"ids": ids})["y"], [graph.initializer("table")])[0]
    assert gradient.numpy()[:, 0].tolist() == [0, 2, 0]


def test_pytorchs_modules_as_functions():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Embedding(5, 3, padding_idx=0), torch.nn.Linear(3, 2))
    ids, file = torch.tensor([4, 0]), io.BytesIO()
    options = {"export_modules_as_functions": True, "input_names": ["ids"], "dynamo": False}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, (ids,), file, **options)
    assert onnx.load_from_string(file.getvalue()).functions
    graph = sw.Graph.load_bytes(file.getvalue())
    assert_same(run(graph, {"ids": ids.numpy()}), [module(ids).detach().numpy()])
    assert graph.metadata() == {"strewn.padding_row.0.weight": "0"}


def chain(levels, calls, innermost="y = Neg(x)"):
    """F0 calls F1 so many times, which calls F2 so many times, and so on."""
    functions = [f"F{levels} (x) => (y) {{ {innermost} }}"]
    for level in range(levels):
        names = ["x", *(f"t{call}" for call in range(1, calls)), "y"]
        nodes = (f"{names[call + 1]} = local.F{level + 1}({names[call]})" for call in range(calls))
        functions.append(f"F{level} (x) => (y) {{ {' '.join(nodes)} }}")
    return with_functions("(float[n] x) => (float[] y) { y = local.F0(x) }", *functions)


def test_calls_nest_to_the_limit():
    assert run(load(chain(15, 1)), {"x": np.float32([1])})[0].tolist() == [-1]


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (chain(16, 1), "nest more than 16 deep"),
        (chain(0, 1, "y = local.F0(x)"), "nest more than 16 deep"),
        (chain(15, 10), "more than 1000000 nodes"),
        (chain(0, 1, "t = Det(x)  y = local.Other(t)"), "lacks: Det, local.Other$"),
        (chain(1, 1, "y = Neg(z)"), "is used before anything defines it"),
    ],
    ids=["deep", "recursive", "multiplying", "lacking", "undefined"],
)
def test_what_cannot_be_expanded_is_refused(made, cause):
    with pytest.raises(sw.FormatError, match=cause):
        load(made)


def test_a_large_constant_is_not_multiplied_without_bound():
    made = chain(3, 10, "c = Constant<value = float {1}>()  y = Add(x, c)")
    made.functions[0].node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(floats(2**18)))
    sw.set_memory_limit(sw.memory_counters().live_bytes + 2**22)
    with pytest.raises(sw.FormatError, match="expand to more than 268435456 bytes"):
        load(made)
