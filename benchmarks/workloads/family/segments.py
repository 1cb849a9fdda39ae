"""Segments, by offsets and by unsorted ids. Peers get whichever form they like, ready made."""

import functools
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.inputs import SKEWED, UNIFORM, Array, Sets
from harness.peers import UNCHECKED, jax, jax_take, jnp, torch
from workloads.bag import torch_pool
from workloads.family.entries import Entries, cases
from workloads.family.scatters import TORCH_NAMES, UFUNCS, spread

ROWS = 100_000
SEGMENTS = 10_000
WIDTH = 32
HEADS = 8
# Below all the data, so that every library can start a maximum from it.
EMPTY = {"sum": 0, "mean": 0, "max": -1}


def _offsets(ids: Array) -> Array:
    return np.concatenate([[0], np.bincount(ids, minlength=SEGMENTS).cumsum()])


def _runs() -> tuple[Sets, Sets]:
    """Sorted ids and their offsets. No run is empty, which `reduceat` would get wrong."""
    drawn = inputs.ids(UNIFORM, SEGMENTS, ROWS - SEGMENTS).members
    ids = [np.sort(np.append(member, np.arange(SEGMENTS))) for member in drawn]
    return Sets(tuple(ids)), Sets(tuple(map(_offsets, ids)))


def _torch_scatter(reduce: str, data: Any, ids: Any) -> Any:
    out = data.new_full((SEGMENTS, data.shape[1]), EMPTY[reduce])
    name = TORCH_NAMES[reduce]
    return out.scatter_reduce_(0, spread(ids, data), data, name, include_self=reduce != "mean")


def _jax_scatter(reduce: str, data: Any, ids: Any, in_order: bool) -> Any:
    if reduce == "mean":
        counts = _jax_scatter("sum", jnp.ones_like(data[:, :1]), ids, in_order)
        return _jax_scatter("sum", data, ids, in_order) / jnp.maximum(counts, 1)
    places = jnp.full((SEGMENTS, data.shape[1]), EMPTY[reduce], data.dtype).at[ids]
    update = places.max if reduce == "max" else places.add
    return update(data, indices_are_sorted=in_order, **UNCHECKED)


def _scatter_peers(entries: Entries, reduce: str, data: Array, ids: Sets, in_order: bool) -> None:
    def index_add(x: Any, i: Any) -> Any:
        return x.new_zeros(SEGMENTS, WIDTH).index_add_(0, i, x)

    entries.torch("scatter_reduce_", functools.partial(_torch_scatter, reduce), data, ids)
    if reduce == "sum":
        entries.torch("index_add_", index_add, data, ids)
    entries.jax(f"segment {reduce}", lambda x, i: _jax_scatter(reduce, x, i, in_order), data, ids)


def _by_offsets(reduce: str) -> Entries:
    data, (ids, offsets) = inputs.values(ROWS, WIDTH), _runs()
    entries = Entries(functools.partial(sw.segment_reduce, reduce=reduce), data, offsets)
    _scatter_peers(entries, reduce, data, ids, in_order=True)
    entries.torch("embedding_bag", torch_pool(reduce), data, np.arange(ROWS), offsets)
    entries.torch(
        "segment_reduce", lambda x, o: torch.segment_reduce(x, reduce, offsets=o, unsafe=True)
    )
    if reduce in UFUNCS:
        entries.numpy("reduceat", lambda x, o: UFUNCS[reduce].reduceat(x, o[:-1]))
    return entries


def _by_ids(reduce: str, distribution: str) -> Entries:
    data, ids = inputs.values(ROWS, WIDTH), inputs.ids(distribution, SEGMENTS, ROWS)
    ours = functools.partial(
        sw.unsorted_segment_reduce, segments=SEGMENTS, reduce=reduce, fill_value=EMPTY[reduce]
    )
    entries = Entries(ours, data, ids)
    _scatter_peers(entries, reduce, data, ids, in_order=False)
    return entries


def _grouping(ids: Array) -> tuple[Array, Array]:
    """On 16-bit keys, NumPy's stable sort is a radix sort."""
    return _offsets(ids), ids.astype(np.uint16).argsort(kind="stable")


def _group_by_id(distribution: str) -> Entries:
    ids = inputs.ids(distribution, SEGMENTS, ROWS)
    entries = Entries(functools.partial(sw.group_by_id, segments=SEGMENTS), ids)

    def in_torch(i: Any) -> Any:
        return (i + 1).bincount(minlength=SEGMENTS + 1).cumsum(0), i.argsort(stable=True)

    entries.numpy("bincount, argsort", _grouping)
    entries.torch("bincount, argsort", in_torch)
    return entries


def _by_grouping(distribution: str) -> Entries:
    data, ids = inputs.values(ROWS, WIDTH), inputs.ids(distribution, SEGMENTS, ROWS)
    offsets, order = map(Sets, zip(*map(_grouping, ids.members), strict=True))
    entries = Entries(sw.segment_reduce, data, offsets, order)
    _scatter_peers(entries, "sum", data, ids, in_order=False)
    entries.torch("embedding_bag", torch_pool("sum"), data, order, offsets)
    return entries


def _torch_softmax(data: Any, ids: Any) -> Any:
    powers = (data - _torch_scatter("max", data.detach(), ids).index_select(0, ids)).exp_()
    return powers / _torch_scatter("sum", powers, ids).index_select(0, ids)


def _jax_softmax(data: Any, ids: Any, in_order: bool) -> Any:
    largest = jax.lax.stop_gradient(_jax_scatter("max", data, ids, in_order))
    powers = jnp.exp(data - jax_take(largest, ids))
    return powers / jax_take(_jax_scatter("sum", powers, ids, in_order), ids)


def _softmax(distribution: str | None = None) -> Entries:
    data = inputs.values(ROWS, HEADS)
    if distribution:
        ids = inputs.ids(distribution, SEGMENTS, ROWS)
        ours = functools.partial(sw.unsorted_segment_softmax, segments=SEGMENTS)
        entries = Entries(ours, data, ids)
    else:
        ids, offsets = _runs()
        entries = Entries(sw.segment_softmax, data, offsets)
    entries.torch("scatters and gathers", _torch_softmax, data, ids)
    in_jax = functools.partial(_jax_softmax, in_order=not distribution)
    entries.jax("scatters and gathers", in_jax, data, ids)
    return entries


_cases = functools.partial(cases, "segment")
_SIZES = "100k×32 into 10k"

CASES = [
    *_cases(f"segment_reduce sum, {_SIZES}", _by_offsets, "sum", backward=True),
    *_cases(f"segment_reduce mean, {_SIZES}", _by_offsets, "mean"),
    *_cases(f"segment_reduce max, {_SIZES}", _by_offsets, "max", backward=True),
    *_cases(f"unsorted sum, {_SIZES}", _by_ids, "sum", UNIFORM, backward=True),
    *_cases(f"unsorted sum, {_SIZES}, skewed", _by_ids, "sum", SKEWED),
    *_cases(f"unsorted mean, {_SIZES}", _by_ids, "mean", UNIFORM),
    *_cases(f"unsorted max, {_SIZES}", _by_ids, "max", UNIFORM, backward=True),
    *_cases("group_by_id, 100k ids into 10k", _group_by_id, UNIFORM),
    *_cases(f"sum over a kept grouping, {_SIZES}", _by_grouping, UNIFORM, backward=True),
    *_cases("segment_softmax, 100k×8 in 10k", _softmax, backward=True),
    *_cases("unsorted softmax, 100k×8 in 10k", _softmax, UNIFORM, backward=True),
]
