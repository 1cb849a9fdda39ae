"""Bags over many tables, with weights and in f16, and quantised tables."""

import functools
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.inputs import SKEWED, UNIFORM, Sets
from harness.peers import jax_take, jnp, torch
from workloads.bag import Bags, torch_pool
from workloads.family.entries import Entries, cases

BAGS = Bags(50_000, 64, 2048, 20)
QUANTISED_NAMES = {8: "byte", 4: "4bit"}


def _many_tables(distribution: str) -> Entries:
    count, rows, bags, size = 16, 20_000, 512, 10
    tables = list(inputs.values(count, rows, 32))
    drawn = inputs.ids(distribution, rows, count, bags, size).members
    ids = Sets(tuple(map(list, drawn)))
    entries = Entries(sw.multi_embedding_bag, tables, ids, unread=[0])
    pool = torch_pool("sum")

    def in_torch(xs: list[Any], grids: list[Any], offsets: Any) -> Any:
        return torch.cat([pool(x, i.view(-1), offsets) for x, i in zip(xs, grids, strict=True)], 1)

    def in_jax(xs: list[Any], grids: list[Any]) -> Any:
        return jnp.hstack([jax_take(x, i).sum(1) for x, i in zip(xs, grids, strict=True)])

    entries.torch("embedding_bag, cat", in_torch, tables, ids, np.arange(bags + 1) * size)
    entries.jax("take, sum, concatenate", in_jax)
    return entries


def _bag(mode: str, weighted: bool, dtype: str, distribution: str) -> Entries:
    table, ids = inputs.aligned(BAGS.table(), dtype), BAGS.ids(distribution)
    offsets = np.arange(BAGS.count + 1) * BAGS.size
    weights = [inputs.values(BAGS.count * BAGS.size)] if weighted else []

    def ours(x: sw.Tensor, i: sw.Tensor, o: sw.Tensor, w: sw.Tensor | None = None) -> sw.Tensor:
        return sw.embedding_bag(x, i, o, mode, w, include_last_offset=True)

    def in_jax(x: Any, i: Any, _: Any, w: Any = None) -> Any:
        rows = jax_take(x, i).astype(np.float32)
        rows = rows * w[:, None] if weighted else rows
        return getattr(rows.reshape(BAGS.count, BAGS.size, -1), mode)(1).astype(dtype)

    entries = Entries(ours, table, ids, offsets, *weights, unread=[0])
    entries.torch("embedding_bag", torch_pool(mode))
    entries.jax(f"take, {mode}", in_jax)
    return entries


def _torch_quantised(name: str) -> Any:
    return getattr(torch.ops.quantized, f"embedding_{name}").default


def _packed(bits: int) -> sw.Tensor:
    return sw.quantize_rows(BAGS.table(), bits)


def _quantize(bits: int) -> Entries:
    entries = Entries(functools.partial(sw.quantize_rows, bits=bits), BAGS.table())
    name = f"bag_{QUANTISED_NAMES[bits]}_prepack"
    entries.torch("prepack", lambda x: _torch_quantised(name)(x))
    return entries


def _dequantize(bits: int) -> Entries:
    packed = _packed(bits)
    entries = Entries(sw.dequantize_rows, packed)
    name = f"bag_{QUANTISED_NAMES[bits]}_unpack"
    entries.torch("unpack", lambda x: _torch_quantised(name)(x), packed.numpy())
    return entries


def _quantised_lookup(bits: int, distribution: str) -> Entries:
    packed, ids = _packed(bits), BAGS.ids(distribution)
    entries = Entries(sw.embedding, packed, ids)
    singles = np.arange(BAGS.count * BAGS.size + 1)
    name = f"bag_{QUANTISED_NAMES[bits]}_rowwise_offsets"

    def bags_of_one(x: Any, i: Any, offsets: Any) -> Any:
        return _torch_quantised(name)(x, i, offsets, False, 0, False, None, None, True)

    entries.torch("bags of one", bags_of_one, inputs.aligned(packed.numpy()), ids, singles)
    return entries


_cases = functools.partial(cases, "table")
_MANY = "multi_embedding_bag, 16 of 20k×32, 512 bags of 10"

CASES = [
    *_cases(_MANY, _many_tables, UNIFORM, backward=True),
    *_cases(f"{_MANY}, skewed", _many_tables, SKEWED),
    *_cases(f"bag mean, {BAGS}", _bag, "mean", False, "float32", UNIFORM, backward=True),
    *_cases(f"weighted bag, {BAGS}", _bag, "sum", True, "float32", UNIFORM, backward=True),
    *_cases(f"f16 bag, {BAGS}", _bag, "sum", False, "float16", UNIFORM),
    *(
        case
        for bits in QUANTISED_NAMES
        for case in (
            *_cases(f"quantize_rows, {bits}-bit, 50k×64", _quantize, bits),
            *_cases(f"dequantize_rows, {bits}-bit, 50k×64", _dequantize, bits),
            *_cases(f"embedding, {bits}-bit, 41k of 50k×64", _quantised_lookup, bits, UNIFORM),
        )
    ),
]
