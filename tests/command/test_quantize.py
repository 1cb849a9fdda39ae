"""`strewn quantize`."""

import copy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from program import refusal, sections, strewn, written

import strewn as sw
from workloads.exports.models import MODELS

RANDOM = np.random.default_rng(0)
WEIGHTS = {
    "counts": np.ones((2000, 16), np.int32),
    "dense": RANDOM.standard_normal((16, 16), np.float32),
    "narrow_table": RANDOM.standard_normal((2000, 1), np.float32),
    "step": np.float32([3]),
    "table": RANDOM.standard_normal((5000, 16), np.float32),
}


def quantized(*words):
    return dict(sections(strewn("quantize", *words))[""])


@pytest.mark.parametrize(("bits", "size"), [(8, "120 kB"), (4, "60 kB")])
@pytest.mark.parametrize("output", ["small.safetensors", "small.npz"])
def test_an_archives_large_tables_are_quantised_and_all_else_is_kept(bits, size, output):
    sw.save("weights.npz", WEIGHTS, {"epoch": "3"})
    report = quantized("weights.npz", output, "--bits", bits)
    archive = sw.Archive.load(output)
    tensors = archive.tensors()
    table = tensors.pop("table")
    assert (table.quantized_bits, archive.metadata()) == (bits, {"epoch": "3"})
    np.testing.assert_array_equal(table, sw.quantize_rows(WEIGHTS["table"], bits))
    np.testing.assert_equal(
        {name: tensor.numpy() for name, tensor in tensors.items()} | {"table": WEIGHTS["table"]},
        WEIGHTS,
    )
    error = np.abs(sw.dequantize_rows(table).numpy() - WEIGHTS["table"]).max()
    assert report == {
        "counts": "kept: it is no floating-point matrix",
        "dense": "kept: it has fewer than 1000 rows; see --min-rows",
        "narrow_table": "kept: its rows are too narrow to get smaller",
        "table": f"320 kB to {size}, largest error {error:.3g}",
    }


def test_tables_can_be_chosen_by_name_or_by_rows():
    np.savez("weights.npz", **WEIGHTS)

    def chosen(*options):
        quantized(*options, "weights.npz", "-o", "out.npz")
        return [name for name, tensor in sw.load("out.npz").items() if tensor.quantized_bits]

    assert chosen("--table", "dense", "--table", "narrow_table") == ["dense", "narrow_table"]
    assert chosen("--min-rows", 16) == ["table"]


def test_by_default_only_lookup_tables_are_packed():
    tables = ["bag.weight", "embed_tokens.weight", "emb_l.0.weight", "itemEmbedding", "users"]
    others = ["fc.weight", "lm_head.weight", "user_tower.0.weight", "embed.dense.weight", "w1"]
    others += ["members", "embed.2.weight", "table.0.0.first_moment", "table.exp_avg"]
    others += ["embedding.m", "embedding.v", "embedding.state", "embedding.ema", "bag.weight.z"]
    tables += ["state_embedding.weight", "emb_v"]
    matrices = dict.fromkeys(tables + others, WEIGHTS["table"][:1000])
    sw.save("all.safetensors", matrices | {"embed.2.bias": np.zeros(1000)})
    report = quantized("all.safetensors", "out.safetensors")
    packed = {name for name, tensor in sw.load("out.safetensors").items() if tensor.quantized_bits}
    assert packed == set(tables)
    assert {report[name] for name in others} == {
        "kept: its name is not that of a lookup table; see --table"
    }


def test_what_strewn_cannot_read_is_in_the_copy_too():
    np.savez("mixed.npz", names=["a"], ids=np.uint16([7]), **WEIGHTS)
    quantized("mixed.npz", "out.npz")
    with np.load("out.npz") as saved:
        assert (saved["names"].tolist(), saved["ids"].dtype) == (["a"], np.uint16)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["weights.npz", "./weights.npz"], "cannot be undone"),
        (["weights.npz", "out.onnx"], "must end in .safetensors or .npz"),
        (["weights.npz", "out.npz", "--table", "Table"], "Table: the file has no such tensor"),
        (["weights.npz", "out.npz", "--table", "step"], "step: it is no floating-point matrix"),
        (["weights.npz", "out.npz", "--min-rows", 5001], "has no table to quantise"),
        (["mixed.npz", "out.safetensors"], '"names" could not be read'),
        (["nan.npy", "out.npz"], "cannot quantise arr_0"),
        (["model.onnx", "out.npz"], "holds no graph"),
    ],
)
def test_a_refusal_changes_no_file(words, cause):
    np.savez("weights.npz", **WEIGHTS)
    np.savez("mixed.npz", names=["a"], **WEIGHTS)
    np.save("nan.npy", WEIGHTS["table"] * np.nan)
    written()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refusal("quantize", *words)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("name", MODELS)
def test_a_quantised_export_gives_pytorchs_scores_on_the_decoded_tables(exported, name, bits):
    model, path = exported(name)
    report = quantized(path, "small.onnx", "--bits", bits)
    model = copy.deepcopy(model)
    tables = {key: table for key, table in model.state_dict().items() if len(table) == 1000}
    assert {key for key, text in report.items() if not text.startswith("kept")} == set(tables)
    for table in tables.values():
        table[:] = torch.from_dlpack(sw.dequantize_rows(sw.quantize_rows(table, bits)))
    batch = model.draw(np.random.default_rng(1), 5)
    expected = model(*map(torch.from_numpy, batch.values())).detach().numpy()

    np.savez("batch.npz", **batch)
    strewn("run", "small.onnx", "batch.npz", "-o", "scores.npy")
    np.testing.assert_allclose(np.load("scores.npy"), expected, rtol=1e-4, atol=1e-4)
    onnx.checker.check_model("small.onnx", full_check=True)
    (theirs,) = onnxruntime.InferenceSession("small.onnx").run(None, batch)
    np.testing.assert_allclose(theirs, expected, rtol=1e-4, atol=1e-4)
    stored = {
        tensor.name: len(tensor.raw_data) for tensor in onnx.load("small.onnx").graph.initializer
    }
    assert {stored[key] for key in tables} == {24_000 if bits == 8 else 12_000}
    assert "dequantize_rows" not in strewn("inspect", "small.onnx")
    assert "no table to quantise" in refusal("quantize", "small.onnx", "again.onnx")


def test_a_table_that_a_product_reads_too_is_kept():
    tied = """(int64[n] ids) => (float[n, 3] y) <float[3, 3] table = {1, 2, 3, 4, 5, 6, 7, 8, 9}>
    { rows = Gather(table, ids) y = MatMul(rows, table) }"""
    message = refusal("quantize", written(tied), "out.onnx", "--table", "table")
    assert "table: the model does not use it for lookups alone" in message
