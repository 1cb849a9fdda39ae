"""An Adagrad step over a DLRM's 26 tables, which PyTorch holds apart or joined into one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpu.peers import in_torch, to_torch
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.outputs import as_array
from harness.peers import torch
from workloads.many_tables import BAGS, EPSILON, LEARNING_RATE, Batches, comparing_updates


def _trainer(name: str, sparse: bool, starts: list[Array], *batch: Any) -> tuple[Contestant, Any]:
    tables = [to_torch(start).requires_grad_() for start in starts]
    optimizer = torch.optim.Adagrad(tables, LEARNING_RATE, eps=EPSILON, foreach=not sparse)

    def step(gradient: Any, offsets: list[Any], *ids: Any) -> Any:
        bags = [
            torch.nn.functional.embedding_bag(
                members, table, bounds, mode="sum", sparse=sparse, include_last_offset=True
            )
            for table, members, bounds in zip(tables, ids, offsets, strict=True)
        ]
        joined = torch.cat(bags) if bags[1:] else bags[0]
        sums = joined.view(-1, BAGS, joined.shape[1]).transpose(0, 1)
        incoming = gradient.view_as(sums)
        losses = (sums.detach() * incoming).sum((1, 2))
        sums.backward(incoming)
        optimizer.step()
        optimizer.zero_grad()
        return losses

    return in_torch(f"{'sparse' if sparse else 'dense'} Adagrad, {name}", step, *batch), tables


def step_peers(batches: Batches, gradient: Array) -> Iterator[Contestant]:
    """Each trains tables of its own."""
    starts = batches.first_weights()
    ends = np.cumsum(batches.rows)
    ids, offsets = batches.joined()
    shifts = np.repeat(np.append(0, ends[:-1]), [at[-1] for at in batches.offsets])
    shifted = Sets(tuple((members + shifts).astype(np.int32) for members in ids.members))
    layouts: dict[str, tuple[Any, ...]] = {
        "tables apart": (starts, gradient, batches.offsets, *batches.ids),
        "tables joined": ([np.concatenate(starts)], gradient, [offsets], shifted),
    }
    for name, operands in layouts.items():
        for sparse in (True, False):
            theirs, tables = _trainer(name, sparse, *operands)

            def read(tables: Any = tables) -> list[Array]:
                return np.split(as_array(torch.cat(tables)), ends[:-1])

            yield comparing_updates(theirs, batches, read)
