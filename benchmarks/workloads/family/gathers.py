"""Gathers other than whole rows by id."""

import functools
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.inputs import UNIFORM, Array, Sets
from harness.peers import UNCHECKED, jax, jax_take, jnp, torch
from workloads.family.entries import Entries, cases


def _shuffles(array: Array) -> Sets:
    """The same elements in a new order for each call, so that the result keeps its shape."""
    random = np.random.default_rng(array.size)
    return Sets(tuple(random.permuted(array) for _ in range(inputs.SET_COUNT)))


def _take_columns(distribution: str) -> Entries:
    data, ids = inputs.values(1000, 4000), inputs.ids(distribution, 4000, 1000)
    entries = Entries(functools.partial(sw.take, axis=1), data, ids, unread=[0])
    entries.torch("index_select", lambda x, i: x.index_select(1, i))
    entries.torch("gather", lambda x, i: x.gather(1, i.expand(len(x), -1)))
    entries.jax("take", lambda x, i: x.at[:, i].get(**UNCHECKED))
    entries.numpy("take", lambda x, i: x.take(i, 1))
    entries.onnx("Gather", "out = Gather<axis=1>(data, ids)", data=data, ids=ids)
    return entries


def _take_batched(distribution: str) -> Entries:
    batch, rows, width, count = 64, 2000, 32, 1000
    data, ids = inputs.values(batch, rows, width), inputs.ids(distribution, rows, batch, count)
    starts = np.arange(batch)[:, None] * rows
    entries = Entries(functools.partial(sw.take, axis=1, batch_dims=1), data, ids, unread=[0])

    def flat(x: Any, i: Any, first: Any) -> Any:
        return x.view(-1, width).index_select(0, (i + first).view(-1)).view(batch, count, width)

    entries.torch("index_select", flat, data, ids, starts)
    entries.torch("gather", lambda x, i: x.gather(1, i[..., None].expand(-1, -1, width)))
    entries.jax("vmap of take", lambda x, i: jax.vmap(jax_take)(x, i))
    entries.numpy("take", lambda x, i: x.reshape(-1, width).take(i + starts, 0))
    coordinates = inputs.reshaped(ids, batch, count, 1)
    entries.onnx("GatherND", "out = GatherND<batch_dims=1>(data, ids)", data=data, ids=coordinates)
    return entries


def _gather_nd(distribution: str) -> Entries:
    side, width = 512, 8
    data, ids = inputs.values(side, side, width), inputs.ids(distribution, side, 200_000, 2)
    entries = Entries(sw.gather_nd, data, ids, unread=[0])
    entries.torch(
        "index_select",
        lambda x, i: x.view(-1, width).index_select(0, i[:, 1].add(i[:, 0], alpha=side)),
    )
    entries.jax("indexing", lambda x, i: jax_take(x, (i[:, 0], i[:, 1])))
    entries.numpy("take", lambda x, i: x.reshape(-1, width).take(i[:, 0] * side + i[:, 1], 0))
    entries.onnx("GatherND", "out = GatherND(data, ids)", data=data, ids=ids)
    return entries


def _take_along_axis(distribution: str) -> Entries:
    data, ids = inputs.values(2000, 1000), inputs.ids(distribution, 1000, 2000, 250)
    entries = Entries(functools.partial(sw.take_along_axis, axis=1), data, ids, unread=[0])
    entries.torch("gather", lambda x, i: x.gather(1, i))
    entries.jax("vmap of take", lambda x, i: jax.vmap(jax_take)(x, i))
    entries.numpy("take_along_axis", lambda x, i: np.take_along_axis(x, i, 1))
    entries.onnx("GatherElements", "out = GatherElements<axis=1>(data, ids)", data=data, ids=ids)
    return entries


def _mask_select(*shape: int) -> Entries:
    """JAX is told how many are chosen, which it cannot find out under jit."""
    chosen = shape[0] // 2
    data, masks = inputs.values(*shape), _shuffles(np.arange(shape[0]) < chosen)
    entries = Entries(sw.mask_select, data, masks, unread=[0])
    entries.torch("nonzero, index_select", lambda x, m: x.index_select(0, m.nonzero().view(-1)))
    if len(shape) == 1:
        entries.torch("masked_select", lambda x, m: x.masked_select(m))
    entries.jax("nonzero, take", lambda x, m: jax_take(x, jnp.flatnonzero(m, size=chosen)))
    entries.numpy("compress", lambda x, m: x.compress(m, 0))
    entries.onnx("Compress", "out = Compress<axis=0>(data, mask)", data=data, mask=masks)
    return entries


def _nonzero() -> Entries:
    side = 1000
    masks = inputs.reshaped(_shuffles(np.arange(side * side) % 10 == 0), side, side)
    entries = Entries(sw.nonzero, masks)
    entries.torch("nonzero", lambda m: m.nonzero())
    entries.numpy("argwhere", np.argwhere)
    entries.numpy("flatnonzero, divmod", lambda m: np.array(np.divmod(np.flatnonzero(m), side)).T)
    entries.onnx("NonZero", "found = NonZero(mask)\nout = Transpose(found)", mask=masks)
    return entries


def _one_hot() -> Entries:
    count, classes = 20_000, 256
    ids = inputs.ids(UNIFORM, classes, count)
    identity, starts = np.eye(classes, dtype=np.float32), np.arange(count) * classes
    entries = Entries(functools.partial(sw.one_hot, classes=classes), ids)

    def put(i: Array) -> Array:
        out = np.zeros((count, classes), np.float32)
        out.put(starts + i, 1)
        return out

    entries.torch("scatter_", lambda i: torch.zeros(count, classes).scatter_(1, i[:, None], 1))
    entries.jax("one_hot", lambda i: jax.nn.one_hot(i, classes, dtype=np.float32))
    entries.numpy("put", put)
    entries.onnx("Gather", "out = Gather(identity, ids)", identity=identity, ids=ids)
    return entries


def _repeat() -> Entries:
    rows = 50_000
    data, counts = inputs.values(rows, 32), _shuffles(np.arange(rows) % 8)
    total = int(counts.members[0].sum())
    entries = Entries(sw.repeat, data, counts, unread=[0])
    entries.torch("repeat_interleave", lambda x, n: x.repeat_interleave(n, 0, output_size=total))
    entries.jax("repeat", lambda x, n: jnp.repeat(x, n, 0, total_repeat_length=total))
    entries.numpy("repeat", lambda x, n: x.repeat(n, 0))
    return entries


_cases = functools.partial(cases, "gather", backward=True)

CASES = [
    *_cases("take, 1k columns of 1k×4k", _take_columns, UNIFORM),
    *_cases("take, 64 batches of 1k rows of 2k×32", _take_batched, UNIFORM),
    *_cases("gather_nd, 200k pairs in 512×512×8", _gather_nd, UNIFORM),
    *_cases("take_along_axis, 250 a row of 2k×1k", _take_along_axis, UNIFORM),
    *_cases("mask_select, half of 1M", _mask_select, 10**6),
    *_cases("mask_select, half the rows of 100k×32", _mask_select, 10**5, 32),
    *_cases("repeat, rows of 50k×32 up to 7 times", _repeat),
    *_cases("nonzero, a tenth of 1k×1k", _nonzero, backward=False),
    *_cases("one_hot, 20k ids of 256", _one_hot, backward=False),
]
