"""npy and npz bytes made without the library, and the three ways to open them."""

import io
import struct
import zipfile

import numpy as np
import pytest

import strewn as sw

each_way = pytest.mark.parametrize("way", ["load", "map", "load_bytes"])


def opened(way, contents, folder, name="file"):
    if way == "load_bytes":
        return sw.Archive.load_bytes(contents)
    path = folder / name
    path.unlink(missing_ok=True)  # an earlier mapping keeps the old file
    path.write_bytes(contents)
    return getattr(sw.Archive, way)(path)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def npy_with(header, data=b""):
    text = header.encode("latin-1")
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + data


def header_of(shape, descr="<f4", fortran_order=False):
    return f"{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n"


def zipped(members, method=zipfile.ZIP_STORED, **claims):
    """`claims` are fields of the first member that the directory lies about."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
        for field, value in claims.items():
            setattr(archive.filelist[0], field, value)
    return file.getvalue()


def assert_equal(tensor, array):
    ours = tensor.numpy()
    assert (ours.dtype, ours.shape) == (array.dtype.newbyteorder("="), array.shape)
    assert ours.tobytes() == array.astype(ours.dtype).tobytes()
