"""Bag training step: forward, backward and one update, against PyTorch with sparse gradients."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant
from harness.inputs import COMPARED, UNIFORM, Array, Sets
from harness.ours import in_strewn
from harness.peers import in_torch, torch
from workloads.bag import SHAPES, Bags

LEARNING_RATE = 0.01
COMPARED_ROWS = 20_000


@dataclass(frozen=True)
class Algorithm:
    """An optimizer's names, its goal, and how many table-sized tensors it updates."""

    name: str
    torch_name: str
    goal: float
    tensors: int


ALGORITHMS = (
    Algorithm("Adagrad", "Adagrad", goal=10, tensors=2),
    Algorithm("Adam", "SparseAdam", goal=10, tensors=3),
    Algorithm("SGD", "SGD", goal=5, tensors=1),
)


def strewn_step(table: sw.Tensor, algorithm: str) -> Callable[..., None]:
    """One step on `table`, as a function of the ids, the offsets and the incoming gradient."""
    optimizer = getattr(sw.optim, algorithm)([table], LEARNING_RATE)

    def step(ids: sw.Tensor, offsets: sw.Tensor, gradient: sw.Tensor) -> None:
        sw.embedding_bag(table, ids, offsets).backward(gradient)
        optimizer.step()

    return step


def torch_step(
    table: Any, algorithm: str, sparse: bool = True, **options: bool
) -> Callable[..., None]:
    """`strewn_step` in PyTorch."""
    optimizer = getattr(torch.optim, algorithm)([table], LEARNING_RATE, **options)
    return torch_step_by(optimizer, table, sparse)


def torch_step_by(optimizer: Any, table: Any, sparse: bool) -> Callable[..., None]:
    """`torch_step` with an optimizer made beforehand."""

    def step(ids: Any, offsets: Any, gradient: Any) -> None:
        torch.nn.functional.embedding_bag(ids, table, offsets, mode="sum", sparse=sparse).backward(
            gradient
        )
        optimizer.step()
        optimizer.zero_grad()

    return step


def comparing_updates(
    contestant: Contestant, read_rows: Callable[[Array], Array], start: Array, ids: Sets
) -> Contestant:
    """Makes a contestant's output the change that two steps bring to some rows.

    Two, because the first step of Adagrad or Adam shows only the gradient's sign.
    """

    def updates() -> Array:
        contestant.stage(0)()
        contestant.stage(1)()
        rows = np.concatenate(
            [ids.members[1][:COMPARED_ROWS], np.arange(min(COMPARED_ROWS, len(start)))]
        )
        return np.asarray(read_rows(rows) - start[rows])

    contestant.outputs = updates
    return contestant


def _peers(
    algorithm: Algorithm, start: Array, ids: Sets, offsets: Array, gradient: Array
) -> Iterator[Contestant]:
    array = inputs.aligned(start)
    their_step = torch_step(torch.from_numpy(array).requires_grad_(), algorithm.torch_name)
    theirs = in_torch(f"sparse {algorithm.name}", their_step, ids, offsets, gradient)
    yield comparing_updates(theirs, array.__getitem__, start, ids)


def bag_step(
    bags: Bags, distribution: str, algorithm: Algorithm, peers: Peers = _peers
) -> Workload:
    """Beside `peers(algorithm, start, ids, offsets, gradient)`."""
    start, ids, offsets = bags.table(), bags.ids(distribution), bags.offsets()
    # Positive, so that no row's sum is near zero, where rounding would decide an update's sign.
    gradient = inputs.values(bags.count, bags.width, low=0.5)
    table = sw.tensor(start, requires_grad=True)
    step = strewn_step(table, algorithm.name)
    ours = in_strewn(step, ids, offsets, gradient)

    def on_ids(other: str) -> Contestant:
        return in_strewn(step, bags.ids(other), offsets, gradient)

    # Each row of the table and its state is read and written once, and so is a bag's row.
    row_moves = 2 * algorithm.tensors * inputs.distinct(ids) + 2 * bags.count
    return Workload(
        ours=comparing_updates(ours, lambda rows: sw.take(table, rows).numpy(), start, ids),
        peers=lambda: peers(algorithm, start, ids, offsets, gradient),
        fewest_bytes=ids.members[0].nbytes + offsets.nbytes + row_moves * start[0].nbytes,
        on_ids=on_ids if distribution == UNIFORM else None,
    )


CASES = [
    Case(
        f"step {algorithm.name}",
        f"{bags}, {distribution}",
        contest(bag_step, bags, distribution, algorithm),
        goal=algorithm.goal,
    )
    for algorithm in ALGORITHMS
    for bags in SHAPES
    for distribution in COMPARED
]
