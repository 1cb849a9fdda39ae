"""Real sentence-transformers models give that package's vectors."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from exporting import export
from huggingface_hub import snapshot_download
from samples import banking77, glosses, random_texts
from sentence_transformers import SentenceTransformer

import strewn as sw

TEXTS = [*glosses(600), *random_texts(60), " ".join(glosses(1000)), ""]


def download(name, *patterns):
    return Path(snapshot_download(name, allow_patterns=["*.json", *patterns]))


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.fixture(scope="module")
def minilm(tmp_path_factory):
    """Its settings, with its ONNX exports."""
    original = download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    folder = shutil.copytree(original, tmp_path_factory.mktemp("hub") / "minilm")
    exports = download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", "onnx/model_quantized.onnx")
    (folder / "onnx").symlink_to(exports / "onnx")
    texts = TEXTS + [text for text, _ in banking77()[::100]]
    return folder, texts, SentenceTransformer(str(original)).encode(texts)


def test_minilm(minilm):
    folder, texts, expected = minilm
    vectors = sw.Embedder.load(folder).embed(texts).numpy()
    assert cosines(vectors, expected).min() > 0.9999
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_minilm_in_8_bits(minilm):
    folder, texts, expected = minilm
    found = cosines(
        sw.Embedder.load(folder / "onnx/model_quantized.onnx").embed(texts).numpy(), expected
    )
    assert found.mean() > 0.98
    assert found.min() > 0.9


def test_a_folder_in_the_cache_of_the_hub_with_no_list_of_modules(minilm):
    _, texts, expected = minilm
    embedder = sw.Embedder.load(download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    assert cosines(embedder.embed(texts[:100]).numpy(), expected[:100]).min() > 0.9999


def test_the_multilingual_minilm(tmp_path):
    original = download(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "model.safetensors"
    )
    model = SentenceTransformer(str(original))
    folder = shutil.copytree(
        original, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors")
    )
    export(model, folder / "onnx/model.onnx")
    assert (
        cosines(sw.Embedder.load(folder).embed(TEXTS).numpy(), model.encode(TEXTS)).min() > 0.9999
    )
