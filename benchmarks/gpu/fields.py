"""A hash grid's codes and its table's gradient, beside the same formula in PyTorch."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import strewn as sw
from gpu.peers import in_torch, to_torch
from harness import inputs
from harness.contest import Workload
from harness.contestant import Contestant
from harness.ours import in_strewn
from harness.peers import torch
from workloads.hash_grid import FEATURES, TorchGrid, uniform_points


def _both(
    grad: Callable[..., Any], encode: Callable[..., Any], table: Any, at: Any, gradient: Any
) -> Any:
    codes = encode(table, at)
    return codes, *grad(codes, table, gradient)


def both(dimensions: int, grid: sw.HashGrid, count: int) -> Workload:
    """Forward, then the table's dense gradient."""
    theirs = TorchGrid(dimensions, grid)
    table = inputs.values(theirs.entries, FEATURES)
    batch = uniform_points(dimensions, count), inputs.gradient(count, grid.levels * FEATURES)

    def peers() -> Iterator[Contestant]:
        learned = to_torch(table).requires_grad_()
        for name, encode in theirs.formulations().items():
            yield in_torch(name, _both, torch.autograd.grad, encode, learned, *batch)

    encode = functools.partial(sw.hash_grid, grid=grid)
    ours = in_strewn(_both, sw.grad, encode, sw.tensor(table, requires_grad=True), *batch)
    return Workload(ours, peers)
