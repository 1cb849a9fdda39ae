"""A list of calls with the right checksum may still be wrong, and is checked like any node."""

import ctypes

import onnx
import pytest

import strewn as sw

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
XXH3.argtypes, XXH3.restype = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64), ctypes.c_uint64


def with_calls(calls):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 18]>
        twice (float[n] x) => (float[n] z) { y = Neg(x) z = Abs(y) }""")
    checksum = 18
    for text in (calls, "Neg <x >y", "Abs <y >z", " <x >z"):
        checksum = XXH3(text.encode(), len(text), checksum)
    onnx.helper.set_model_props(
        model, {"strewn.calls": f"{ctypes.c_int64(checksum).value}\n{calls}"}
    )
    return sw.Graph.load_bytes(model.SerializeToString())


def test_a_right_list_is_used():
    graph = with_calls("2 abs <x >z\n")
    assert [node.operator for node in graph.nodes()] == ["abs"]
    assert graph.run({"x": [-2]})["z"].tolist() == [2]


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ("", "it ends too soon"),
        ("2 abs <x >y", "it ends too soon"),
        ("3 abs <x >z", "takes 3 of 2 nodes"),
        ("0 abs <x >z", "takes 0 of 2 nodes"),
        ("two abs <x >z", '"two" is no integer'),
        ("2 Abs <x >z", "no operator Abs"),
        ("2 abs <w >z", 'no value "w"'),
        ("2 abs <y >z", "used before it is defined"),
        ("2 abs <x >x", "defined twice"),
        ("2 abs <x <x >z", "too many inputs"),
        ("2 copy < >z", "lacks the input data"),
        ("2 softmax <x >z", "lacks the attribute axis"),
        ("2 clip <x >z low=0 high=1e", '"1e" is no number'),
        ("2 @2", "no node 2"),
        ("2 @1", "used before it is defined"),
        ("2 @1 <y", "not replaced in pairs"),
        ("2 @1 <y <", "not replaced in pairs"),
    ],
)
def test_a_wrong_list_is_refused(calls, cause):
    with pytest.raises(sw.FormatError, match=f"its list of calls: .*{cause}"):
        with_calls(calls)


@pytest.mark.parametrize("call", ["cast <x >z dtype=99", "concat >z axis=0"])
def test_a_call_that_can_only_fail_does_so_after_a_save_too(call):
    graph = with_calls(f"2 {call}")
    with pytest.raises(sw.Error, match=r"dtype|parts"):
        sw.Graph.load_bytes(graph.save_bytes()).run({"x": [1]})
