"""The peers' ways to gather rows and to sum their gradients, and both as one workload."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import strewn as sw
from gpu.peers import cupy, in_cupy, in_jax, in_torch
from harness import inputs
from harness.contest import Workload
from harness.contestant import Contestant
from harness.inputs import UNIFORM, Array, Sets
from harness.ours import in_strewn
from harness.peers import UNCHECKED, jax_take, jnp, torch
from workloads.bag import Bags, torch_pool
from workloads.lookup import take_bytes


def take_peers(table: Array, ids: Sets) -> Iterator[Contestant]:
    """Every peer's way to gather rows."""
    yield in_torch("index_select", torch.index_select, table, 0, ids)
    yield in_torch("embedding", torch.embedding, table, ids)
    yield in_torch("indexing", torch.Tensor.__getitem__, table, ids)
    yield in_cupy("take", cupy().ndarray.take, table, ids, 0)
    yield in_jax("take", jax_take, table, ids)


def bag_peers(bags: Bags, table: Array, ids: Sets, mode: str) -> Iterator[Contestant]:
    """Only PyTorch has a bag, but XLA fuses a gather into its reduction."""
    grid = inputs.reshaped(ids, bags.count, bags.size)
    closed = np.arange(bags.count + 1) * bags.size
    yield in_torch("embedding_bag", torch_pool(mode), table, ids, closed)
    yield in_torch(
        f"embedding, {mode}", lambda x, i: getattr(torch.embedding(x, i), mode)(1), table, grid
    )
    yield in_cupy(f"take, {mode}", lambda x, i: getattr(x.take(i, 0), mode)(1), table, grid)
    yield in_jax(f"take, {mode}", lambda x, i: getattr(jax_take(x, i), mode)(1), table, grid)


def _torch_embedding_sum(rows: int, gradient: Any, ids: Any) -> Any:
    return torch.ops.aten.embedding_dense_backward.default(gradient, ids, rows, -1, False)


def _torch_index_sum(rows: int, gradient: Any, ids: Any) -> Any:
    return gradient.new_zeros(rows, gradient.shape[1]).index_add_(0, ids, gradient)


def _torch_scatter_sum(rows: int, gradient: Any, ids: Any) -> Any:
    total = gradient.new_zeros(rows, gradient.shape[1])
    return total.scatter_add_(0, ids[:, None].expand_as(gradient), gradient)


def _cupy_sum(rows: int, gradient: Any, ids: Any) -> Any:
    total = cupy().zeros((rows, gradient.shape[1]), gradient.dtype)
    cupy().add.at(total, ids, gradient)
    return total


def _jax_sum(rows: int, gradient: Any, ids: Any) -> Any:
    return jnp.zeros((rows, gradient.shape[1]), gradient.dtype).at[ids].add(gradient, **UNCHECKED)


def backward_peers(rows: int, gradient: Array, ids: Sets) -> Iterator[Contestant]:
    """The scatter-add itself. All but the first use atomics."""
    yield in_torch("embedding backward", _torch_embedding_sum, rows, gradient, ids)
    yield in_torch("index_add_", _torch_index_sum, rows, gradient, ids)
    yield in_torch("scatter_add_", _torch_scatter_sum, rows, gradient, ids)
    yield in_cupy("add.at", _cupy_sum, rows, gradient, ids)
    yield in_jax("at.add", lambda g, i: _jax_sum(rows, g, i), gradient, ids)


def _both_peers(table: Array, ids: Sets, gradient: Array) -> Iterator[Contestant]:
    rows, operands = len(table), (table, ids, gradient)
    yield in_torch(
        "embedding and backward",
        lambda x, i, g: (torch.embedding(x, i), _torch_embedding_sum(rows, g, i)),
        *operands,
    )
    yield in_torch(
        "index_select, index_add_",
        lambda x, i, g: (x.index_select(0, i), _torch_index_sum(rows, g, i)),
        *operands,
    )
    yield in_cupy("take, add.at", lambda x, i, g: (x.take(i, 0), _cupy_sum(rows, g, i)), *operands)
    yield in_jax("take, at.add", lambda x, i, g: (jax_take(x, i), _jax_sum(rows, g, i)), *operands)


def _strewn_both(table: sw.Tensor, ids: sw.Tensor, gradient: sw.Tensor) -> Any:
    out = sw.take(table, ids)
    return out, *sw.grad(out, table, gradient)


def both(rows: int, width: int, count: int, distribution: str) -> Workload:
    """A lookup, then the table's dense gradient."""
    table, ids = inputs.values(rows, width), inputs.ids(distribution, rows, count)
    gradient = inputs.gradient(count, width)
    our_table, our_gradient = sw.tensor(table, requires_grad=True), sw.tensor(gradient)

    def on_ids(other: str) -> Contestant:
        return in_strewn(_strewn_both, our_table, inputs.ids(other, rows, count), our_gradient)

    return Workload(
        ours=on_ids(distribution),
        peers=lambda: _both_peers(table, ids, gradient),
        fewest_bytes=take_bytes(table, ids) + gradient.nbytes + table.nbytes,
        on_ids=on_ids if distribution == UNIFORM else None,
    )
