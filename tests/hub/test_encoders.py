"""Pretrained encoders give ONNX Runtime's results, in f32 and in int8."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from torch.nn import functional

import strewn as sw

MINILM = "Xenova/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
SHAPES = [(1, 3), (1, 40), (5, 17), (2, 130), (9, 33), (1, 512), (5, 17)]


def batch_of(size, length):
    """Texts of random words between [CLS] and [SEP], of which the first has no padding."""
    random = np.random.default_rng(length)
    lengths = np.array([length, *random.integers(3, length, size - 1, endpoint=True)])[:, None]
    places = np.arange(length)
    ids = np.where(places == lengths - 1, 102, random.integers(2000, 12000, (size, length)))
    ids[:, 0] = 101
    mask = (places < lengths).astype(np.int64)
    return dict(zip(INPUTS, [ids * mask, mask, mask * (places > lengths // 2)], strict=True))


def ours(graph, batch):
    return next(iter(graph.run(batch).values())).numpy()


def pairs_of_results(path):
    graph, session = sw.load_graph(path, mapped=True), onnxruntime.InferenceSession(path)
    for shape in SHAPES:
        batch = batch_of(*shape)
        yield batch, ours(graph, batch), session.run(None, batch)[0]


def count_of(operator, path):
    return [node.operator for node in sw.load_graph(path, mapped=True).plan()].count(operator)


def test_minilm_in_f32():
    path = hf_hub_download(MINILM, "onnx/model.onnx")
    counts = [count_of(name, path) for name in ("attention", "layer_norm", "packed_linear")]
    assert counts == [6, 13, 36]
    for _, result, expected in pairs_of_results(path):
        np.testing.assert_allclose(result, expected, atol=1e-4)


def assert_closer_than_to_f32(path):
    """A last bit that differs moves some values to the next code, and each layer adds to that.

    So two runtimes' results of an int8 MiniLM differ, but by less than quantising changed them.
    """
    exact = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model.onnx"))
    for batch, result, expected in pairs_of_results(path):
        lost = np.abs(exact.run(None, batch)[0] - expected).mean()
        assert np.abs(result - expected).mean() < lost


def test_minilm_in_int8():
    path = hf_hub_download(MINILM, "onnx/model_quantized.onnx")
    assert [count_of(name, path) for name in ("quantized_matmul", "gelu")] == [36, 0]
    assert_closer_than_to_f32(path)


def test_minilm_as_onnx_runtime_fuses_and_then_quantises_it(tmp_path):
    export, path = hf_hub_download(MINILM, "onnx/model.onnx"), tmp_path / "int8.onnx"
    fused = optimize_model(export, "bert", 12, 384, opt_level=0)
    fused.topological_sort()
    fused.model.opset_import.add(domain="com.microsoft", version=1)
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(fused.model, path, reduce_range=True, extra_options=options)
    assert "com.microsoft.QAttention" in [node.operator for node in sw.load_graph(path).nodes()]
    assert [count_of(name, path) for name in ("quantized_matmul", "gelu")] == [24, 0]
    assert_closer_than_to_f32(path)


@pytest.mark.parametrize("file", ["onnx/model.onnx", "onnx/model_quantized.onnx"])
def test_threads_and_a_stream_of_new_shapes_change_no_result(file):
    path = hf_hub_download(MINILM, file)
    batches = [batch_of(size, length) for size in (1, 2, 3, 4) for length in range(3, 53)]
    alone, shared = sw.load_graph(path, mapped=True), sw.load_graph(path, mapped=True)
    expected = [ours(alone, batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda batch: ours(shared, batch), batches)
        assert all(map(np.array_equal, results, expected))


class CrossEncoder(torch.nn.Module):
    """BERT with a classifier. The hub has this model's weights, and no export of it."""

    def __init__(self):
        super().__init__()
        self.config = json.loads(Path(hf_hub_download(CROSS_ENCODER, "config.json")).read_text())
        stored = sw.load(hf_hub_download(CROSS_ENCODER, "model.safetensors"))
        for name, tensor in stored.items():
            self.register_buffer(name.replace(".", "_"), torch.tensor(tensor.numpy()))

    def weights(self, name):
        return getattr(self, f"{name}_weight"), getattr(self, f"{name}_bias")

    def dense(self, name, x):
        return functional.linear(x, *self.weights(name))

    def norm(self, name, x):
        weights = self.weights(f"{name}_LayerNorm")
        return functional.layer_norm(x, weights[0].shape, *weights, self.config["layer_norm_eps"])

    def layer(self, name, x, seen):
        count = self.config["num_attention_heads"]
        split = (*x.shape[:2], count, self.config["hidden_size"] // count)
        heads = [
            self.dense(f"{name}_attention_self_{part}", x).view(split).transpose(1, 2)
            for part in ("query", "key", "value")
        ]
        mixed = functional.scaled_dot_product_attention(*heads, seen).transpose(1, 2).flatten(2)
        output = f"{name}_attention_output"
        x = self.norm(output, x + self.dense(f"{output}_dense", mixed))
        wide = functional.gelu(self.dense(f"{name}_intermediate_dense", x))
        return self.norm(f"{name}_output", x + self.dense(f"{name}_output_dense", wide))

    def forward(self, ids, mask, types):
        lookups = {"word": ids, "position": torch.arange(ids.shape[1]), "token_type": types}
        rows = [
            functional.embedding(at, getattr(self, f"bert_embeddings_{name}_embeddings_weight"))
            for name, at in lookups.items()
        ]
        x = self.norm("bert_embeddings", rows[0] + rows[1] + rows[2])
        for number in range(self.config["num_hidden_layers"]):
            x = self.layer(f"bert_encoder_layer_{number}", x, mask[:, None, None] != 0)
        return self.dense("classifier", self.dense("bert_pooler_dense", x[:, 0]).tanh())


@pytest.fixture(scope="module")
def cross_encoder(tmp_path_factory):
    path = tmp_path_factory.mktemp("cross-encoder") / "model.onnx"
    sample = tuple(map(torch.tensor, batch_of(2, 9).values()))
    sizes = {name: {0: "batch", 1: "length"} for name in INPUTS}
    torch.onnx.export(
        CrossEncoder(), sample, path, dynamo=False, input_names=INPUTS, dynamic_axes=sizes
    )
    return path


@pytest.mark.filterwarnings("ignore")
def test_the_cross_encoder_in_f32(cross_encoder):
    assert count_of("attention", cross_encoder) == 6
    for _, result, expected in pairs_of_results(cross_encoder):
        np.testing.assert_allclose(result, expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_the_cross_encoder_as_onnx_runtime_quantises_it(cross_encoder):
    path = cross_encoder.with_name("int8.onnx")
    # With 8 bits, ONNX Runtime's own sums would saturate on AVX2.
    quantize_dynamic(cross_encoder, path, per_channel=True, reduce_range=True)
    assert count_of("quantized_matmul", path) == 38
    for _, result, expected in pairs_of_results(path):
        np.testing.assert_allclose(result, expected, atol=0.25)  # of logits from -12 to 12
