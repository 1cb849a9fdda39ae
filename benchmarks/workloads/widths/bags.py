"""Sum bags at one width, beside PyTorch's and FBGEMM's."""

from collections.abc import Iterator

import numpy as np

import strewn as sw
from harness import fbgemm, inputs
from harness.contest import Workload
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.ours import in_strewn
from harness.peers import in_torch
from workloads.bag import torch_pool, torch_quantised_bag
from workloads.widths.tables import BEYOND_CACHE, IN_CACHE, TURN, Table, ragged_offsets, shared

# The bytes of rows in a call.
TRAFFIC = {IN_CACHE: 32 << 20, BEYOND_CACHE: 16 << 20}


def peers(
    table: Table, ids: Sets, offsets: Array, weights: Array | None = None
) -> Iterator[Contestant]:
    """`offsets` ends with the number of ids."""
    array = table.array()
    if table.bits:
        yield table.cut_to_width(torch_quantised_bag(array, table.bits, ids, offsets))
    else:
        yield in_torch("embedding_bag", torch_pool("sum"), array, ids, offsets, weights)
    yield from map(table.cut_to_width, fbgemm.sum_bags(array, ids, offsets, table.bits, weights))


def sums(table: Table, weighted: bool = False) -> Workload:
    """Of bags of random lengths."""
    ids = table.ids(TRAFFIC[table.place])
    offsets = ragged_offsets(ids)
    weights = inputs.values(ids.members[0].size, dtype=np.float32) if weighted else None
    ours = in_strewn(sw.embedding_bag, table.tensor(), shared(ids), offsets[:-1], "sum", weights)
    return Workload(ours, lambda: peers(table, ids, offsets, weights), turn=TURN)


def weighted_sums(table: Table) -> Workload:
    """With a weight for each id."""
    return sums(table, weighted=True)
