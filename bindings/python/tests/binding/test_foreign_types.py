"""Types that files have and Strewn lacks: integers are widened, and the rest is kept unread."""

import io

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

import strewn as sw
from support.numpy_files import each_way, npy, opened

IDS = {
    "i16": np.int16([[-(2**15), -1, 0], [1, 2, 2**15 - 1]]),
    "u16": np.uint16([[0, 1, 2], [2**15, 2**16 - 2, 2**16 - 1]]),
    "u64": np.uint64([[0, 1, 2], [2**53 + 1, 2**62 + 3, 2**63 - 1]]),
}
WIDE = {"i16": "i32", "u16": "i32", "u64": "i64"}


def as_npz(arrays, save=np.savez):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


FORMATS = {
    "npz": (as_npz, lambda data: dict(np.load(io.BytesIO(data)))),
    "safetensors": (safetensors.numpy.save, safetensors.numpy.load),
}


@each_way
@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize(("order", "byte_order"), ["C<", "C>", "F<"])
def test_ids_in_an_npy_are_widened_exactly(tmp_path, way, name, order, byte_order):
    stored = IDS[name].astype(IDS[name].dtype.newbyteorder(byte_order), order=order)
    archive = opened(way, npy(stored), tmp_path)
    ids = archive.tensor("arr_0")
    assert (ids.dtype, ids.tolist(), ids.is_read_only) == (
        WIDE[name],
        stored.tolist(),
        way == "map",
    )
    np.testing.assert_array_equal(
        np.load(io.BytesIO(archive.save_bytes("npy"))), IDS[name], strict=True
    )


@each_way
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_widened_ids_are_saved_in_their_own_type_while_they_fit(tmp_path, way, source, target):
    archive = opened(way, FORMATS[source][0](IDS), tmp_path)
    assert {name: ids.dtype for name, ids in archive.tensors().items()} == WIDE
    for name, ids in FORMATS[target][1](archive.save_bytes(target)).items():
        assert archive.tensor(name).tolist() == IDS[name].tolist()
        np.testing.assert_array_equal(ids, IDS[name], strict=True)

    outgrown = {"i16": np.int32([2**15]), "u16": np.int32([-1]), "u64": np.int64([-1])}
    for name, ids in outgrown.items():
        archive.set_tensor(name, ids)
    for name, ids in FORMATS[target][1](archive.save_bytes(target)).items():
        np.testing.assert_array_equal(ids, outgrown[name], strict=True)


@each_way
def test_safetensors_keep_the_tensors_that_cannot_be_read(tmp_path, way):
    odd = {
        "float8": torch.arange(3.0).to(torch.float8_e4m3fn),
        "hashes": torch.from_numpy(np.uint64([5, 2**64 - 1])),
        "nine axes": torch.ones([1] * 8 + [3]),
    }
    archive = opened(way, safetensors.torch.save(odd | {"table": torch.ones(3)}), tmp_path)
    assert (list(archive.tensors()), list(archive.unreadable())) == (["table"], list(odd))
    assert "F8_E4M3" in archive.unreadable()["float8"]
    archive.set_tensor("table", [2.0])
    saved = safetensors.torch.load(archive.save_bytes())
    assert saved.pop("table").tolist() == [2]
    assert {name: (x.dtype, x.tolist()) for name, x in saved.items()} == {
        name: (x.dtype, x.tolist()) for name, x in odd.items()
    }
    with pytest.raises(sw.ArgumentError, match='"float8" could not be read'):
        archive.save_bytes("npz")


@each_way
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_keeps_the_members_that_cannot_be_read(tmp_path, way, save):
    odd = {
        "names": np.array(["a", "é"] * 99),
        "表": np.complex64([1j]),
        "hashes": np.uint64([2**63]),
    }
    archive = opened(way, as_npz(odd | {"table": np.eye(2)}, save), tmp_path)
    archive.set_tensor("table", [2.0])
    saved = FORMATS["npz"][1](archive.save_bytes("npz"))
    np.testing.assert_equal(saved, odd | {"table": [2]})
