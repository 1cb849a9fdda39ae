"""No command writes over a file that it reads, whatever that file is called."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import parsed, refusal, strewn

import strewn as sw

TABLE = np.ones((1000, 16), np.float32)


@pytest.fixture(autouse=True)
def _files(_in_a_fresh_folder):
    made = parsed("(int64[n] ids) => (float[n, 16] y) { y = Gather(table, ids) }")
    made.graph.initializer.append(numpy_helper.from_array(TABLE, "table"))
    onnx.save(made, "m.onnx", save_as_external_data=True, location="weights")
    np.savez("batch.npz", ids=[1])
    sw.save("shard.safetensors", {"table": TABLE})
    Path("index.json").write_text(json.dumps({"weight_map": {"table": "shard.safetensors"}}))


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("words", "victim", "output"),
    [
        (["run", "m.onnx", "batch.npz"], "batch.npz", "out.npz"),
        (["run", "m.onnx", "ids=batch.npz"], "batch.npz", "out.npz"),
        (["run", "m.onnx", "ids=1"], "m.onnx", "out.npy"),
        (["run", "m.onnx", "ids=1"], "weights", "out.npy"),
        (["quantize", "m.onnx"], "weights", "out.onnx"),
        (["quantize", "index.json"], "shard.safetensors", "out.safetensors"),
    ],
)
def test_an_output_that_is_an_input_is_refused(words, victim, output, link):
    link(victim, output)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "cannot be undone" in refusal(*words, "-o", output)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

    os.unlink(output)
    Path(output).write_text("an earlier result")
    strewn(*words, "-o", output)
    assert Path(output).read_bytes() != b"an earlier result"
