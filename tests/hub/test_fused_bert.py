"""MiniLM, after ONNX Runtime's optimiser has fused it, serves and trains as its export does."""

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

import strewn as sw

HEADS, WIDTH = 12, 384
TUNED = ["embeddings.word_embeddings.weight", "encoder.layer.2.output.LayerNorm.weight"]
# The optimiser's option, and the operator that it leads to.
VARIANTS = {
    "enable_attention": "com.microsoft.Attention",
    "use_multi_head_attention": "com.microsoft.MultiHeadAttention",
    "enable_gelu_approximation": "com.microsoft.FastGelu",
}


@pytest.fixture(scope="module")
def export():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def fused(export, option):
    options = FusionOptions("bert")
    setattr(options, option, True)
    model = optimize_model(export, "bert", HEADS, WIDTH, options, opt_level=0)
    model.topological_sort()
    return model.model.SerializeToString()


def batch_of(lengths):
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    ids = np.random.default_rng(0).integers(1000, 30000, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def states(graph, batch):
    return graph.run(batch)["last_hidden_state"]


def assert_agrees(graph, model, batch):
    (wanted,) = onnxruntime.InferenceSession(model).run(None, batch)
    np.testing.assert_allclose(states(graph, batch).numpy(), wanted, atol=1e-4)


@pytest.mark.parametrize("option", VARIANTS)
def test_results_are_onnx_runtimes(export, option):
    model = fused(export, option)
    graph = sw.Graph.load_bytes(model)
    assert [node.operator for node in graph.nodes()].count(VARIANTS[option]) == 6
    for lengths in [[9], [16, 3, 11], [40, 25]]:
        assert_agrees(graph, model, batch_of(lengths))


def test_it_fine_tunes_as_its_export_does_and_saves_for_onnx_runtime(export):
    batch = batch_of([12, 7])
    graphs = [sw.load_graph(export), sw.Graph.load_bytes(fused(export, "enable_attention"))]
    targets = np.random.default_rng(1).standard_normal((2, 12, WIDTH), np.float32)
    changes = []
    for graph in graphs:
        for name in TUNED:
            graph.set_trainable(name)
        before = [graph.initializers()[name].numpy().copy() for name in TUNED]
        optimizer = sw.optim.SGD(graph.parameters(), 1.0)
        for _ in range(3):
            sw.squared_loss(states(graph, batch), targets).backward()
            optimizer.step()
        after = [graph.initializers()[name].numpy() for name in TUNED]
        changes.append([new - old for new, old in zip(after, before, strict=True)])
    for wanted, change in zip(*changes, strict=True):
        assert np.abs(wanted).max() > 1e-3
        np.testing.assert_allclose(change, wanted, atol=1e-5)
    assert_agrees(graphs[1], graphs[1].save_bytes(), batch)
