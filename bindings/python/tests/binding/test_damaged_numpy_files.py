"""npy and npz files that are damaged, lie about their sizes, or hold what Strewn does not."""

import contextlib
import io
import pickle
import struct
import zipfile
import zlib
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED

import numpy as np
import pytest
import torch

import strewn as sw
from support.numpy_files import each_way, header_of, npy, npy_with, opened, zipped

PAIR = npy(np.float32([1.5, 2.5]))
MEGABYTE = 1 << 20

BAD_NPY = {
    "pickled Python objects": npy(np.array([{}, None])),
    "structured array": npy(np.zeros(2, [("a", "i4"), ("b", "f4")])),
    "structured array; save": npy(np.zeros(2, [("表", "i4")]), (3, 0)),
    "raw records (V2)": npy(np.zeros(2, "V2")),
    "strings (U2)": npy(["ab"]),
    'type "c8"': npy(np.zeros(2, np.complex64)),
    "a u64 of 2^63 or more": npy(np.uint64([1, 2**63])),
    'type "M8[s]"': npy(np.zeros(2, "M8[s]")),
    'type "\\xff"': npy_with(header_of((), "\xff")),
    "version 4.0": PAIR[:6] + b"\4" + PAIR[7:],
    "its data ends at byte 136 of 135": PAIR[:-1],
    "its data ends at byte 4000000000": npy_with(header_of((10**6, 10**6))),
    "its header ends at byte 4294967307": b"\x93NUMPY\2\0\xff\xff\xff\xff{}",
    "the limit is 1048576": b"\x93NUMPY\2\0" + struct.pack("<I", 2**20 + 1) + b" " * (2**20 + 1),
    "136 bytes follow its array": PAIR + PAIR,
    "more than 2^56 elements": npy_with(header_of((2**62 + 2,)), bytes(8)),
    "a 64-bit integer": npy_with(header_of((2**64,))),
    "negative extent": npy_with(header_of((-1, -2)), bytes(8)),
    "at most 8 axes": npy_with(header_of((1,) * 9), bytes(4)),
    'have ")"': npy_with(header_of((2.5,))),
    "True or False": npy_with(header_of((), fortran_order=1), bytes(4)),
    "lacks descr, fortran_order or shape": npy_with("{'descr': '<f4', 'shape': ()}", bytes(4)),
    'repeated key "shape"': npy_with("{'shape': (), 'shape': (1,)}"),
    "text in quotes": npy_with("{'descr"),
    "its end": npy_with(header_of(()) + "+ {}", bytes(4)),
}


@contextlib.contextmanager
def little_memory():
    """An allocation of what a header asks for would be an OutOfMemoryError."""
    sw.trim_memory()
    sw.set_memory_limit(sw.memory_counters().live_bytes + 4 * MEGABYTE)
    try:
        yield
    finally:
        sw.set_memory_limit(0)


def beside_a_pair(bad, method=ZIP_STORED, **claims):
    return zipped({"bad.npy": bad, "pair.npy": PAIR}, method, **claims)


def assert_only_the_pair_is_read(way, contents, folder, cause):
    with little_memory():
        archive = opened(way, contents, folder)
    assert [tensor.tolist() for tensor in archive.tensors().values()] == [[1.5, 2.5]]
    assert cause in archive.unreadable()["bad"]
    with pytest.raises(sw.FormatError) as error:
        archive.tensor("bad")
    assert cause in str(error.value)


@each_way
@pytest.mark.parametrize("cause", BAD_NPY)
def test_a_bad_npy_is_refused_with_its_cause_alone_and_in_a_zip(tmp_path, way, cause):
    with little_memory(), pytest.raises(sw.FormatError, match="as npy: ") as error:
        opened(way, BAD_NPY[cause], tmp_path)
    assert cause in str(error.value)
    for method in (ZIP_STORED, ZIP_DEFLATED):
        assert_only_the_pair_is_read(way, beside_a_pair(BAD_NPY[cause], method), tmp_path, cause)


def promising(size, data):
    """A member whose two headers agree on `size` bytes of values, and that holds `data`."""
    header = npy_with(header_of((size,), "|u1"))
    return beside_a_pair(header + data, ZIP_DEFLATED, file_size=len(header) + size)


BAD_MEMBERS = {
    "signature of an npy file": lambda: beside_a_pair(b"a note"),
    "it is encrypted": lambda: beside_a_pair(PAIR, flag_bits=1),
    "method 12": lambda: beside_a_pair(PAIR, compress_type=ZIP_BZIP2),
    "checksum is wrong": lambda: beside_a_pair(PAIR, ZIP_DEFLATED, CRC=1),
    "136 are stored": lambda: beside_a_pair(PAIR, file_size=2**40),
    "runs into another member": lambda: beside_a_pair(PAIR, file_size=137, compress_size=137),
    "or into the directory": lambda: beside_a_pair(PAIR, header_offset=2**62),
    "zip header is damaged": lambda: beside_a_pair(PAIR, header_offset=1),
    "another name": lambda: beside_a_pair(PAIR).replace(b"bad.npy", b"bat.npy", 1),
    "it ends early": lambda: beside_a_pair(PAIR, ZIP_DEFLATED, compress_size=20),
    "data is damaged: invalid": lambda: beside_a_pair(b"\xff" * 9, compress_type=ZIP_DEFLATED),
    "inflates to less": lambda: promising(500 * MEGABYTE, bytes(MEGABYTE)),
    "inflates to more": lambda: promising(8, bytes(8 * MEGABYTE)),
    "past the limit": lambda: promising(2**50, bytes(8)),
}


@each_way
@pytest.mark.parametrize("cause", BAD_MEMBERS)
def test_a_bad_member_hides_no_other_and_gets_no_memory(tmp_path, way, cause):
    assert_only_the_pair_is_read(way, BAD_MEMBERS[cause](), tmp_path, cause)


def test_a_true_deflate_bomb_is_refused(tmp_path):
    size, header = 2048 * MEGABYTE, npy_with(header_of((2048 * MEGABYTE,), "|u1"))
    deflater = zlib.compressobj(wbits=-15)
    front, zeros = (
        deflater.compress(part) + deflater.flush(zlib.Z_FULL_FLUSH)
        for part in (header, bytes(MEGABYTE))
    )
    stream = front + zeros * 2048 + deflater.flush()
    contents = beside_a_pair(stream, compress_type=ZIP_DEFLATED, file_size=len(header) + size)
    assert_only_the_pair_is_read("load", contents, tmp_path, "past the limit of 100 times")


def test_the_members_of_a_file_share_the_limit():
    with zipfile.ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name in ("a", "b", "pair"):
            archive.writestr(name, PAIR)
        archive.getinfo("a").file_size = archive.getinfo("b").file_size = 600 * MEGABYTE
    causes = sw.Archive.load_bytes(file.getvalue()).unreadable()
    assert "inflates to less" in causes["a"]
    assert "past the limit" in causes["b"]


def test_members_cannot_share_their_bytes():
    inner = zipped({"pair.npy": PAIR})
    inner = inner[: inner.index(b"PK\1\2")]
    outer = npy(np.frombuffer(inner, np.uint8))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("bad.npy", outer)
        archive.writestr("pair.npy", PAIR)
        archive.getinfo("pair.npy").header_offset = file.getvalue().index(inner)
    assert_only_the_pair_is_read("load_bytes", file.getvalue(), None, "runs into another member")


def torch_file():
    torch.save({"x": torch.ones(2)}, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.npy", b"", "as npy: it is cut short"),
        ("a.npy", b"1,2\n3,4\n", "as npy: it does not start with the signature"),
        ("a.npy", pickle.dumps([1]), "as npy: it is a pickle"),
        ("a.npz", b"", "as npz: it is cut short or is no zip"),
        ("a.npz", zipped({"x.npy": npy(np.array([{}]))}), 'no member can be read; "x": .* pickled'),
        ("a.npz", zipped({"__metadata__.npy": PAIR}), "its name is reserved"),
        ("a.pt", torch_file(), "pickle from torch.save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(tmp_path, name, contents, cause):
    for way in ("load", "map"):
        with pytest.raises(sw.FormatError, match=f"{name}.*{cause}"):
            opened(way, contents, tmp_path, name)


WHOLE = {
    "npy": lambda: PAIR,
    "stored": lambda: beside_a_pair(PAIR),
    "deflated": lambda: beside_a_pair(PAIR, ZIP_DEFLATED),
    "ours": lambda: sw.Archive({"a": [1.5, 2.5], "b": [1.5, 2.5]}, {"c": "d"}).save_bytes("npz"),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_every_truncation_is_refused(kind):
    whole = WHOLE[kind]()
    for size in range(len(whole)):
        with pytest.raises(sw.FormatError):
            sw.Archive.load_bytes(whole[:size])


@pytest.mark.parametrize("kind", ["stored", "deflated", "ours"])
def test_no_changed_byte_of_a_zip_changes_a_value(kind):
    whole, counts = WHOLE[kind](), set()
    with little_memory():
        for at in range(len(whole)):
            for wrong in (0, 0x7F, 0xFF, whole[at] ^ 1):
                changed = whole[:at] + bytes([wrong]) + whole[at + 1 :]
                try:
                    tensors = sw.Archive.load_bytes(changed).tensors()
                except sw.FormatError:
                    tensors = {}
                assert all(tensor.tolist() == [1.5, 2.5] for tensor in tensors.values())
                counts.add(len(tensors))
    assert counts == {0, 1, 2}
