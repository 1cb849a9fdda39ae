"""What a file has and Strewn has no use for is no reason to refuse it, and survives a save."""

import numpy as np
import onnx
import pytest
from building import assert_same, floats, integers, load, model, run, run_reference
from onnx import TensorProto, helper, numpy_helper

import strewn as sw

TABLE = floats(6, 4)
LOOKUP = "(int64[n] ids) => (float[n, 4] y) { y = Gather(table, ids) }"
IDS = {"ids": integers([5, 0])}


def saved_again(made):
    return onnx.load_from_string(load(made).save_bytes())


def annotate(*messages):
    for number, message in enumerate(messages):
        message.doc_string = f"note {number}"
        message.metadata_props.add(key="source", value=f"line {number}")


def by_name(messages):
    return {message.name: message for message in messages}


def test_notes_functions_and_defaults_are_written_back():
    made = model(
        """(int64[n] ids, bool c, float[k] bias) => (float[n, 4] y) <float[n, 4] rows> {
        rows = Gather(table, ids)
        y = If(c) <then_branch = yes () => (float[n, 4] p) { p = Add(rows, bias) },
                   else_branch = no () => (float[n, 4] q) { q = Neg(rows) }>
    }""",
        table=TABLE,
        bias=floats(4),
        unused=floats(3),
    )
    graph, branch = made.graph, made.graph.node[1].attribute[1].g
    for node in (*graph.node, *branch.node):
        node.ClearField("domain")  # the parser spells the default out
    annotate(made, graph, *graph.node, *graph.input, *graph.output, *graph.value_info)
    annotate(*graph.initializer, branch, *branch.node)
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    made.domain, made.model_version = "com.example", 2**40 + 1
    made.opset_import.add(domain="local", version=3)
    twice = '<domain: "local", opset_import: ["": 18]> twice (a) => (b) { b = Add(a, a) }'
    made.functions.append(onnx.parser.parse_function(twice))

    again = saved_again(saved_again(made))
    onnx.checker.check_model(again, full_check=True)
    for field in ("doc_string", "domain", "model_version", "ir_version", "functions"):
        assert getattr(again, field) == getattr(made, field)
    assert made.opset_import[-1] in again.opset_import
    for field in (
        "name",
        "doc_string",
        "metadata_props",
        "input",
        "output",
        "value_info",
        "initializer",
    ):
        assert getattr(again.graph, field) == getattr(graph, field)
    assert again.graph.node[0] == graph.node[0]
    assert by_name(again.graph.node[1].attribute)["else_branch"].g == branch


def test_metadata_that_is_no_text_is_kept_and_not_listed():
    made = model(LOOKUP, table=TABLE)
    helper.set_model_props(made, {"blob": "a\0b", "plain": "text"})
    assert load(made).metadata() == {"plain": "text"}
    assert made.metadata_props[0] in saved_again(made).metadata_props


def with_unread_parts():
    made = model(
        """(int64[n] ids, string[1] request) => (float[n, 4] y) {
        y = Gather(table, ids)  name = Gather(names, ids)
        square = MatMul(y, y)  spare = Det(square)
    }""",
        table=TABLE,
        names=np.array(list("abcdef"), object),
        phases=np.complex64(floats(300)),
        deep=floats(*[1] * 9),
        counts=np.uint64([2**64 - 1]),
    )
    for node in made.graph.node:
        node.ClearField("domain")  # the parser spells the default out
    values = numpy_helper.from_array(floats(1), "sparse")
    places = numpy_helper.from_array(integers([2]))
    made.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [9]))
    made.graph.value_info.append(helper.make_tensor_value_info("name", TensorProto.STRING, ["n"]))
    return made


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("most", [None, 0])
@pytest.mark.parametrize("external", [False, True])
def test_what_no_output_needs_may_be_of_any_kind(tmp_path, external, most, mapped):
    onnx.save(with_unread_parts(), tmp_path / "m.onnx", save_as_external_data=external)
    graph = sw.load_graph(tmp_path / "m.onnx", mapped=mapped)
    assert_same(run(graph, IDS), [TABLE[[5, 0]]], 0, 0)

    (tmp_path / "next").mkdir()
    graph.save(tmp_path / "next/m.onnx", most_inline_bytes=most)
    again, made = onnx.load(tmp_path / "next/m.onnx").graph, with_unread_parts().graph
    for field in ("node", "input", "sparse_initializer", "value_info"):
        assert getattr(again, field) == getattr(made, field)
    for name, tensor in by_name(made.initializer).items():
        kept = numpy_helper.to_array(by_name(again.initializer)[name])
        np.testing.assert_array_equal(kept, numpy_helper.to_array(tensor), strict=True)


@pytest.mark.parametrize(("name", "cause"), [("spare", "lacks: Det"), ("name", "no string type")])
def test_what_an_output_needs_is_still_refused(name, cause):
    made = with_unread_parts()
    made.graph.output.add(name=name)
    with pytest.raises(sw.FormatError, match=cause):
        load(made)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    ("dtype", "extreme"), [("int16", -(2**15)), ("uint16", 2**16 - 1), ("uint64", 2**63 - 1)]
)
def test_narrow_and_unsigned_ids_are_widened_and_saved_as_they_were(dtype, extreme, raw):
    made = model(
        f"""({dtype}[n] ids) => (float[n, 4] y, int64[3] all) <{dtype}[n] places> {{
        wide = Cast<to = 7>(ids)  places = Gather(remap, wide)  rows = Cast<to = 7>(places)
        y = Gather(table, rows)  all = Cast<to = 7>(remap)
    }}""",
        table=TABLE,
    )
    remap = np.array([5, 2, extreme], dtype)
    kind = helper.np_dtype_to_tensor_dtype(remap.dtype)
    stored = helper.make_tensor("remap", kind, [3], remap.tobytes() if raw else remap, raw)
    made.graph.initializer.append(stored)
    expected = [TABLE[[2, 5]], integers([5, 2, extreme])]
    graph = load(made)
    wide = "int64" if dtype == "uint64" else "int32"
    assert_same(run(graph, {"ids": np.array([1, 0], wide)}), expected, 0, 0)

    again = saved_again(made)
    onnx.checker.check_model(again, full_check=True)
    assert_same(run_reference(again, {"ids": np.array([1, 0], dtype)}), expected, 0, 0)
    graph.set_initializer("remap", np.array([0, 0, -(2**20)], wide))
    with pytest.raises(sw.ArgumentError, match="does not fit"):
        graph.save_bytes()


def test_what_widening_would_change_is_refused():
    wraps = model("(uint16[1] x) => (int64[1] y) { sum = Add(x, x)  y = Cast<to = 7>(sum) }")
    with pytest.raises(sw.FormatError, match='Add computes with "x", and Strewn has no uint16'):
        load(wraps)
    with pytest.raises(sw.FormatError, match=r"2\^63 or more"):
        load(model("() => (float[1] y) { y = Cast<to = 1>(big) }", big=np.uint64([2**63])))
