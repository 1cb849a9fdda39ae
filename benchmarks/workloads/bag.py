"""Embedding bag, forward: sums, maxima, quantised tables and ragged bags."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import strewn as sw
from harness import fbgemm, inputs
from harness.cases import Case, Mean
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant, Function
from harness.inputs import COMPARED, UNIFORM, Array, Sets, count_name
from harness.native import from_c
from harness.ours import in_strewn, tensors
from harness.peers import UNCHECKED, in_jax, in_numpy, in_onnx, in_torch, jax_take, jnp, torch

TORCH_MODES = {"sum": 0, "mean": 1, "max": 2}
SUM_MEAN = Mean("bag sum", 1.3)

RAGGED_ROWS = 10_000
RAGGED_IDS = 2000
RAGGED_LONGEST = 30


@dataclass(frozen=True)
class Bags:
    """A table's shape, and a batch of equal bags over it."""

    rows: int
    width: int
    count: int
    size: int

    def __str__(self) -> str:
        return f"{count_name(self.rows)}×{self.width}, {self.count} bags of {self.size}"

    def table(self) -> Array:
        """The f32 table."""
        return inputs.values(self.rows, self.width)

    def ids(self, distribution: str) -> Sets:
        """The bags' ids, end to end."""
        return inputs.ids(distribution, self.rows, self.count * self.size)

    def offsets(self) -> Array:
        """Where each bag starts."""
        return np.arange(self.count) * self.size


SHAPES = (Bags(10**6, 64, 2048, 40), Bags(10**5, 16, 2048, 40), Bags(10**5, 128, 512, 100))


def torch_pool(mode: str) -> Function:
    """PyTorch's bag without its Python wrapper, with the closing offset that FBGEMM wants."""
    options = (False, TORCH_MODES[mode], False)

    def pool(table: Any, ids: Any, offsets: Any, weights: Any = None) -> Any:
        return torch.embedding_bag(table, ids, offsets, *options, weights, True)[0]

    return pool


def torch_quantised_bag(rows: Array, bits: int, ids: Sets, closed: Array) -> Contestant:
    """Sums of quantised rows, by offsets that end with the number of ids."""
    name = f"embedding_bag_{'byte' if bits == 8 else '4bit'}_rowwise_offsets"
    pool, options = getattr(torch.ops.quantized, name).default, (False, 0, False, None, None, True)
    return in_torch(f"{bits}-bit embedding_bag", pool, rows, ids, closed, *options)


def _closed(offsets: Array, ids: Sets) -> Array:
    return np.append(offsets, ids.members[0].size)


def _fused_bags(table: Array, ids: Sets, offsets: Array, mode: str) -> Iterator[Contestant]:
    closed = _closed(offsets, ids)
    yield in_torch("embedding_bag", torch_pool(mode), table, ids, closed)
    if mode == "sum" and table.dtype == np.float32:
        yield from fbgemm.sum_bags(table, ids, closed)


def _jax_unrolled_max(table: Any, grid: Any) -> Any:
    """Written out for each place in a bag, which lets XLA fuse the gathers into the maximum."""
    return functools.reduce(jnp.maximum, (jax_take(table, column) for column in grid.T))


def _equal_peers(bags: Bags, table: Array, ids: Sets, mode: str) -> Iterator[Contestant]:
    grid = inputs.reshaped(ids, bags.count, bags.size)
    yield from _fused_bags(table, ids, bags.offsets(), mode)
    yield in_jax(f"take, {mode}", lambda x, i: getattr(jax_take(x, i), mode)(1), table, grid)
    if mode == "max":
        yield in_jax("unrolled maximum", _jax_unrolled_max, table, grid)
    yield in_onnx(
        f"Gather, Reduce{mode.title()}",
        "rows = Gather(table, ids)\naxes = Constant<value_ints=[1]>()\n"
        f"out = Reduce{mode.title()}<keepdims=0>(rows, axes)",
        table=table,
        ids=grid,
    )
    yield in_numpy(f"take, {mode}", lambda x, i: getattr(x.take(i.T, 0), mode)(0), table, grid)


def _fewest_bytes(ids: Sets, offsets: Array, row_bytes: int, pooled_bytes: int) -> int:
    indices = int(ids.members[0].nbytes) + offsets.nbytes
    return indices + inputs.distinct(ids) * row_bytes + offsets.size * pooled_bytes


def equal_bags(bags: Bags, distribution: str, mode: str, peers: Peers = _equal_peers) -> Workload:
    """Beside `peers(bags, table, ids, mode)`."""
    table, ids, offsets = bags.table(), bags.ids(distribution), bags.offsets()
    operands = our_table, _, our_offsets = tensors([table, ids, offsets])
    pool = functools.partial(sw.embedding_bag, mode=mode)

    def on_ids(other: str) -> Contestant:
        return in_strewn(pool, our_table, bags.ids(other), our_offsets)

    return Workload(
        ours=in_strewn(pool, *operands),
        peers=lambda: peers(bags, table, ids, mode),
        fewest_bytes=_fewest_bytes(ids, offsets, table[0].nbytes, table[0].nbytes),
        from_c=from_c(f"{mode}_bag", *operands),
        on_ids=on_ids if distribution == UNIFORM else None,
    )


def _quantised(bags: Bags, distribution: str, bits: int) -> Workload:
    table, ids, offsets = bags.table(), bags.ids(distribution), bags.offsets()
    packed = sw.quantize_rows(sw.from_dlpack(table), bits)
    operands = [packed, *tensors([ids, offsets])]

    def peers() -> Iterator[Contestant]:
        rows, closed = inputs.aligned(packed.numpy()), _closed(offsets, ids)
        yield torch_quantised_bag(rows, bits, ids, closed)
        yield from fbgemm.sum_bags(rows, ids, closed, bits)

    def on_ids(other: str) -> Contestant:
        return in_strewn(sw.embedding_bag, packed, bags.ids(other), offsets)

    return Workload(
        ours=in_strewn(sw.embedding_bag, *operands),
        peers=peers,
        fewest_bytes=_fewest_bytes(ids, offsets, packed.shape[1], table[0].nbytes),
        from_c=from_c("sum_bag", *operands),
        on_ids=on_ids if distribution == UNIFORM else None,
    )


def _ragged(width: int, dtype: str, distribution: str) -> Workload:
    table = inputs.values(RAGGED_ROWS, width, dtype=dtype)
    ids = inputs.ids(distribution, RAGGED_ROWS, RAGGED_IDS)
    sizes = np.random.default_rng(0).integers(1, RAGGED_LONGEST + 1, RAGGED_IDS)
    starts = np.cumsum(sizes) - sizes
    offsets = starts[starts < RAGGED_IDS]
    operands = our_table, _, our_offsets = tensors([table, ids, offsets])

    def on_ids(other: str) -> Contestant:
        other_ids = inputs.ids(other, RAGGED_ROWS, RAGGED_IDS)
        return in_strewn(sw.embedding_bag, our_table, other_ids, our_offsets)

    def jax_sum(x: Any, i: Any, bag: Any) -> Any:
        sums = jnp.zeros((offsets.size, width), dtype)
        return sums.at[bag].add(jax_take(x, i), indices_are_sorted=True, **UNCHECKED)

    def peers() -> Iterator[Contestant]:
        bag_of_id = np.repeat(np.arange(offsets.size), np.diff(offsets, append=RAGGED_IDS))
        yield from _fused_bags(table, ids, offsets, "sum")
        yield in_jax("take, at.add", jax_sum, table, ids, bag_of_id)
        yield in_numpy(
            "take, reduceat", lambda x, i: np.add.reduceat(x.take(i, 0), offsets), table, ids
        )

    return Workload(
        ours=in_strewn(sw.embedding_bag, *operands),
        peers=peers,
        fewest_bytes=_fewest_bytes(ids, offsets, table[0].nbytes, table[0].nbytes),
        from_c=from_c("sum_bag", *operands),
        on_ids=on_ids if distribution == UNIFORM else None,
    )


_BATCHES = [(bags, distribution) for bags in SHAPES for distribution in COMPARED]

CASES = [
    *(
        Case("bag sum", f"{bags}, {ids}", contest(equal_bags, bags, ids, "sum"), mean=SUM_MEAN)
        for bags, ids in _BATCHES
    ),
    *(
        Case(
            "bag sum",
            f"10k×{width} {name}, 2000 ids ragged, {ids}",
            contest(_ragged, width, dtype, ids),
            mean=SUM_MEAN,
        )
        for name, dtype in (("f32", "float32"), ("f64", "float64"))
        for width in (100, 1000)
        for ids in COMPARED
    ),
    *(
        Case(f"bag {bits}-bit", f"{bags}, {ids}", contest(_quantised, bags, ids, bits))
        for bits in (8, 4)
        for bags, ids in _BATCHES
    ),
    *(
        Case("bag max", f"{bags}, {ids}", contest(equal_bags, bags, ids, "max"))
        for bags, ids in _BATCHES
    ),
]
