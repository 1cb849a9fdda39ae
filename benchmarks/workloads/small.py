"""Small calls, where the cost of a call itself counts."""

from collections.abc import Iterator

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant, rotating
from harness.inputs import UNIFORM, Array, Sets
from harness.native import from_c
from harness.ours import in_strewn, tensors
from harness.peers import in_torch, torch
from workloads.lookup import take_bytes, take_peers

SAMPLES = 6000
PIXELS = 784
BATCHES = 60


def _take(table: Array, ids: Sets, calls: int, peers: Peers) -> Workload:
    operands = tensors([table, ids])
    return Workload(
        ours=in_strewn(sw.take, *operands),
        peers=lambda: peers(table, ids),
        fewest_bytes=take_bytes(table, ids),
        from_c=from_c("take", *operands),
        calls=calls,
    )


def minibatches(peers: Peers = take_peers) -> Workload:
    """Each set is an epoch: all the samples in a new order, a batch to a call."""
    epochs = inputs.permutations(SAMPLES, np.int64).members
    batches = Sets(tuple(batch for epoch in epochs for batch in epoch.reshape(BATCHES, -1)))
    return _take(inputs.values(SAMPLES, PIXELS), batches, BATCHES, peers)


def smallest(peers: Peers = take_peers) -> Workload:
    """Beside `peers(table, ids)`, as the minibatches are."""
    return _take(inputs.values(4, 4), inputs.ids(UNIFORM, 4, 4), 1, peers)


def _from_python(numpy_ids: bool) -> Workload:
    """The smallest call with the binding's time in it, beside PyTorch's alone."""
    table, ids = inputs.values(4, 4), inputs.ids(UNIFORM, 4, 4)
    ours = rotating(sw.take, [sw.tensor(table), ids if numpy_ids else tensors(ids)])

    def peers() -> Iterator[Contestant]:
        if not numpy_ids:
            yield in_torch("index_select", torch.index_select, table, 0, ids)
            yield in_torch("embedding", torch.embedding, table, ids)
            return
        data, select, wrap = torch.from_numpy(table), torch.index_select, torch.from_numpy
        yield Contestant(
            "PyTorch index_select", rotating(lambda i: select(data, 0, wrap(i)), [ids])
        )

    return Workload(Contestant("Strewn", ours), peers)


CASES = [
    Case("small", "minibatch take, 100 rows of 6000×784, 60 calls", contest(minibatches), 1.2),
    Case("small", "smallest call, 4 rows of 4", contest(smallest), 3),
    Case("small", "smallest call from Python", contest(_from_python, False)),
    Case("small", "smallest call from Python, NumPy ids", contest(_from_python, True)),
]
