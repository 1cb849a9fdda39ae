"""Sorting, selecting, counting and searching. Keys are distinct, so peers may sort unstably."""

import functools
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.inputs import SKEWED, UNIFORM, Array, Sets
from harness.peers import UNCHECKED, jax, jnp, torch
from workloads.family.entries import Entries, cases

COUNT = 500_000


def _sort(*shape: int) -> Entries:
    entries = Entries(sw.sort, inputs.distinct_keys(*shape))
    entries.numpy("sort, unstable", np.sort)
    entries.torch("sort", lambda x: x.sort().values)
    return entries


def _argsort(*shape: int) -> Entries:
    entries = Entries(sw.argsort, inputs.distinct_keys(*shape))
    entries.numpy("argsort, unstable", np.argsort)
    entries.torch("argsort", lambda x: x.argsort())
    return entries


def _numpy_inverse(order: Array, positions: Array) -> Array:
    inverse = np.empty_like(order)
    np.put_along_axis(inverse, order, positions, -1)
    return inverse


def _torch_inverse(order: Any, positions: Any) -> Any:
    return torch.empty_like(order).scatter_(-1, order, positions.expand_as(order))


def _rank() -> Entries:
    keys, positions = inputs.distinct_keys(COUNT), np.arange(COUNT)
    entries = Entries(sw.rank, keys)
    entries.numpy("argsort, put", lambda x: _numpy_inverse(x.argsort(), positions))
    entries.torch("argsort, scatter_", lambda x, n: _torch_inverse(x.argsort(), n), keys, positions)
    return entries


def _inverses() -> Entries:
    rows, size = 500, 1000
    random, positions = np.random.default_rng(0), np.arange(size)
    ordered = np.tile(positions, (rows, 1))
    orders = Sets(tuple(random.permuted(ordered, axis=1) for _ in range(inputs.SET_COUNT)))
    entries = Entries(sw.invert_permutation, orders)
    entries.numpy("put_along_axis", lambda order: _numpy_inverse(order, positions))
    entries.torch("scatter_", _torch_inverse, orders, positions)
    nodes = "out = ScatterElements<axis=1>(numbers, order, numbers)"
    entries.onnx("ScatterElements", nodes, numbers=ordered, order=orders)
    return entries


def _numpy_top_k(data: Array, k: int) -> tuple[Array, Array]:
    chosen = data.argpartition(-k)[:, -k:]
    positions = np.take_along_axis(chosen, np.take_along_axis(-data, chosen, 1).argsort(), 1)
    return np.take_along_axis(data, positions, 1), positions


def _top_k(rows: int, columns: int, k: int) -> Entries:
    keys = inputs.distinct_keys(rows, columns)
    entries = Entries(functools.partial(sw.top_k, k=k), keys)
    entries.torch("topk", lambda x: x.topk(k))
    entries.jax("top_k", lambda x: jax.lax.top_k(x, k))
    entries.numpy("argpartition", lambda x: _numpy_top_k(x, k))
    entries.onnx("TopK", "out, out_positions = TopK(data, k)", data=keys, k=np.array([k]))
    return entries


def _top_k_excluding() -> Entries:
    rows, columns, k = 64, 20_000, 10
    keys, seen = inputs.distinct_keys(rows, columns), inputs.ids(UNIFORM, columns, rows, 100)
    entries = Entries(lambda x, i: sw.top_k(x, k, excluded=i), keys, seen)

    def in_jax(x: Any, i: Any) -> Any:
        return jax.lax.top_k(x.at[jnp.arange(rows)[:, None], i].set(-np.inf, **UNCHECKED), k)

    entries.torch("scatter, topk", lambda x, i: x.scatter(1, i, -np.inf).topk(k))
    entries.jax("at.set, top_k", in_jax)
    entries.onnx(
        "ScatterElements, TopK",
        "left = ScatterElements<axis=1>(data, seen, lowest)\nout, out_positions = TopK(left, k)",
        data=keys,
        seen=seen,
        lowest=np.full(seen.members[0].shape, -np.inf, np.float32),
        k=np.array([k]),
    )
    return entries


def _unique(distribution: str) -> Entries:
    """The ids span a table many times their number, too wide for counting them to pay."""
    entries = Entries(sw.unique, inputs.ids(distribution, 1 << 22, 200_000))
    entries.numpy("unique", lambda i: np.unique(i, return_inverse=True, return_counts=True))
    entries.torch("unique", lambda i: i.unique(return_inverse=True, return_counts=True))
    return entries


def _bincount(weighted: bool, distribution: str) -> Entries:
    bins = 10_000
    ids = inputs.ids(distribution, bins, COUNT)
    operands = [ids, inputs.values(COUNT)] if weighted else [ids]
    entries = Entries(functools.partial(sw.bincount, bins=bins), *operands)

    def in_jax(i: Any, weights: Any = 1) -> Any:
        return jnp.zeros(bins, np.float32 if weighted else np.int32).at[i].add(weights, **UNCHECKED)

    entries.numpy("bincount", functools.partial(np.bincount, minlength=bins))
    entries.torch("bincount", lambda *given: torch.bincount(*given, minlength=bins))
    entries.jax("at.add", in_jax)
    return entries


def _cumsum(axis: int, *shape: int) -> Entries:
    data = inputs.values(*shape)
    entries = Entries(functools.partial(sw.cumsum, axis=axis), data)
    entries.torch("cumsum", lambda x: x.cumsum(axis))
    entries.jax("cumsum", lambda x: x.cumsum(axis))
    entries.numpy("cumsum", lambda x: x.cumsum(axis))
    entries.onnx("CumSum", "out = CumSum(data, axis)", data=data, axis=np.array([axis]))
    return entries


def _searchsorted(size: int) -> Entries:
    edges = np.sort(inputs.keys(size).members[0])
    entries = Entries(sw.searchsorted, edges, inputs.keys(200_000), unread=[0])
    entries.numpy("searchsorted", np.searchsorted)
    entries.torch("searchsorted", lambda x, v: torch.searchsorted(x, v))
    entries.jax("searchsorted", lambda x, v: jnp.searchsorted(x, v, method="scan_unrolled"))
    return entries


_cases = functools.partial(cases, "order")

CASES = [
    *_cases("sort, 500k", _sort, COUNT, backward=True),
    *_cases("sort, rows of 2k×250", _sort, 2000, 250),
    *_cases("argsort, rows of 2k×250", _argsort, 2000, 250),
    *_cases("rank, 500k", _rank),
    *_cases("invert_permutation, rows of 500×1k", _inverses),
    *_cases("top_k, 10 a row of 64×20k", _top_k, 64, 20_000, 10, backward=True),
    *_cases("top_k, 1k of 500k", _top_k, 1, COUNT, 1000),
    *_cases("top_k, 10 a row of 64×20k, 100 excluded", _top_k_excluding),
    *_cases("unique, 200k ids", _unique, UNIFORM),
    *_cases("unique, 200k ids, skewed", _unique, SKEWED),
    *_cases("bincount, 500k ids in 10k", _bincount, False, UNIFORM),
    *_cases("bincount, 500k weights in 10k", _bincount, True, UNIFORM),
    *_cases("cumsum, 1M", _cumsum, 0, 10**6, backward=True),
    *_cases("cumsum, columns of 10k×100", _cumsum, 0, 10_000, 100),
    *_cases("searchsorted, 200k in 64", _searchsorted, 64),
    *_cases("searchsorted, 200k in 100k", _searchsorted, 10**5),
]
