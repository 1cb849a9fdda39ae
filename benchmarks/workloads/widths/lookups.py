"""Lookups at one width, and the dense gradient of their table."""

from collections.abc import Iterator

import numpy as np

import strewn as sw
from harness.contest import Workload
from harness.contestant import Contestant
from harness.ours import in_strewn, strewn_backward
from workloads.lookup import backward_peers, take_peers
from workloads.widths import bags
from workloads.widths.tables import TURN, Table, memory, shared

# The bytes of output in a call, or of incoming gradient.
TRAFFIC = 8 << 20


def forward(table: Table) -> Workload:
    """A quantised table's peers take bags of one, as PyTorch's quantised `Embedding` does."""
    ids = table.ids(TRAFFIC, 4 * table.width if table.bits else 0)

    def peers() -> Iterator[Contestant]:
        if table.bits:
            return bags.peers(table, ids, np.arange(ids.members[0].size + 1))
        return take_peers(table.array(), ids)

    return Workload(in_strewn(sw.embedding, table.tensor(), shared(ids)), peers, turn=TURN)


def backward(table: Table) -> Workload:
    """On half of the table, which is still well beyond the cache and is cleared sooner."""
    array = table.array()[: table.rows // 2]
    ids = table.ids(TRAFFIC, rows=len(array))
    size = ids.members[0].size * table.width
    gradient = memory("float32", TRAFFIC)[:size].reshape(-1, table.width)
    parameter = sw.from_dlpack(array)
    parameter.requires_grad = True
    ours = strewn_backward(sw.take, sw.from_dlpack(gradient), parameter, ids)
    return Workload(ours, lambda: backward_peers(len(array), gradient, ids), turn=TURN)
