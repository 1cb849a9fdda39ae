import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import FLOATS


@trials(["i64"])
def test_edges_to_csr(draw):
    nodes, edges = draw.extent(empty=False), draw.count()
    sources, targets = (draw.ids((edges,), nodes) for _ in range(2))
    graph = sw.edges_to_csr(draw.index_tensor(sources), draw.index_tensor(targets), nodes)
    order = np.argsort(targets, kind="stable")
    assert_same(graph.order, order, "i64")
    assert_same(graph.neighbors, sources[order], "i64")
    assert_same(graph.offsets, np.searchsorted(targets[order], np.arange(nodes + 1)), "i64")


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@trials(FLOATS, small=10)
def test_aggregate(draw, reduce):
    sources, heads, width = draw.extent(empty=False), draw.between(1, 3), draw.between(1, 9)
    nodes, edges = draw.between(1, 50), draw.count(each=20 * heads * width)
    offsets, neighbors = draw.offsets(nodes, edges), draw.ids((edges,), sources)
    weights = draw.on_grid(draw.pick((edges,), (edges, heads)))

    def oracle(features, weights):
        factors = weights[:, None, None] if weights.ndim == 1 else weights[:, :, None]
        inboxes = (features[neighbors] * factors).split(np.diff(offsets).tolist())
        results = [getattr(inbox, reduce if len(inbox) else "sum")(0) for inbox in inboxes]
        return torch.stack([at[0] if isinstance(at, tuple) else at for at in results])

    def ours(features, weights):
        return sw.aggregate(
            features, draw.index_tensor(offsets), draw.index_tensor(neighbors), weights, reduce
        )

    check(draw, ours, oracle, draw.on_grid((sources, heads, width)), weights)


def test_aggregate_makes_no_copy_of_the_features_for_each_edge():
    nodes, edges, width = 1000, 200_000, 256
    rng = np.random.default_rng(0)
    graph = sw.edges_to_csr(*rng.integers(0, nodes, (2, edges)), nodes)
    features = sw.tensor(rng.random((nodes, width), np.float32), requires_grad=True)
    weights = sw.tensor(rng.random(edges, np.float32), requires_grad=True)
    for reduce in ("sum", "mean", "max"):
        sw.reset_peak_memory()
        before = sw.memory_counters().live_bytes
        sw.grad(
            sw.aggregate(features, graph.offsets, graph.neighbors, weights, reduce),
            [features, weights],
        )
        assert sw.memory_counters().peak_bytes - before < edges * width * 4 / 8
