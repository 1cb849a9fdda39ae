"""npy and npz, exchanged with NumPy."""

import io
import itertools
import os
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import strewn as sw
from support.draw import Draw
from support.dtypes import NUMPY
from support.numpy_files import assert_equal, each_way, header_of, npy, npy_with, opened, zipped

SHAPES = [(), (0, 3), (5,), (3, 1, 7), (2, 3, 1, 2, 1, 2, 3, 2)]
DATA = Path(os.environ.get("STREWN_TEST_DATA", Path(__file__).parents[5] / "shared/data"))


def samples():
    """Random bits, NaNs among them, of every type."""
    random = np.random.default_rng(0)
    for (name, dtype), shape in itertools.product(NUMPY.items(), SHAPES):
        size = int(np.prod(shape)) * dtype.itemsize
        bits = random.integers(2 if name == "bool" else 256, size=size, dtype=np.uint8)
        yield f"{name} 表/{shape}", bits.view(dtype).reshape(shape)


@each_way
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_of_every_version_order_and_byte_order_comes_bit_for_bit(tmp_path, way, version):
    for (_, array), order, byte_order in itertools.product(samples(), "CF", "<>"):
        stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
        archive = opened(way, npy(stored, version), tmp_path)
        assert (archive.source_format, list(archive.tensors())) == ("npy", ["arr_0"])
        assert_equal(archive.tensor("arr_0"), array)
        assert archive.tensor("arr_0").is_read_only == (way == "map")


@pytest.mark.parametrize("mapped", [False, True])
def test_fortran_order_is_packed_by_rows_unless_it_is_mapped(tmp_path, mapped):
    path = tmp_path / "table.npy"
    path.write_bytes(npy_with(header_of((2, 3), "|u1", True), bytes([1, 4, 2, 5, 3, 6])))
    table = sw.load(path, mapped=mapped)
    assert table.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert table.strides == ((1, 2) if mapped else (3, 1))
    assert sw.take(table, [1]).tolist() == [[4, 5, 6]]


@each_way
@pytest.mark.parametrize(
    "header",
    [
        "{'descr':'<f4','fortran_order':False,'shape':(1,2)}",
        '{"shape": (1, 2,), "descr": "=f4", "fortran_order": False}  \n',
        "{u'descr': u'<f4', u'fortran_order': False, u'shape': (1L, 2L), }\n",
        "{\r\n\t'fortran_order' : True ,\r\n\t'descr' : 'f4' ,\r\n\t'shape' : ( 1 , 2 )\r\n}",
    ],
)
def test_headers_as_other_writers_spell_them(tmp_path, way, header):
    archive = opened(way, npy_with(header, struct.pack("<2f", 1.5, 2.5)), tmp_path)
    assert archive.tensor("arr_0").tolist() == [[1.5, 2.5]]


@each_way
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_we_read_numpys_npz(tmp_path, way, save):
    expected = dict(samples())
    expected["columns"] = np.asfortranarray(np.arange(12, dtype=">i4").reshape(3, 4))
    expected["many pieces"] = np.random.default_rng(0).random(100_000)
    expected["zeros"] = np.zeros((1000, 1000), np.float32)
    save(file := io.BytesIO(), **expected)
    archive = opened(way, file.getvalue(), tmp_path)
    assert (archive.source_format, archive.unreadable()) == ("npz", {})
    assert list(archive.tensors()) == sorted(expected, key=str.encode)
    for name, tensor in archive.tensors().items():
        assert_equal(tensor, expected[name])
        assert tensor.is_read_only == (way == "map")


@each_way
def test_zip64_is_read(tmp_path, way, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    contents = zipped({"a.npy": npy([1, 2]), "b.npy": npy([3])}, zipfile.ZIP_DEFLATED)
    assert b"PK\x06\x06" in contents
    tensors = opened(way, contents, tmp_path).tensors()
    assert {name: tensor.tolist() for name, tensor in tensors.items()} == {"a": [1, 2], "b": [3]}


def test_a_zip_as_other_programs_write_it():
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as streamed:
        streamed.comment = b"sizes follow each member"
        streamed.mkdir("layer")
        streamed.writestr("layer/weight.npy", npy([1]))
        streamed.writestr("no extension", npy([2]))
        streamed.writestr("cafX.npy", npy([3]))
        with pytest.warns(UserWarning, match="Duplicate"):
            streamed.writestr("no extension", npy([4]))
    archive = sw.Archive.load_bytes(pipe.getvalue().replace(b"cafX", b"caf\x82"))
    values = {name: tensor.item() for name, tensor in archive.tensors().items()}
    assert values == {"caf\\x82": 3, "layer/weight": 1, "no extension": 4}
    assert archive.unreadable() == {}


def test_numpy_reads_our_npy_of_any_layout(tmp_path):
    draw, path = Draw(0), tmp_path / "one.NPY"
    for dtype, shape in itertools.product(NUMPY, SHAPES):
        tensor = draw.tensor(draw.values(shape, dtype), dtype)
        sw.save(path, tensor)
        assert_equal(tensor, np.load(path))
        assert_equal(sw.load(path), tensor.numpy())
        assert sw.Archive({"any": tensor}).save_bytes("npy") == path.read_bytes()
        assert (path.stat().st_size - tensor.numpy().nbytes) % 64 == 0


@pytest.mark.parametrize("expected", [dict(samples()), {}], ids=["samples", "empty"])
def test_numpy_reads_our_npz(tmp_path, expected):
    path = tmp_path / "all.Npz"
    sw.save(path, expected)
    assert sw.Archive(expected).save_bytes("npz") == path.read_bytes()
    ours = sw.load(path)
    with np.load(path) as theirs:
        assert theirs.zip.testzip() is None
        assert set(theirs.files) == set(ours) == set(expected)
        for name, array in expected.items():
            assert_equal(ours[name], array)
            assert_equal(ours[name], theirs[name])


def test_more_members_than_a_plain_zip_counts():
    one = sw.tensor([7])
    contents = sw.Archive({f"{number:05}": one for number in range(65_540)}).save_bytes("npz")
    assert len(zipfile.ZipFile(io.BytesIO(contents)).namelist()) == 65_540
    assert sw.Archive.load_bytes(contents).tensor("65539").tolist() == [7]


def test_our_files_map_on_cache_lines_with_no_copy(tmp_path):
    table = np.ones((1000, 33))
    sw.save(tmp_path / "one.npy", table)
    sw.save(tmp_path / "many.npz", {"x" * length: table for length in range(1, 66, 7)})
    before = sw.memory_counters().live_bytes
    tensors = sw.load(tmp_path / "many.npz", mapped=True)
    tensors["one"] = sw.load(tmp_path / "one.npy", mapped=True)
    assert sw.memory_counters().live_bytes - before < table.nbytes
    assert {np.from_dlpack(tensor).ctypes.data % 64 for tensor in tensors.values()} == {0}
    sw.save(tmp_path / "many.npz", {})
    assert {sw.sum(tensor).item() for tensor in tensors.values()} == {33_000}


@each_way
def test_npz_keeps_metadata_and_quantisation(tmp_path, way):
    table, metadata = sw.quantize_rows(np.eye(3), 4), {"note": 'naïve "表"\n'}
    contents = sw.Archive({"table": table}, metadata).save_bytes("npz")
    archive = opened(way, contents, tmp_path)
    assert (list(archive.tensors()), archive.metadata()) == (["table"], metadata)
    loaded = archive.tensor("table")
    assert (loaded.quantized_bits, loaded.quantized_width) == (4, 3)
    assert_equal(loaded, np.load(io.BytesIO(contents))["table"])


def test_the_contents_tell_the_format_and_not_the_name(tmp_path):
    (tmp_path / "a.safetensors").write_bytes(npy([1]))
    (tmp_path / "b.npy").write_bytes(zipped({"x.npy": npy([2])}))
    (tmp_path / "c.npz").write_bytes(sw.Archive({"x": [3]}).save_bytes())
    assert sw.load(tmp_path / "a.safetensors").tolist() == [1]
    assert [sw.load(tmp_path / name)["x"].item() for name in ("b.npy", "c.npz")] == [2, 3]


@pytest.mark.parametrize(
    ("name", "make", "metadata", "cause"),
    [
        ("a.npy", lambda: {"x": [1], "y": [2]}, None, "one tensor, and not 2"),
        ("a.npy", dict, None, "one tensor, and not 0"),
        ("a.npy", lambda: [1], {"epoch": "3"}, "no metadata"),
        ("a.npy", lambda: sw.quantize_rows(np.eye(3), 8), None, "no quantisation"),
        ("a.npy", lambda: sw.cast([1.0], "bf16"), None, "bf16"),
        ("a.npz", lambda: {"a": [1], "x": sw.cast([1.0], "bf16")}, None, '"x" is bf16'),
        ("a.npz", lambda: {"x" * 65_532: [1]}, None, "allows 65535"),
        ("a.npz", lambda: {"__metadata__.json": [1]}, {"a": "b"}, "needs the name"),
        ("a.npz", lambda: [1], None, "not a dict"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(
    tmp_path, name, make, metadata, cause
):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(sw.Error, match=cause):
        sw.save(path, make(), metadata)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_load_warns_of_unreadable_members_and_gives_the_others(tmp_path):
    path = tmp_path / "mixed.npz"
    np.savez(path, names=np.array(["a", "b"]), table=np.eye(2), extra=np.array([{}]))
    with pytest.warns(UserWarning, match="'extra', since it holds pickled.*'names', since"):
        tensors = sw.load(path)
    assert {name: tensor.tolist() for name, tensor in tensors.items()} == {
        "table": [[1, 0], [0, 1]]
    }
    with pytest.raises(sw.FormatError, match="strings"):
        tensors["names"]
    with pytest.raises(KeyError):
        tensors["absent"]


def test_an_archive_is_not_saved_without_its_unreadable_members(tmp_path):
    path = tmp_path / "mixed.npz"
    np.savez(path, names=np.array(["a", "b"]), table=np.eye(2))
    archive = sw.Archive.load(path)
    with pytest.raises(sw.ArgumentError, match='"names" could not be read'):
        archive.save(tmp_path / "mixed.safetensors")
    with pytest.warns(UserWarning, match="names"):
        tensors = sw.load(path)
    for derived in (tensors, {**tensors, "table": [1.0]}, archive.tensors()):
        with pytest.raises(sw.ArgumentError, match='"names", which was not loaded'):
            sw.save(path, derived)
        with pytest.raises(sw.ArgumentError, match='"names", which was not loaded'):
            sw.Archive(derived).save(path)
    assert np.load(path)["names"].tolist() == ["a", "b"]
    archive.set_tensor("names", [0, 1])
    archive.save(path)
    assert np.load(path)["names"].tolist() == [0, 1]
    sw.save(path, tensors)
    path.unlink()
    sw.save(path, tensors)
    assert list(np.load(path)) == ["table"]


@pytest.mark.skipif(not (DATA / "npy-npz").is_dir(), reason="STREWN_TEST_DATA has no npy-npz")
@each_way
def test_other_projects_files_give_the_reference_libraries_arrays(tmp_path, way):
    paths = [*DATA.glob("npy-npz/*/*.np[yz]"), *DATA.glob("safetensors/*/*.safetensors")]
    assert {path.suffix for path in paths} == {".npy", ".npz", ".safetensors"}
    for path in paths:
        theirs = (safetensors.numpy.load_file if path.suffix == ".safetensors" else np.load)(path)
        if path.name == "structured.npy":
            with pytest.raises(sw.FormatError, match="structured array"):
                opened(way, path.read_bytes(), tmp_path)
            continue
        expected = {"arr_0": theirs} if path.suffix == ".npy" else dict(theirs)
        archive = opened(way, path.read_bytes(), tmp_path)
        if path.name in ("csr.npz", "coo-dupes.npz"):
            del expected["format"]
            assert archive.unreadable() == {"format": "it holds strings (S3), and not numbers"}
        assert archive.tensors().keys() == expected.keys()
        for name, array in expected.items():
            assert_equal(archive.tensor(name), array)
