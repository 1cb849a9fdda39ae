"""Models that other projects wrote, in STREWN_TEST_DATA."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from building import assert_same, run, run_reference
from onnx import numpy_helper

import strewn as sw

FOLDER = Path(os.environ.get("STREWN_TEST_DATA", "")) / "onnx-models"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="STREWN_TEST_DATA has no onnx-models")


def draw(declared, rng):
    """Integers are -1 or 0, which index any axis."""
    tensor = declared.type.tensor_type
    shape = [dim.dim_value if dim.HasField("dim_value") else 2 for dim in tensor.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    values = rng.standard_normal(shape) if dtype.kind == "f" else rng.integers(-1, 1, shape)
    return np.asarray(values).astype(dtype)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize(
    "path",
    [*sorted(FOLDER.glob("burn-onnx/*.onnx")), FOLDER / "tiny-random-lfm2/decoder.onnx"],
    ids=lambda path: path.stem,
)
def test_results_are_onnx_runtimes(path, mapped):
    model, graph = onnx.load(path), sw.load_graph(path, mapped=mapped)
    weights = {tensor.name for tensor in model.graph.initializer}
    rng = np.random.default_rng(0)
    for _ in range(4):
        inputs = {x.name: draw(x, rng) for x in model.graph.input if x.name not in weights}
        assert_same(run(graph, inputs), run_reference(model, inputs), atol=1e-5)


def test_an_embedding_of_opset_6_gives_its_stored_output():
    folder = FOLDER / "pytorch-embedding"
    ids, rows = (
        numpy_helper.to_array(onnx.load_tensor(folder / f"{name}_0.pb"))
        for name in ("input", "output")
    )
    assert_same(run(sw.load_graph(folder / "model.onnx"), {"0": ids}), [rows], 0, 0)


@pytest.mark.parametrize("mapped", [False, True])
def test_a_sentence_splitter_of_three_lstms_gives_onnx_runtimes_results(mapped):
    path = FOLDER / "nnsplit-en/model.onnx"
    graph = sw.load_graph(path, mapped=mapped)
    text = np.frombuffer(b"this is a test this is another test and here is the last one", np.uint8)
    for shape in [(1, 60), (2, 30), (6, 10), (3, 20), (2, 30)]:
        inputs = {"input": text.reshape(shape).copy()}
        assert_same(run(graph, inputs), run_reference(onnx.load(path), inputs), 1e-4, 1e-4)


def test_a_trained_sasrec_gives_onnx_runtimes_scores():
    path = FOLDER.parent / "sasrec/sasrec-ml1m.onnx"
    graph, rng = sw.load_graph(path), np.random.default_rng(0)
    for padding in [0, 120, 199]:
        inputs = {"ids": rng.integers(1, 3417, (1, 200)) * (np.arange(200) >= padding)}
        assert_same(run(graph, inputs), run_reference(onnx.load(path), inputs), 1e-4, 1e-4)
