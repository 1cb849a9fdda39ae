"""safetensors, exchanged with the package of that name."""

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch

import strewn as sw
from support.compare import assert_same
from support.draw import Draw
from support.dtypes import ALL, TORCH, in_torch

SHAPES = [(), (0, 3), (5,), (3, 1, 7)]
METADATA = {"epoch": "3", "": "", 'quote " slash \\ line\n': "naïve 表 🙂"}


def samples():
    """Name to type and values, with names that JSON must escape."""
    draw = Draw(0)
    kinds = [(dtype, shape) for dtype in ALL for shape in SHAPES]
    return {f'{dtype} "表"\\{shape}': (dtype, draw.values(shape, dtype)) for dtype, shape in kinds}


def test_the_package_reads_our_files(tmp_path):
    draw, path, expected = Draw(1), tmp_path / "our modèle.safetensors", samples()
    tensors = {name: draw.tensor(values, dtype) for name, (dtype, values) in expected.items()}
    sw.save(path, tensors, METADATA)
    assert sw.Archive(tensors, METADATA).save_bytes() == path.read_bytes()
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata() == METADATA | {
            "strewn.format": "1",
            "format": "pt",
            "strewn.added": "format",
        }
        assert set(file.keys()) == set(expected)
        for name, (dtype, values) in expected.items():
            theirs = file.get_tensor(name)
            assert (theirs.dtype, theirs.shape) == (TORCH[dtype], values.shape)
            assert theirs.tolist() == values.tolist()


@pytest.mark.parametrize("way", ["load", "map", "load_bytes"])
def test_we_read_the_packages_files(tmp_path, way):
    path, expected = tmp_path / "theirs.safetensors", samples()
    tensors = {name: in_torch(values, dtype) for name, (dtype, values) in expected.items()}
    safetensors.torch.save_file(tensors, path, METADATA)
    with getattr(sw.Archive, way)(path.read_bytes() if way == "load_bytes" else path) as archive:
        assert archive.metadata() == METADATA
        loaded = archive.tensors()
    assert list(loaded) == sorted(expected, key=str.encode)
    for name, (dtype, values) in expected.items():
        assert_same(loaded[name], values, dtype)
        assert loaded[name].is_read_only == (way == "map")


def test_a_mapped_file_can_be_saved_over(tmp_path):
    path = str(tmp_path / "model.safetensors")
    sw.save(path, {"x": [1.5, 2.5]})
    mapped = sw.load(path, mapped=True)["x"]
    sw.save(path, {"x": mapped * 2})
    assert (mapped.tolist(), sw.load(path)["x"].tolist()) == ([1.5, 2.5], [3, 5])


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path = tmp_path / "model.safetensors"
    sw.save(path, {"x": [1.0]})
    with pytest.raises(sw.ArgumentError):
        sw.save(path, {"x": [2.0]}, {"epoch": 3})
    assert (list(tmp_path.iterdir()), sw.load(path)["x"].tolist()) == ([path], [1])


def test_every_truncation_is_refused():
    whole = safetensors.torch.save({"x": torch.ones(3)})
    for size in range(len(whole)):
        with pytest.raises(sw.FormatError):
            sw.Archive.load_bytes(whole[:size])


@pytest.mark.parametrize("bits", [8, 4])
def test_a_quantised_table_keeps_its_width_and_is_plain_bytes_to_others(tmp_path, bits):
    path, table = tmp_path / "table.safetensors", sw.quantize_rows(np.eye(3), bits)
    sw.save(path, {"table": table})
    loaded = sw.load(path, mapped=True)["table"]
    assert (loaded.quantized_bits, loaded.quantized_width) == (bits, 3)
    assert_same(loaded, safetensors.torch.load_file(path)["table"].numpy(), "u8")


@pytest.mark.parametrize("metadata", [{}, {"format": "pt"}, {"format": "np"}])
def test_the_format_key_is_the_users_or_is_added_unseen(tmp_path, metadata):
    sw.save(path := tmp_path / "model.safetensors", {"x": [1.0]}, metadata)
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata()["format"] == metadata.get("format", "pt")
    assert sw.Archive.load(path).metadata() == metadata


def test_the_name_that_marks_an_index_of_shards_is_not_saved(tmp_path):
    for values in ([1.5], [7, 2]):
        with pytest.raises(sw.ArgumentError, match="reserved"):
            sw.save(tmp_path / "model.npz", {"strewn.shards": values})
        with pytest.raises(sw.ArgumentError, match="reserved"):
            sw.Archive({"strewn.shards": values}).save_bytes()
    assert list(tmp_path.iterdir()) == []


def test_an_npz_with_a_longer_directory_than_can_be_read_is_not_saved():
    one = sw.tensor([1.0])
    archive = sw.Archive({f"{number:04}" + "x" * 65_000: one for number in range(1540)})
    with pytest.raises(sw.ArgumentError, match="the limit of an npz"):
        archive.save_bytes("npz")
