"""Lookups at one width, and the dense gradient of their table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness.contest import Workload
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.ours import in_strewn, strewn_backward
from harness.peers import UNCHECKED, in_torch, jax_in_place, jnp
from workloads.lookup import take_peers
from workloads.widths import bags
from workloads.widths.tables import BEYOND_CACHE, IN_CACHE, TURN, Table, memory, shared

# The bytes of output in a call, or of incoming gradient.
TRAFFIC = 8 << 20
BACKWARD_TRAFFIC = {IN_CACHE: TRAFFIC, BEYOND_CACHE: 2 * TRAFFIC}


def forward(table: Table) -> Workload:
    """A quantised table's peers take bags of one, as PyTorch's quantised `Embedding` does."""
    ids = table.ids(TRAFFIC, 4 * table.width if table.bits else 0)

    def peers() -> Iterator[Contestant]:
        if table.bits:
            return bags.peers(table, ids, np.arange(ids.members[0].size + 1))
        return take_peers(table.array(), ids)

    return Workload(in_strewn(sw.embedding, table.tensor(), shared(ids)), peers, turn=TURN)


def _backward_peers(total: Array, gradient: Array, ids: Sets) -> Iterator[Contestant]:
    """Each clears and fills memory that it keeps, and so is spared a new table's page faults."""

    def at_add(old: Any, g: Any, i: Any) -> Any:
        return jnp.zeros_like(old).at[i].add(g, **UNCHECKED)

    def scatter_add(out: Any, g: Any, i: Any) -> Any:
        return out.zero_().scatter_add_(0, i[:, None].expand_as(g), g)

    def index_add(out: Any, g: Any, i: Any) -> Any:
        return out.zero_().index_add_(0, i, g)

    yield jax_in_place("at.add", at_add, total, gradient, ids)
    yield in_torch("scatter_add_", scatter_add, total, gradient, ids)
    yield in_torch("index_add_", index_add, total, gradient, ids)


def backward(table: Table) -> Workload:
    """The table's values are never read, so the peers write over them."""
    traffic = BACKWARD_TRAFFIC[table.place]
    ids, total = table.ids(traffic), table.array("gradient")
    size = ids.members[0].size * table.width
    gradient = memory("float32", traffic)[:size].reshape(-1, table.width)
    parameter = sw.from_dlpack(total)
    parameter.requires_grad = True
    ours = strewn_backward(sw.take, sw.from_dlpack(gradient), parameter, shared(ids))
    return Workload(ours, lambda: _backward_peers(total, gradient, ids), turn=TURN)
