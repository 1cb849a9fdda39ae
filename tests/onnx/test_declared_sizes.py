"""A captured graph declares the sizes of its results, and those are true of every run."""

import numpy as np
import pytest
from building import floats, integers
from export_cases import CASES
from exporting import checked, in_onnx_runtime, in_strewn
from test_export_operators import captured, inputs_for

import strewn as sw


def shape_of(graph):
    return graph.outputs()["output"].shape


def lookup(width=8):
    table = sw.tensor(floats(5, width))
    return sw.capture(lambda ids: sw.mean(sw.take(table, ids), 1), {"ids": [[0]]}, {"table": table})


def test_a_size_is_a_number_or_follows_an_input():
    assert shape_of(lookup()) == ("ids_dim0", 8)
    assert lookup().inputs()["ids"].shape == (-1, -1)
    assert shape_of(sw.Graph.load_bytes(lookup().save_bytes())) == ("ids_dim0", 8)


def test_sizes_that_were_equal_in_the_capture_vary_on_their_own():
    assert shape_of(sw.capture(lambda a, b: a + b, {"a": [1.0], "b": [2.0]})) == (-1,)
    assert shape_of(sw.capture(lambda a: a + a * 2, {"a": [1.0]})) == ("a_dim0",)


def test_an_operator_with_no_rule_gives_unknown_sizes():
    assert shape_of(sw.capture(lambda x: sw.pairwise_dots(x), {"x": floats(2, 3, 4)})) == (-1, -1)


@pytest.mark.parametrize("reload", [False, True])
def test_a_table_of_other_sizes_changes_what_is_listed_and_saved(reload):
    inner = sw.Graph.load_bytes(lookup().save_bytes()) if reload else lookup()
    outer = sw.capture(lambda batch: -inner.run({"ids": batch})["output"], {"batch": [[0]]})
    inner.set_initializer("table", floats(7, 3))
    for graph, name in [(inner, "ids"), (outer, "batch")]:
        assert shape_of(graph) == (f"{name}_dim0", 3)
        saved = checked(graph)
        assert saved.graph.output[0].type.tensor_type.shape.dim[1].dim_value == 3
        assert in_onnx_runtime(saved, {name: integers([[6], [1]])})["output"].shape == (2, 3)


def test_a_quantised_input_says_nothing_of_its_width():
    table = sw.quantize_rows(floats(5, 4))
    graph = sw.capture(lambda table, ids: sw.take(table, ids), {"table": table, "ids": [0]})
    assert shape_of(graph) == ("ids_dim0", -1)


@pytest.mark.parametrize("name", CASES)
def test_every_operator_keeps_what_it_declares(name):
    graph, inputs = captured(CASES[name]), inputs_for(CASES[name], 7, 3)
    named = {f"{key}_dim{i}": size for key, at in inputs.items() for i, size in enumerate(at.shape)}
    for key, result in in_strewn(graph, inputs).items():
        declared = np.array([named.get(size, size) for size in graph.outputs()[key].shape], int)
        assert np.where(declared == -1, result.shape, declared).tolist() == list(result.shape)
