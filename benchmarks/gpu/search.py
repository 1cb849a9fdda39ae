"""Exact top-k search, beside a product followed by a top-k."""

from collections.abc import Iterator

import strewn as sw
from gpu.peers import in_jax, in_torch
from harness import inputs
from harness.contest import Workload
from harness.contestant import Contestant
from harness.ours import in_strewn
from harness.peers import jax
from workloads.search import Search, table_of


def by_dot_product(search: Search) -> Workload:
    """The peers hold the table's values as f32, and use no TF32."""
    table, values = table_of(search.rows, search.width, search.kind)
    queries, k = inputs.keys(search.queries, search.width), search.k

    def peers() -> Iterator[Contestant]:
        yield in_torch("matmul, topk", lambda x, q: (q @ x.T).topk(k).values, values, queries)
        yield in_jax(
            "matmul, top_k",
            lambda x, q: jax.lax.top_k(jax.numpy.matmul(q, x.T, precision="highest"), k)[0],
            values,
            queries,
        )

    ours = in_strewn(lambda batch: sw.search(table, batch, k).values, queries)
    return Workload(ours, peers, fewest_bytes=table.numpy().nbytes)
