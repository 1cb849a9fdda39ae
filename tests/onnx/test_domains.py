"""Nodes of ONNX Runtime's domain, com.microsoft, are read, listed and saved as the others are."""

import onnx
import pytest
from building import agrees, assert_same, floats, load, model, run_reference

import strewn as sw

GELU = "(float[n, 3] x) => (float[n, 3] y) { y = com.microsoft.Gelu(x) }"


def versions_of(saved):
    return [x.version for x in saved.opset_import if x.domain == "com.microsoft"]


def test_a_node_is_listed_with_its_domain():
    assert [node.operator for node in load(model(GELU)).nodes()] == ["com.microsoft.Gelu"]
    assert agrees(model(GELU), x=floats(2, 3)) == ["gelu"]


@pytest.mark.parametrize("captured", [False, True])
def test_a_save_keeps_the_domain_and_imports_it_once(captured):
    inputs, graph = {"x": floats(2, 3)}, load(model(GELU))
    if captured:
        graph = sw.capture(lambda x, inner=graph: inner.run({"x": x}), inputs)
    saved = onnx.load_from_string(graph.save_bytes())
    assert ("com.microsoft", "Gelu") in [(x.domain, x.op_type) for x in saved.graph.node]
    assert versions_of(saved) == [1]
    assert_same(run_reference(saved, inputs), run_reference(model(GELU), inputs))


def test_an_import_that_no_node_uses_is_kept():
    made = model("(float[3] x) => (float[3] y) { y = Relu(x) }")
    made.opset_import.add(domain="com.microsoft", version=1)
    assert versions_of(onnx.load_from_string(load(made).save_bytes())) == [1]


def test_the_domain_is_no_part_of_a_name():
    made = model(GELU)
    made.graph.node[0].domain, made.graph.node[0].op_type = "", "com.microsoft.Gelu"
    with pytest.raises(sw.FormatError, match=r"lacks: com.microsoft.Gelu$"):
        load(made)
