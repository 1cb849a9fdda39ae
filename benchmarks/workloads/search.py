"""Exact top-k search, beside faiss and beside a product followed by a top-k.

Every contestant searches the same values, and their scores are compared. Positions are not, since
rounding may swap rows whose scores all but tie.
"""

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import DEFAULT, NEVER_SLOWER, ONE_THREAD, Case
from harness.contest import Workload, contest
from harness.contestant import Contestant, rotating
from harness.inputs import Array, Sets, count_name
from harness.ours import in_strewn
from harness.peers import in_numpy, in_torch, optional_module, torch

DISTANCE = "squared_distance"
BITS = {"8-bit": 8, "4-bit": 4}
FAISS_CODES = {"f16": "QT_fp16", "8-bit": "QT_8bit_uniform", "4-bit": "QT_4bit_uniform"}
FAISS_SETTINGS = {
    "avx512": {"OPENBLAS_CORETYPE": "SkylakeX"},
    "avx2": {"OPENBLAS_CORETYPE": "Haswell", "FAISS_SIMD_LEVEL": "AVX2"},
}
# Quantised values span this many standard deviations.
CODE_SPAN = 8.0
# A block of this many scores stays in the last-level cache.
BLOCK_SCORES = 1 << 20


@dataclass(frozen=True)
class Search:
    """A table's shape and type, and what is asked of it."""

    rows: int
    width: int
    queries: int
    kind: str = "f32"
    k: int = 10
    metric: str = "dot"

    def __str__(self) -> str:
        queries = "1 query" if self.queries == 1 else f"{self.queries} queries"
        metric = self.metric.replace("_", " ")
        return f"{count_name(self.rows)}×{self.width} {self.kind}, {metric}, {queries}, k {self.k}"


@functools.lru_cache(maxsize=1)
def table_of(rows: int, width: int, kind: str) -> tuple[sw.Tensor, Array]:
    """Strewn's table of normal values, and the f32 that it stands for.

    A quantised one has a single scale, as faiss's do, whose codes stand for the middles of steps.
    """
    values = np.random.default_rng([rows, width]).standard_normal((rows, width), np.float32)
    if kind not in BITS:
        table = sw.cast(sw.tensor(values), kind)
        return table, inputs.aligned(sw.cast(table, "f32").numpy())
    step, lowest = _code_steps(kind)
    codes = np.clip(np.rint((values - lowest) / step), 0, 2 ** BITS[kind] - 1).astype(np.uint8)
    if kind == "4-bit":
        codes = (codes[:, ::2] | codes[:, 1::2] << 4).astype(np.uint8)
    trailer = np.array([step, lowest], np.float32 if kind == "8-bit" else np.float16).view(np.uint8)
    packed = np.hstack([codes, np.broadcast_to(trailer, (rows, trailer.size))])
    table = sw.as_quantized(sw.tensor(packed), BITS[kind], width)
    return table, inputs.aligned(sw.dequantize_rows(table).numpy())


def _code_steps(kind: str) -> tuple[float, float]:
    """The distance between codes' values, and that of code 0. Both are exact in f16."""
    step = CODE_SPAN / 2.0 ** BITS[kind]
    return step, (step - CODE_SPAN) / 2


@functools.cache
def _faiss() -> Any:
    """On Strewn's instruction set. Left to itself, its old OpenBLAS knows no new CPU's AVX-512."""
    with mock.patch.dict(os.environ, FAISS_SETTINGS.get(sw.simd_target(), {})):
        return optional_module("faiss")


def _faiss_index(search: Search, kind: str, values: Array) -> Any:
    faiss = _faiss()
    metric = faiss.METRIC_L2 if search.metric == DISTANCE else faiss.METRIC_INNER_PRODUCT
    if kind == "f32":
        index = faiss.IndexFlat(search.width, metric)
    else:
        codes = getattr(faiss.ScalarQuantizer, FAISS_CODES[kind])
        index = faiss.IndexScalarQuantizer(search.width, codes, metric)
    if kind in BITS:
        span = _code_steps(kind)[0] * (2 ** BITS[kind] - 1)
        faiss.copy_array_to_vector(np.array([-CODE_SPAN / 2, span], np.float32), index.sq.trained)
        index.is_trained = True
    index.add(values)
    return index


def _faiss_peers(search: Search, kind: str, values: Array, queries: Sets) -> Iterator[Contestant]:
    """By its own loops and by BLAS, and in shards, since one query may use just one thread."""
    faiss = _faiss()
    threads = sw.num_threads()

    def peer(name: str, index: Any, blas_from: int, team: int = threads) -> Contestant:
        def scores(batch: Array) -> Any:
            faiss.cvar.distance_compute_blas_threshold = blas_from
            faiss.omp_set_num_threads(team)
            return index.search(batch, search.k)[0]

        return Contestant(f"faiss {kind}{name}", rotating(scores, [queries]))

    whole, never = _faiss_index(search, kind, values), 2**31 - 1
    yield peer("", whole, never)
    if kind == "f32":
        yield peer(", BLAS", whole, 0)
    if search.queries < threads:
        shards = faiss.IndexShards(search.width, True)
        for part in np.array_split(values, threads):
            shards.add_shard(_faiss_index(search, kind, part))
        yield peer(", shards", shards, never, team=1)


def _product_peers(search: Search, values: Array, queries: Sets) -> Iterator[Contestant]:
    """A distance is `|q|² + |row|² - 2 q·row`, with the rows' part made ahead of time."""
    k, is_distance = search.k, search.metric == DISTANCE
    squares = np.einsum("ij,ij->i", values, values)

    def in_blocks(block: int, table: Any, lengths: Any, batch: Any) -> Any:
        found = []
        for rows, part in zip(table.split(block), lengths.split(block), strict=True):
            scores = torch.addmm(part, batch, rows.T, alpha=-2) if is_distance else batch @ rows.T
            found.append(scores.topk(min(k, len(rows)), largest=not is_distance).values)
        best = (
            torch.cat(found, 1).topk(k, largest=not is_distance).values if found[1:] else found[0]
        )
        return best + batch.square().sum(1, keepdim=True) if is_distance else best

    def by_partition(batch: Array) -> Any:
        scores = batch @ values.T
        best = np.take_along_axis(scores, np.argpartition(scores, -k)[:, -k:], 1)
        return np.sort(best)[:, ::-1]

    blocks = {"matmul, topk": search.rows}
    if search.rows * search.queries > 2 * BLOCK_SCORES:
        blocks["matmul, topk in blocks"] = BLOCK_SCORES // search.queries
    for name, block in blocks.items():
        yield in_torch(name, functools.partial(in_blocks, block), values, squares, queries)
    if not is_distance:
        yield in_numpy("matmul, argpartition", by_partition, queries)


def _workload(search: Search, peer_kind: str) -> Workload:
    """Beside the peers that hold the table's values as `peer_kind`."""
    table, values = table_of(search.rows, search.width, search.kind)
    queries = inputs.keys(search.queries, search.width)

    def peers() -> Iterator[Contestant]:
        yield from _faiss_peers(search, peer_kind, values, queries)
        if peer_kind == "f32":
            yield from _product_peers(search, values, queries)

    return Workload(
        ours=in_strewn(
            lambda batch: sw.search(table, batch, search.k, search.metric).values, queries
        ),
        peers=peers,
        fewest_bytes=table.numpy().nbytes,
    )


def _case(search: Search, goal: float = NEVER_SLOWER, peer_kind: str = "") -> Case:
    name = f"{search}, beside {peer_kind}" if peer_kind else str(search)
    run = contest(_workload, search, peer_kind or search.kind)
    return Case("search", name, run, goal=goal, passes=(DEFAULT, ONE_THREAD))


MILLION = 10**6
CASES = [
    *(_case(Search(MILLION, 64, queries), 1.3) for queries in (1, 64)),
    *(_case(Search(MILLION, 64, queries, metric=DISTANCE), 1.3) for queries in (1, 64)),
    _case(Search(MILLION, 64, 1, "8-bit"), 3, peer_kind="f32"),
    *(_case(Search(MILLION, 64, queries, "8-bit"), 1.5) for queries in (1, 64)),
    *(_case(Search(MILLION, 64, 1, kind)) for kind in ("f16", "4-bit")),
    *(_case(Search(10**4, 384, queries)) for queries in (1, 8, 256)),
    _case(Search(10**4, 384, 1, "8-bit")),
    _case(Search(10**4, 384, 64, "f16")),
    *(_case(Search(10**5, 100, queries, k=100)) for queries in (1, 64)),
    _case(Search(10**5, 100, 16, "8-bit", k=100, metric=DISTANCE)),
]
