"""Scatters. The source comes first among the operands, since the backward cases are for it."""

import functools
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.inputs import SKEWED, UNIFORM, Array, Sets
from harness.peers import UNCHECKED, in_numpy, in_torch, jax, jax_in_place, jnp
from workloads.family.entries import Entries, cases

ROWS = 50_000
COUNT = 100_000
WIDTH = 32

TORCH_NAMES = {"sum": "sum", "mean": "mean", "prod": "prod", "max": "amax"}
JAX_NAMES = {"none": "set", "sum": "add", "prod": "multiply", "max": "max"}
ONNX_NAMES = {"none": "none", "sum": "add", "prod": "mul", "max": "max"}
UFUNCS = {"sum": np.add, "prod": np.multiply, "max": np.maximum}


def spread(ids: Any, like: Any) -> Any:
    """PyTorch's ids as a broadcast view, for which its scatters have a path by whole rows."""
    return ids[:, None].expand_as(like)


def _jax_scatter(reduce: str, source: Any, data: Any, ids: Any) -> Any:
    update = getattr(data.at[ids], JAX_NAMES[reduce])
    return update(source, unique_indices=reduce == "none", **UNCHECKED)


def _numpy_scatter(reduce: str, source: Array, data: Array, positions: Array) -> Array:
    """By flat positions, the one form for which `ufunc.at` is quick."""
    out = data.copy()
    if reduce == "none":
        out.put(positions, source)
    else:
        UFUNCS[reduce].at(out.ravel(), positions.ravel(), source.ravel())
    return out


def _index_reduce(reduce: str, distribution: str) -> Entries:
    source, data = inputs.values(COUNT, WIDTH, low=0.5), inputs.values(ROWS, WIDTH, low=0.5)
    ids = inputs.ids(distribution, ROWS, COUNT)
    entries = Entries(lambda s, x, i: sw.index_reduce(x, i, s, 0, reduce), source, data, ids)
    name = TORCH_NAMES[reduce]
    entries.torch("scatter_reduce", lambda s, x, i: x.scatter_reduce(0, spread(i, s), s, name))
    if reduce == "sum":
        entries.torch("index_add", lambda s, x, i: x.index_add(0, i, s))
    else:
        entries.torch("index_reduce", lambda s, x, i: x.index_reduce(0, i, s, name))

    def jax_mean(s: Any, x: Any, i: Any) -> Any:
        counts = _jax_scatter("sum", 1, jnp.ones(ROWS, x.dtype), i)
        return _jax_scatter("sum", s, x, i) / counts[:, None]

    if reduce == "mean":
        entries.jax("at.add, divide", jax_mean)
        return entries
    entries.jax(f"at.{JAX_NAMES[reduce]}", functools.partial(_jax_scatter, reduce))
    entries.onnx(
        "ScatterND",
        f'out = ScatterND<reduction="{ONNX_NAMES[reduce]}">(data, ids, source)',
        data=data,
        ids=inputs.reshaped(ids, COUNT, 1),
        source=source,
    )
    return entries


def _index_fill(distribution: str) -> Entries:
    data, ids = inputs.values(ROWS, WIDTH), inputs.ids(distribution, ROWS, ROWS // 2)
    one = sw.tensor(1.0)
    entries = Entries(lambda x, i: sw.index_fill(x, i, one), data, ids, unread=[0])

    def assign(x: Array, i: Array) -> Array:
        out = x.copy()
        out[i] = 1
        return out

    entries.torch("index_fill", lambda x, i: x.index_fill(0, i, 1))
    entries.jax("at.set", lambda x, i: x.at[i].set(1, **UNCHECKED))
    entries.numpy("assignment", assign)
    return entries


def _in_place(reduce: str) -> Entries:
    """Each contestant gets a table of its own. The ids of a call are distinct."""
    rows, count = 500_000, 20_000
    data, source = inputs.values(rows, WIDTH), inputs.values(count, WIDTH)
    ids = inputs.permutations(rows, np.int64, keep=count)
    table = sw.tensor(data)
    ours = sw.index_copy if reduce == "none" else sw.index_add
    entries = Entries(lambda s, i: ours(table, i, s, inplace=True), source, ids, in_place=True)

    def assign(x: Array, s: Array, i: Array) -> Array:
        x[i] = s if reduce == "none" else x.take(i, 0) + s
        return x

    def enter(library: Any, name: str, function: Any) -> None:
        entries.add(lambda: library(name, function, inputs.aligned(data), source, ids))

    enter(in_numpy, "assignment", assign)
    if reduce == "none":
        enter(in_torch, "index_copy_", lambda x, s, i: x.index_copy_(0, i, s))
    else:
        enter(in_torch, "index_add_", lambda x, s, i: x.index_add_(0, i, s))
        enter(in_torch, "scatter_add_", lambda x, s, i: x.scatter_add_(0, spread(i, s), s))
    enter(jax_in_place, f"at.{JAX_NAMES[reduce]}", lambda x, s, i: _jax_scatter(reduce, s, x, i))
    return entries


def _scatter_nd(distribution: str) -> Entries:
    side, count = 1000, 500_000
    source, data = inputs.values(count), inputs.values(side, side)
    ids = inputs.ids(distribution, side, count, 2)
    entries = Entries(lambda s, x, i: sw.scatter_nd(x, i, s, "sum"), source, data, ids)

    def flat(s: Any, x: Any, i: Any) -> Any:
        return x.view(-1).scatter_add(0, i[:, 1].add(i[:, 0], alpha=side), s).view_as(x)

    entries.torch("scatter_add", flat)
    entries.jax("at.add", lambda s, x, i: _jax_scatter("sum", s, x, (i[:, 0], i[:, 1])))
    entries.numpy("add.at", lambda s, x, i: _numpy_scatter("sum", s, x, i[:, 0] * side + i[:, 1]))
    nodes = 'out = ScatterND<reduction="add">(data, ids, source)'
    entries.onnx("ScatterND", nodes, data=data, ids=ids, source=source)
    return entries


def _along_axis(reduce: str, distribution: str | None = None) -> Entries:
    """Without a distribution no id repeats in a row: the peers promise no winner among writes."""
    rows, columns, count = 2000, 1000, 250
    source, data = inputs.values(rows, count), inputs.values(rows, columns)
    if distribution:
        ids = inputs.ids(distribution, columns, rows, count)
    else:
        random = np.random.default_rng(0)
        orders = random.permuted(np.tile(np.arange(columns), (rows, 1)), axis=1)
        picks = inputs.permutations(columns, np.int64, keep=count).members
        ids = Sets(tuple(inputs.aligned(orders[:, pick]) for pick in picks))
    entries = Entries(lambda s, x, i: sw.scatter_along_axis(x, i, s, 1, reduce), source, data, ids)
    if reduce == "none":
        entries.torch("scatter", lambda s, x, i: x.scatter(1, i, s))
    else:
        entries.torch("scatter_add", lambda s, x, i: x.scatter_add(1, i, s))
    each_row = functools.partial(_jax_scatter, reduce)
    entries.jax(f"vmap of at.{JAX_NAMES[reduce]}", lambda s, x, i: jax.vmap(each_row)(s, x, i))
    starts = np.arange(rows)[:, None] * columns
    entries.numpy("flat scatter", lambda s, x, i: _numpy_scatter(reduce, s, x, i + starts))
    nodes = f'out = ScatterElements<axis=1, reduction="{ONNX_NAMES[reduce]}">(data, ids, source)'
    entries.onnx("ScatterElements", nodes, data=data, ids=ids, source=source)
    return entries


_cases = functools.partial(cases, "scatter")
_ROWS = "100k rows into 50k×32"

CASES = [
    *_cases(f"index_add, {_ROWS}", _index_reduce, "sum", UNIFORM, backward=True),
    *_cases(f"index_add, {_ROWS}, skewed", _index_reduce, "sum", SKEWED),
    *_cases(f"index_reduce max, {_ROWS}", _index_reduce, "max", UNIFORM, backward=True),
    *_cases(f"index_reduce mean, {_ROWS}", _index_reduce, "mean", UNIFORM, backward=True),
    *_cases(f"index_reduce prod, {_ROWS}", _index_reduce, "prod", UNIFORM),
    *_cases("index_fill, 25k rows of 50k×32", _index_fill, UNIFORM, backward=True),
    *_cases("index_copy in place, 20k rows into 500k×32", _in_place, "none"),
    *_cases("index_add in place, 20k rows into 500k×32", _in_place, "sum"),
    *_cases("scatter_nd sum, 500k pairs into 1k×1k", _scatter_nd, UNIFORM, backward=True),
    *_cases("scatter_along_axis, 250 a row of 2k×1k", _along_axis, "none", backward=True),
    *_cases(
        "scatter_along_axis sum, 250 a row of 2k×1k", _along_axis, "sum", UNIFORM, backward=True
    ),
]
