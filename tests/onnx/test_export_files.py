"""The files of a saved model: alignment, external data, and saves that fail."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from exporting import assert_close, assert_same_bits, in_onnx_runtime, in_strewn

import strewn as sw

IDS = {"ids": np.array([0, 200])}


def lookups(value=1.0):
    tables = {
        "t" * rows: sw.tensor(np.arange(rows * 3.0).reshape(rows, 3) * value, dtype=dtype)
        for rows, dtype in ((201, "f32"), (203, "f16"), (400, "f64"), (5001, "f32"))
    }
    tables["bias"] = sw.tensor([value])

    def rows(ids):
        return {f"from {len(name)}": sw.take(at, ids, mode="clip") for name, at in tables.items()}

    return sw.capture(rows, IDS, tables)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("most", "alignment", "files"), [(None, 64, 1), (0, 4096, 2)])
def test_tables_are_aligned_so_that_they_are_mapped(tmp_path, most, alignment, files):
    graph, path = lookups(), tmp_path / "a model é.onnx"
    graph.save(path, most_inline_bytes=most)
    assert len(names_in(tmp_path)) == files
    onnx.checker.check_model(path, full_check=True)
    assert_close(in_onnx_runtime(path, IDS), in_strewn(graph, IDS))

    mapped = sw.load_graph(path, mapped=True)
    assert_same_bits(in_strewn(mapped, IDS), in_strewn(graph, IDS))
    for name, table in mapped.initializers().items():
        assert table.is_read_only
        assert name == "bias" or np.from_dlpack(table).ctypes.data % alignment == 0


def test_a_mapped_model_can_be_tuned_and_saved_over_its_own_files(tmp_path):
    path = tmp_path / "model.onnx"
    lookups().save(path, most_inline_bytes=0)
    serving, tuned = sw.load_graph(path, mapped=True), sw.load_graph(path, mapped=True)
    tuned.set_initializer("t" * 201, sw.full([201, 3], 9.0))
    tuned.save(path, most_inline_bytes=0)
    assert in_strewn(sw.load_graph(path), IDS)["from 201"].tolist() == [[9, 9, 9]] * 2
    assert_same_bits(in_strewn(serving, IDS), in_strewn(lookups(), IDS))


def test_a_save_removes_only_the_data_of_the_model_that_it_replaces(tmp_path):
    others = ["model.onnx.0123456789abcdef.data", "model.onnx.data"]
    for name in others:
        (tmp_path / name).write_bytes(b"someone else's")
    seen = []
    for value in (1, 1, 2):
        lookups(value).save(tmp_path / "model.onnx", most_inline_bytes=0)
        seen += set(names_in(tmp_path)) - {"model.onnx", *others}
        assert in_strewn(sw.load_graph(tmp_path / "model.onnx"), IDS)["from 4"][0] == value
    assert (len(seen), seen[0] == seen[1], seen[1] == seen[2]) == (3, True, False)
    lookups().save(tmp_path / "model.onnx")
    assert names_in(tmp_path) == ["model.onnx", *others]


def value_in(path):
    return in_strewn(sw.load_graph(path), IDS)["from 4"][0]


def data_in(folder):
    return [name for name in names_in(folder) if name.endswith(".data")]


@pytest.mark.parametrize("copy", [shutil.copy, os.link, os.rename])
@pytest.mark.parametrize("name", ["best.onnx", "model.onnx.bak", "best"])
def test_data_stays_for_as_long_as_a_copy_of_the_model_uses_it(tmp_path, copy, name):
    path, best = tmp_path / "model.onnx", tmp_path / name
    lookups(1).save(path, most_inline_bytes=0)
    copy(path, best)
    for value in (2, 3):
        lookups(value).save(path, most_inline_bytes=0)
        assert (value_in(path), value_in(best), len(data_in(tmp_path))) == (value, 1, 2)
    best.unlink()
    lookups(4).save(path, most_inline_bytes=0)
    assert (value_in(path), len(data_in(tmp_path))) == (4, 1)


def test_a_save_over_the_copy_spares_the_original_and_the_last_user_takes_the_data_along(tmp_path):
    path, best = tmp_path / "model.onnx", tmp_path / "best.onnx"
    lookups(1).save(path, most_inline_bytes=0)
    shutil.copy(path, best)
    lookups(2).save(best)
    assert (value_in(path), value_in(best)) == (1, 2)
    path.rename(best)
    lookups(3).save(best)
    assert names_in(tmp_path) == ["best.onnx"]


def test_a_save_through_a_link_puts_the_data_beside_the_real_file(tmp_path):
    (store := tmp_path / "store").mkdir()
    (link := tmp_path / "latest.onnx").symlink_to("store/model.onnx")
    for value in (1, 2):
        lookups(value).save(link, most_inline_bytes=0)
        assert (value_in(link), value_in(store / "model.onnx")) == (value, value)
    assert (link.is_symlink(), data_in(tmp_path), len(data_in(store))) == (True, [], 1)
    lookups().save(link)
    assert names_in(store) == ["model.onnx"]


def test_savers_and_loaders_at_once_always_find_a_whole_model(tmp_path):
    path = tmp_path / "model.onnx"
    lookups(1).save(path, most_inline_bytes=0)

    def save(first):
        graphs = [lookups(first), lookups(2)]
        for turn in range(15):
            graphs[turn % 2].save(path, most_inline_bytes=0)

    with ThreadPoolExecutor() as pool:
        savers = [pool.submit(save, first) for first in (1, 3, 4)]
        while not all(saver.done() for saver in savers):
            assert value_in(path) in (1, 2, 3, 4)
    assert [saver.exception() for saver in savers] == [None] * 3
    assert (value_in(path) in (1, 3, 4), len(names_in(tmp_path))) == (True, 2)


def test_a_label_for_each_of_many_classes_comes_back():
    graph, labels = lookups(), {f"label.{number:05}": "name" for number in range(10_001)}
    for key, label in labels.items():
        graph.set_metadata(key, label)
    assert sw.Graph.load_bytes(graph.save_bytes()).metadata() == labels


@pytest.mark.parametrize("most", [None, 0])
@pytest.mark.parametrize("room", [100, 60_000])
def test_a_full_disk_leaves_the_old_model_whole(tmp_path, most, room):
    path = tmp_path / "model.onnx"
    lookups().save(path, most_inline_bytes=0)
    before, limits = names_in(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(sw.FileError, match="cannot write"):
            lookups(2).save(path, most_inline_bytes=most)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert names_in(tmp_path) == before
    assert_same_bits(in_strewn(sw.load_graph(path), IDS), in_strewn(lookups(), IDS))


def test_a_process_that_dies_among_the_tables_leaves_the_old_model_whole(tmp_path):
    lookups().save(tmp_path / "model.onnx", most_inline_bytes=0)
    lookups(2).save(tmp_path / "next.onnx")
    script = """import resource, signal, sys, strewn
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
strewn.load_graph(sys.argv[1]).save(sys.argv[2], most_inline_bytes=0)"""
    paths = tmp_path / "next.onnx", tmp_path / "model.onnx"
    child = subprocess.run([sys.executable, "-c", script, *paths], check=False)
    assert child.returncode == -signal.SIGXFSZ
    assert_same_bits(in_strewn(sw.load_graph(paths[1]), IDS), in_strewn(lookups(), IDS))


def test_what_cannot_be_saved_is_refused_before_anything_is_written(tmp_path):
    graph = lookups()
    with pytest.raises(sw.FileError, match="No such file or directory"):
        graph.save(tmp_path / "missing" / "model.onnx")
    with pytest.raises(sw.FileError, match="Is a directory"):
        graph.save(tmp_path, most_inline_bytes=0)
    with pytest.raises(sw.ArgumentError, match="path is not valid UTF-8"):
        graph.save(os.fsencode(tmp_path) + b"/\xff.onnx", most_inline_bytes=0)
    graph.set_initializer("bias", sw.expand([1.0], [2**29]))
    with pytest.raises(sw.ArgumentError, match=r"ONNX allows 2147483647 .*: save it to a file"):
        graph.save_bytes()
    with pytest.raises(sw.ArgumentError, match="lower most_inline_bytes"):
        graph.save(tmp_path / "model.onnx", most_inline_bytes=2**40)
    with pytest.raises(sw.ArgumentError, match="no outputs"):
        sw.capture(lambda x: sw.fill(x, 0), {"x": [1.0]}).save(tmp_path / "model.onnx")
    with pytest.raises(sw.ArgumentError, match="reserved"):
        sw.capture(lambda x: {"strewn.keys.a.b": -x}, {"x": [1.0]}).save(tmp_path / "model.onnx")
    assert names_in(tmp_path) == []
