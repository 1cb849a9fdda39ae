"""How tensors are stored: as numbers, as raw bytes and in external files; read and mapped."""

import os

import numpy as np
import onnx
import pytest
from building import assert_same, floats, integers, load, model, run
from onnx import TensorProto, helper, numpy_helper

import strewn as sw

LOOKUP = "(int64[n] ids) => (float[] y) { y = Gather(table, ids) }"
TABLE = floats(6, 4)


def external(location, dims=TABLE.shape, **entries):
    made = model(LOOKUP)
    table = made.graph.initializer.add(name="table", data_type=TensorProto.FLOAT, dims=dims)
    table.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        table.external_data.add(key=key, value=str(value))
    return made


def saved(made, folder):
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(made.SerializeToString())
    return folder / "model.onnx"


def check_lookup(graph):
    assert_same(run(graph, {"ids": integers([5, 0])}), [TABLE[[5, 0]]], 0, 0)


def is_read_only(tensor):
    return not np.from_dlpack(tensor).flags.writeable


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8", "f2", "i1", "u1", "i4", "u4", "i8", "?"])
def test_each_type_in_each_encoding(dtype, raw):
    values = np.array([[0, 1, -1], [100, -(2**40), 2**31 + 5]]).astype(
        dtype if dtype != "f2" else "i1"
    )
    values = values.astype(dtype)
    kind = helper.np_dtype_to_tensor_dtype(values.dtype)
    made = model("() => (y) { y = Identity(t) }")
    made.graph.initializer.append(
        helper.make_tensor("t", kind, values.shape, values.tobytes() if raw else values, raw)
    )
    assert_same(run(load(made), {}), [values], 0, 0)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("offset", [0, 2, 4096])
def test_external_data_is_mapped_where_it_is_aligned(tmp_path, mapped, offset):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/table").write_bytes(bytes(offset) + TABLE.tobytes())
    path = saved(external("./weights/table", offset=offset), tmp_path)
    graph = sw.load_graph(path, mapped=mapped)
    assert is_read_only(graph.initializer("table")) == (mapped and offset != 2)
    (tmp_path / "weights/table").unlink()
    check_lookup(graph)


def test_raw_data_is_mapped_where_it_is_aligned(tmp_path):
    in_place = []
    for padding in range(4):
        made = model(LOOKUP, table=TABLE)
        made.doc_string = "x" * (1 + padding)
        path = saved(made, tmp_path / str(padding))
        graph = sw.load_graph(path, mapped=True)
        check_lookup(graph)
        in_place.append(is_read_only(graph.initializer("table")))
        assert in_place[-1] == (path.read_bytes().index(TABLE.tobytes()) % 4 == 0)
    assert sum(in_place) == 1


def test_a_mapped_table_of_two_gigabytes_takes_no_memory(tmp_path):
    rows = 2**23
    with (tmp_path / "table").open("wb") as file:
        file.seek((rows - 1) * 256)
        file.write(floats(64).tobytes())
    path = saved(external("table", (rows, 64)), tmp_path)
    sw.set_memory_limit(sw.memory_counters().live_bytes + 2**20)
    assert_same(run(sw.load_graph(path, mapped=True), {"ids": integers([-1])}), [floats(1, 64)])


def test_as_the_onnx_library_saves_it_from_any_working_folder(tmp_path, monkeypatch):
    made = model(LOOKUP, table=TABLE)
    onnx.save(made, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    monkeypatch.chdir(tmp_path)
    check_lookup(sw.load_graph("m.onnx"))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    check_lookup(sw.load_graph("../m.onnx"))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("../outside", "is outside the model's folder"),
        ("../absent", "is outside the model's folder"),
        ("sub/../../outside", "is outside the model's folder"),
        ("{root}/outside", "is outside the model's folder"),
        ("{root}/model/inside", "is outside the model's folder"),
        ("file link", "is a link out of the model's folder"),
        ("folder link/outside", "is a link out of the model's folder"),
        ("twin link", "is a link out of the model's folder"),
        ("inside\0", "a zero byte"),
        ("", "has no location"),
    ],
)
def test_external_data_cannot_leave_the_folder(tmp_path, location, cause, mapped):
    folder = tmp_path / "model"
    path = saved(external(location.format(root=tmp_path)), folder)
    (tmp_path / "model2").mkdir()
    for place in ("outside", "model/inside", "model2/twin"):
        (tmp_path / place).write_bytes(TABLE.tobytes())
    (folder / "file link").symlink_to("../outside")
    (folder / "folder link").symlink_to(tmp_path)
    (folder / "twin link").symlink_to("../model2/twin")
    with pytest.raises(sw.FormatError, match=cause):
        sw.load_graph(path, mapped=mapped)


def test_links_within_the_folder_and_to_it_are_followed(tmp_path):
    saved(external("link"), tmp_path / "model")
    (tmp_path / "model/..data").write_bytes(TABLE.tobytes())
    (tmp_path / "model/link").symlink_to("..data")
    (tmp_path / "current").symlink_to("model")
    check_lookup(sw.load_graph(tmp_path / "current/model.onnx"))


def test_a_link_to_a_model_gets_that_models_data(tmp_path):
    (tmp_path / "latest.onnx").symlink_to(saved(external("data"), tmp_path / "v1"))
    (tmp_path / "v1/data").write_bytes(TABLE.tobytes())
    (tmp_path / "data").write_bytes((TABLE + 1).tobytes())
    check_lookup(sw.load_graph(tmp_path / "latest.onnx"))


@pytest.mark.parametrize("mapped", [False, True])
def test_a_download_cache_links_both_files_into_one_store_and_no_further(tmp_path, mapped):
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (snapshot / "m.onnx").symlink_to(saved(external("m.data"), tmp_path / "blobs"))
    (tmp_path / "blobs/below").mkdir()
    for place in ("blobs/data", "blobs/below/data", "private"):
        (tmp_path / place).write_bytes(TABLE.tobytes())
    (snapshot / "m.data").symlink_to("../../blobs/data")
    check_lookup(sw.load_graph(snapshot / "m.onnx", mapped=mapped))

    (tmp_path / "blobs/link").symlink_to("../private")
    for target in ("private", "blobs/link", "blobs/below/data"):
        (snapshot / "m.data").unlink()
        (snapshot / "m.data").symlink_to(tmp_path / target)
        with pytest.raises(sw.FormatError, match="a link out of the model's folder"):
            sw.load_graph(snapshot / "m.onnx", mapped=mapped)


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (external("data", offset=1), "is cut short: it has 96 bytes"),
        (external("data", offset=2**63 - 1), "is cut short"),
        (external("data", (2**40, 4)), "is cut short"),
        (external("data", offset=-4), "no count of bytes"),
        (external("data", offset=2**64), "no count of bytes"),
        (external("data", length="96 B"), "no count of bytes"),
        (external("data", length=95), r"it has 95 bytes, and f32 of shape \[6, 4\] takes 96"),
        (external("absent"), "absent: No such file"),
        (external("pipe"), "not a regular file"),
        (external("."), "Is a directory"),
    ],
)
def test_external_data_that_does_not_fit(tmp_path, made, cause):
    (tmp_path / "data").write_bytes(TABLE.tobytes())
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises((sw.FormatError, sw.FileError), match=f'tensor "table": .*{cause}'):
        sw.load_graph(saved(made, tmp_path))


def test_a_small_file_cannot_ask_for_much_memory(tmp_path):
    (tmp_path / "data").write_bytes(TABLE.tobytes())
    made = external("data")
    for copy in range(16):
        check_lookup(sw.load_graph(saved(made, tmp_path)))
        made.graph.initializer.append(made.graph.initializer[0])
        made.graph.initializer[-1].name = f"tied {copy}"
    with pytest.raises(sw.FormatError, match="more than 16 times over"):
        sw.load_graph(saved(made, tmp_path))


def test_bytes_have_no_folder():
    with pytest.raises(sw.FormatError, match="load the model by its path"):
        load(external("data"))


def test_a_quantised_table_and_metadata():
    table = sw.quantize_rows(floats(6, 3), 4)
    made = model(LOOKUP, table=table.numpy())
    helper.set_model_props(made, {"strewn.quantized.table": "4 3", "größe": "groß"})
    graph = load(made)
    assert_same(run(graph, {"ids": integers([2])}), [sw.embedding(table, [2]).numpy()], 0, 0)
    assert graph.metadata() == {"größe": "groß"}
    helper.set_model_props(made, {"strewn.quantized.table": "8 3"})
    with pytest.raises(sw.FormatError, match="does not fit its quantisation"):
        load(made)


def test_strewns_own_nodes_with_exact_attributes_and_their_index_base():
    made = model(
        """(int64[n] ids, double[m] x) => (float[] rows, float[] first, double[] y) {
        rows = strewn.embedding_bag<reduce = 1>(table, ids, offsets)
        first = Gather(table, ids)
        y = strewn.leaky_relu(x)
    }""",
        table=TABLE,
        offsets=[1],
    )
    slope = helper.make_attribute("slope", numpy_helper.from_array(np.float64(0.1)))
    made.graph.node[2].attribute.append(slope)
    helper.set_model_props(made, {"strewn.index_base": "1"})
    results = run(load(made), {"ids": integers([1, 2]), "x": np.float64([-1])})
    assert_same(results, [TABLE[:1] + TABLE[1:2], TABLE[1:3], np.float64([-0.1])], 0, 0)
