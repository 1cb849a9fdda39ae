"""Every operator, captured and saved: in the checker, in ONNX Runtime, and back in Strewn."""

import inspect
import re
from pathlib import Path

import export_cases
import node_cases
import numpy as np
import onnx
import pytest
from export_cases import CASES, OWN_CASES
from exporting import (
    assert_close,
    assert_same_bits,
    checked,
    in_onnx_runtime,
    in_strewn,
    own_operators,
)

import strewn as sw

ROOT = Path(__file__).resolve().parents[2]


def inputs_for(call, rows, seed, dtype=np.float32):
    drawn = export_cases.inputs(rows, seed)
    inputs = {name: drawn[name] for name in inspect.signature(call).parameters}
    return {name: at.astype(dtype) if at.dtype.kind == "f" else at for name, at in inputs.items()}


def captured(call, dtype=np.float32):
    def named(**inputs):
        results = call(**inputs)
        listed = [results] if isinstance(results, sw.Tensor) else results
        return {f"result {number}": result for number, result in enumerate(listed)}

    return sw.capture(named, inputs_for(call, 5, 0, dtype))


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("name", CASES)
def test_a_standard_form_gives_the_results_at_other_sizes(name, base):
    sw.set_index_base(base)
    graph = captured(CASES[name])
    model = checked(graph)
    assert own_operators(model) == set()
    loaded = sw.Graph.load_bytes(model.SerializeToString())
    assert loaded.nodes() == graph.nodes()
    # Without its list of calls, Strewn too runs the standard nodes.
    del model.metadata_props[:]
    for rows in (4, 9):
        inputs = inputs_for(CASES[name], rows, rows)
        expected = in_strewn(graph, inputs)
        assert_same_bits(in_strewn(loaded, inputs), expected)
        assert_close(in_onnx_runtime(model, inputs), expected)
        assert_close(in_strewn(model, inputs), expected)


@pytest.mark.parametrize("name", ["unary", "layers", "weighted bags", "pools, max", "losses"])
def test_half_precision_is_worked_out_in_f32(name):
    graph = captured(CASES[name], np.float16)
    inputs = inputs_for(CASES[name], 6, 1, np.float16)
    assert_close(in_onnx_runtime(checked(graph), inputs), in_strewn(graph, inputs), 1e-2)


@pytest.mark.parametrize("dtype", ["f64", "bf16"])
@pytest.mark.parametrize("name", [name for name in CASES if "bits" not in name])
def test_other_types_pass_the_checker_and_load_back(name, dtype):
    call = CASES[name]

    def converted(**inputs):
        return call(
            **{key: sw.cast(at, dtype) if at.dtype == "f32" else at for key, at in inputs.items()}
        )

    converted.__signature__ = inspect.signature(call)
    graph = captured(converted)
    inputs = inputs_for(call, 6, 1)
    assert_same_bits(in_strewn(checked(graph), inputs), in_strewn(graph, inputs))


@pytest.mark.parametrize(
    ("ids", "offsets"), [([0], [0, 0]), ([0], []), ([2, 0], None), ([0, 2], None)]
)
def test_empty_bags_and_batches_keep_their_shapes(ids, offsets):
    tables = sw.full([4, 5], 1.0), export_cases.table(4)

    def scores(**bags):
        pooled = [
            sw.embedding_bag(at, **bags, mode=mode) for at in tables for mode in export_cases.POOLS
        ]
        return sw.row_dots(sw.l2_normalize(sw.concat(pooled, 1)), sw.full([40], 1.0))

    inputs = {"indices": np.zeros(ids, np.int64)}
    if offsets is not None:
        inputs["offsets"] = np.array(offsets, np.int64)
    graph = sw.capture(scores, inputs)
    assert_close(in_onnx_runtime(checked(graph), inputs), in_strewn(graph, inputs))


def test_onnxs_own_node_tests_give_the_same_bits_after_a_save():
    count = 0
    for case in node_cases.cases_in(node_cases.DEBIAN):
        is_known = case.operators() <= node_cases.claimed() and case.has_our_types()
        if is_known and not case.is_of_images():
            graph = sw.Graph.load_bytes(case.model.SerializeToString())
            loaded = sw.Graph.load_bytes(graph.save_bytes())
            inputs = next(case.arrays())[0]
            if all(at.dtype.name != "bfloat16" for at in inputs.values()):
                assert_same_bits(in_strewn(loaded, inputs), in_strewn(graph, inputs))
                count += 1
    assert count > 550


@pytest.mark.parametrize("rate", [0, 0.25, 1])
def test_other_runtimes_serve_and_do_not_drop_out(rate):
    graph = sw.capture(lambda x: sw.dropout(x, rate), {"x": [1.0]})
    inputs = {"x": np.full(100, 3, np.float32)}
    assert in_onnx_runtime(checked(graph), inputs)["output"].tolist() == [3] * 100


def test_other_runtimes_check_a_size_that_the_capture_read():
    graph = sw.capture(lambda x: x / len(-x), {"x": [1.0, 2.0]})
    assert in_onnx_runtime(checked(graph), {"x": np.float32([2, 4])})["output"].tolist() == [1, 2]
    with pytest.raises(Exception, match="cannot be reshaped"):
        in_onnx_runtime(checked(graph), {"x": np.float32([1, 2, 3])})


@pytest.mark.parametrize("name", OWN_CASES)
def test_only_what_has_no_standard_form_is_in_strewns_domain(name):
    call, operators = OWN_CASES[name]
    graph = captured(call)
    model = checked(graph)
    assert own_operators(model) == operators
    inputs = inputs_for(call, 7, 1)
    expected = in_strewn(graph, inputs)
    assert_same_bits(in_strewn(model, inputs), expected)
    del model.metadata_props[:]
    assert_close(in_strewn(model, inputs), expected, 0)


def test_the_cases_cover_the_operator_table():
    headers = "".join(at.read_text("utf-8") for at in ROOT.glob("include/strewn/operators/*.h"))
    operators = set(re.findall(r"STW_API stw_status stw_(\w+)\(", headers))
    calls = [*CASES.values(), *(call for call, _ in OWN_CASES.values())]
    assert {node.operator for call in calls for node in captured(call).nodes()} == operators


def test_common_layers_take_the_plainest_forms():
    def layers(table, ids, weight, bias):
        return sw.softmax(sw.linear(sw.embedding_bag(table, ids), weight, bias, "relu"))

    square = np.eye(2, dtype=np.float32)
    examples = {"table": square, "ids": [[0]], "weight": square, "bias": square[0]}
    model = checked(sw.capture(layers, examples))
    operators = [node.op_type for node in model.graph.node if node.op_type != "Constant"]
    assert operators == ["Gather", "ReduceSum", "Gemm", "Relu", "Softmax"]
    assert model.opset_import[0] == onnx.helper.make_opsetid("", 18)
