"""A model that is damaged, inconsistent or beyond Strewn is refused with the cause."""

import contextlib
import re

import numpy as np
import onnx
import pytest
from building import floats, integers, load, model, run
from onnx import TensorProto, helper

import strewn as sw

HEAD = "(float[n] x) => (float[] y)"
WHOLE = model(
    """(int64[n] ids) => (float[] y) {
    rows = Gather(table, ids)  shape = Shape(rows)  count = Size(ids)
    flat = Flatten<axis = 0>(rows)  back = Reshape(flat, shape)
    total = Loop(count, , back) <body = turn (int64 i, bool c, float[] p) => (bool d, float[] q) {
        d = Identity(c)  q = Add(p, rows)
    }>
    mean = ReduceMean(total, axes)  y = strewn.softmax<axis = 1>(mean)
}""",
    table=floats(3, 2),
    axes=[0],
).SerializeToString()


def refuses(made, cause):
    with pytest.raises(sw.FormatError, match=re.escape(cause)):
        load(made)


def test_one_message_lists_all_missing_operators():
    made = model(f"""{HEAD} {{
        a = STFT(x)  b = Col2Im(a)  c = Col2Im(b)  d = com.example.Mine(c)  e = strewn.nothing(d)
        y = If(e) <then_branch = t () => (float[] p) {{ p = Det(x) }},
                   else_branch = e () => (float[] q) {{ q = Relu(x) }}>
    }}""")
    refuses(
        made, "operators that Strewn lacks: Col2Im, Det, STFT, com.example.Mine, strewn.nothing"
    )


def test_opsets_in_which_an_operator_meant_something_else():
    refuses(model(f"{HEAD} {{ y = PRelu(x, x) }}", 6), "lacks: PRelu (before opset 7)")
    refuses(model(f"{HEAD} {{ y = Add<broadcast = 1>(x, x) }}", 6), "the attribute broadcast")
    refuses(model(f"{HEAD} {{ y = Relu(x) }}", 27), "it uses opset 27, and Strewn knows 1 to 26")


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = Relu(z)", 'node 0 (Relu): "z" is used before anything defines it'),
        ("a = Relu(y)  y = Relu(a)", '"y" is used before'),
        ("a = Relu(x)", '"y" is used before'),
        ("y = Relu(x)  y = Relu(x)", '"y" is defined twice'),
        ("y = Add(x)", "it lacks the input b"),
        ('y = Concat<axis = 0>(x, "", x)', "it lacks the input inputs"),
        ("y = Concat<axis = 0>()", "it lacks the input inputs"),
        ("y = Relu(x, x)", "it has 2 inputs, and takes at most 1"),
        ("y, z = Relu(x)", "it has 2 outputs, and Strewn gives 1"),
        ("y = Concat(x)", "it lacks the attribute axis"),
        ("y = Concat<axis = 1.5>(x)", "attribute axis is of type float, and must be int"),
        ("y = Relu<captured = 9>(x)", "the attribute captured is reserved"),
        ("y = Constant()", "it must have one value"),
        ("y = Cast<to = 8>(x)", "Strewn has no string type"),
        ("y = Cast<to = 99>(x)", "element type, 99, is none of ONNX's"),
        (
            "y = If<cond = 1, then_branch = t () => (x) {}, else_branch = e () => (x) {}>()",
            "it has 0 inputs, and takes at least 1",
        ),
        (
            "y = If(x) <a = a () => (x) {}, b = b () => (x) {}, c = c () => (x) {}>",
            "it has more than two subgraphs",
        ),
        ("y = strewn.take(x, x)", "lacks the attribute axis"),
        (
            "y = Loop(x, x) <body = b (i) => (i) {}>",
            "its subgraph takes another number of inputs",
        ),
        (
            "y = Loop(x, x) <body = b (i, c) => (c) {}>",
            "its subgraph gives another number of outputs",
        ),
    ],
)
def test_inconsistent_nodes(nodes, cause):
    refuses(model(f"{HEAD} {{ {nodes} }}"), cause)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dims": [2**20, 2**20], "raw_data": b"1234"}, "it has 4 bytes, and f32 of shape"),
        ({"dims": [2**20, 2**20], "float_data": [1]}, "it has 4 bytes, and f32 of shape"),
        ({"dims": [1], "float_data": [1, 2]}, "it has 8 bytes, and f32 of shape [1] takes 4"),
        ({"dims": [2**40, 2**40]}, "more than 2^56 elements"),
        ({"dims": [-1]}, "has a negative extent"),
        ({"dims": [1] * 9}, "at most 8 axes"),
    ],
)
def test_a_tensor_that_does_not_fit_is_found_before_any_takes_memory(fields, cause):
    made = model(f"{HEAD} {{ y = Add(x, bad) }}", first=floats(2**20))
    made.graph.initializer.add(name="bad", data_type=TensorProto.FLOAT, **fields)
    sw.set_memory_limit(sw.memory_counters().live_bytes + 2**20)
    refuses(made, cause)


def test_a_file_that_is_cut_short_anywhere():
    assert run(sw.Graph.load_bytes(WHOLE), {"ids": integers([2, 0])})[0].shape == (1, 2)
    # Without the last opset, which is Strewn's own, the model is still whole.
    whole = WHOLE.rindex(b"\x42\x0a\x0a\x06strewn")
    for size in set(range(len(WHOLE))) - {whole}:
        with pytest.raises(sw.FormatError, match=r"it is empty|cut short|it has no graph"):
            sw.Graph.load_bytes(WHOLE[:size])


def test_changed_bytes_give_an_error_or_a_result():
    rng = np.random.default_rng(0)
    sw.set_memory_limit(sw.memory_counters().live_bytes + 2**26)
    ran = 0
    for _ in range(4000):
        damaged = bytearray(WHOLE)
        for place in rng.integers(0, len(damaged), rng.integers(1, 3)):
            damaged[place] = rng.choice([0, 1, 2, 8, 127, 255, rng.integers(256)])
        with contextlib.suppress(sw.FormatError, sw.ShapeError, sw.DtypeError, sw.ArgumentError):
            graph = sw.Graph.load_bytes(damaged)
            with contextlib.suppress(sw.OutOfRangeError, sw.NotFoundError):
                ran += len(graph.run({"ids": integers([2, 0])}))
    assert 100 < ran < 2000


@pytest.mark.parametrize(
    "content", [b"version https://git-lfs.github.com/spec/v1\n", b"PK\3\4" + bytes(40), b"{}"]
)
def test_files_of_other_kinds(tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(sw.FormatError, match=r"model.onnx as ONNX: .*of another kind"):
        sw.load_graph(tmp_path / "model.onnx")


def test_a_name_that_is_not_text():
    with pytest.raises(sw.FormatError, match="not valid UTF-8"):
        sw.Graph.load_bytes(WHOLE.replace(b"rows", b"ro\xffs"))


def nested(depth):
    inner = helper.make_node("Relu", ["x"], ["y0"])
    for level in range(depth):
        branches = {
            "then_branch": helper.make_graph(
                [inner], "g", [], [onnx.ValueInfoProto(name=f"y{level}")]
            ),
            "else_branch": helper.make_graph([], "g", [], [onnx.ValueInfoProto(name="x")]),
        }
        inner = helper.make_node("If", ["x"], [f"y{level + 1}"], **branches)
    made = model(f"(float[1] x) => (float[] y{depth}) {{}}")
    made.graph.node.append(inner)
    return made


def test_the_limit_on_nesting():
    assert run(load(nested(16)), {"x": np.float32([-1])})[0].tolist() == [0]
    refuses(nested(17), "its graphs nest more than 16 deep")


def test_the_limit_on_nodes():
    one = onnx.GraphProto(node=[onnx.NodeProto(op_type="Slice")]).SerializeToString()
    made = model(f"{HEAD} {{}}")
    made.graph.MergeFromString(one * 1_000_001)
    refuses(made, "it has more than 1000000 nodes")


def test_the_limits_on_attributes_and_metadata():
    many = ", ".join(f"a{number} = 1" for number in range(65))
    refuses(model(f"{HEAD} {{ y = Relu<{many}>(x) }}"), "more than 64 attributes")
    made = model(f"{HEAD} {{ y = Relu(x) }}")
    one = onnx.ModelProto(metadata_props=[{"key": "a"}]).SerializeToString()
    made.MergeFromString(one * 1_000_001)
    refuses(made, "more than 1000000 metadata entries")


def test_the_limit_on_size(tmp_path):
    with (tmp_path / "model.onnx").open("wb") as file:
        file.truncate(2**31)
    sw.set_memory_limit(sw.memory_counters().live_bytes + 2**20)
    with pytest.raises(sw.FormatError, match="it has 2147483648 bytes, and the format allows"):
        sw.load_graph(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = RMSNormalization<axis = 3>(x, x)", "3 is outside"),
        ("i = Cast<to = 6>(x)  y = HardSigmoid(i)", "x is i32"),
        ("y = EyeLike(x)", "input must have two axes"),
        ('y = Gelu<approximate = "fast">(x)', "which ONNX does not define"),
    ],
)
def test_a_node_that_cannot_work_fails_the_run(nodes, cause):
    graph = load(model(f"(float[a, b, c] x) => (float[] y) {{ {nodes} }}", 23))
    with pytest.raises(sw.Error, match=cause):
        run(graph, {"x": floats(2, 2, 2)})
