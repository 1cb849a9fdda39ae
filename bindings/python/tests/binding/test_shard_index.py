"""Checkpoints as Hugging Face shards them, and as its cache links them."""

import json

import numpy as np
import pytest
import safetensors.numpy

import strewn as sw

SHARDS = {
    "model-1.safetensors": {"c": np.float32([1, 2]), "a": np.uint16([3])},
    "model-2.safetensors": {"b": np.float32([[4]])},
}
INDEX = "model.safetensors.index.json"
WHOLE = {"a": [3], "b": [[4]], "c": [1, 2]}


def checkpoint(folder, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    for file, tensors in SHARDS.items():
        safetensors.numpy.save_file(tensors, folder / file, {"format": "pt"})
    files = {name: file for file, tensors in SHARDS.items() for name in tensors} | changes
    index = {"metadata": {"total_size": 14, "weight_map": {"x": 1}}, "weight_map": files}
    (folder / INDEX).write_text(json.dumps(index, indent=2))
    return folder / INDEX


def cached(top, **changes):
    index = checkpoint(top / "snapshots/main", **changes)
    (top / "blobs").mkdir()
    for number, file in enumerate(list(index.parent.iterdir())):
        file.rename(top / f"blobs/{number}")
        file.symlink_to(f"../../blobs/{number}")
    return index


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("place", [checkpoint, cached])
def test_an_index_gives_the_tensors_of_all_its_shards(tmp_path, place, mapped):
    tensors = sw.load(place(tmp_path), mapped=mapped)
    assert {name: tensor.tolist() for name, tensor in tensors.items()} == WHOLE
    assert {tensor.is_read_only for tensor in tensors.values()} == {mapped}


def test_shards_are_saved_as_one_file_and_never_over_their_index(tmp_path):
    archive = sw.Archive.load(index := checkpoint(tmp_path))
    assert archive.metadata() == {"format": "pt"}
    assert safetensors.numpy.load(archive.save_bytes())["a"].dtype == np.uint16
    with pytest.raises(sw.ArgumentError, match="index of shards"):
        archive.save(index)
    with pytest.raises(sw.FormatError, match="open its path"):
        sw.Archive.load_bytes(index.read_bytes())


@pytest.mark.parametrize("place", [checkpoint, cached])
@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("../private", "outside the model's folder"),
        ("{top}/private", "outside the model's folder"),
        ("link", "a link out of the model's folder"),
        ("absent", "No such file"),
        ("model-1.safetensors", 'has no tensor "b"'),
        (INDEX, "as safetensors"),
        (7, "no file's name"),
    ],
)
def test_an_index_reaches_only_its_own_shards(tmp_path, place, location, cause):
    sw.save(tmp_path / "private", {"b": [9.0]})
    if isinstance(location, str):
        location = location.format(top=tmp_path)
    index = place(tmp_path / "model", b=location)
    (index.parent / "link").symlink_to(tmp_path / "private")
    with pytest.raises((sw.FormatError, sw.FileError), match=cause):
        sw.load(index)


@pytest.mark.parametrize(("text", "cause"), [('{"width": 3}', "no .weight_map"), ("{ a", "JSON")])
def test_other_json_is_named(tmp_path, text, cause):
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(sw.FormatError, match=cause):
        sw.load(tmp_path / "config.json")
