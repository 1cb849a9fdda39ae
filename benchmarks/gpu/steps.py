"""The peers' training steps on a bag. CuPy and JAX have no optimizers, so theirs is SGD by hand."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpu.peers import cupy, in_cupy, in_jax, in_torch, to_torch
from harness import inputs
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.outputs import as_array
from harness.peers import UNCHECKED, jax, jax_take, jnp
from workloads.bag import torch_pool
from workloads.step import LEARNING_RATE, Algorithm, comparing_updates, torch_step

# A dense gradient can be the faster for a small table. With Adam it would move other rows too.
DENSE_OPTIONS = {"SGD": {"fused": True}, "Adagrad": {"foreach": True}}

# A contestant, and what gives its table as it is now.
Trainer = tuple[Contestant, Callable[[], Any]]


def _torch_optimizer(algorithm: Algorithm, sparse: bool, start: Array, *batch: Any) -> Trainer:
    table = to_torch(start).requires_grad_()
    options = {} if sparse else DENSE_OPTIONS[algorithm.name]
    step = torch_step(table, algorithm.torch_name, sparse, **options)
    name = f"{'sparse' if sparse else 'dense'} {algorithm.name}"
    return in_torch(name, step, *batch), lambda: table


def _torch_by_hand(start: Array, ids: Sets, offsets: Array, gradient: Array) -> Trainer:
    table, pool, count = to_torch(start), torch_pool("sum"), ids.members[0].size
    size = count // len(offsets)

    def step(ids: Any, closed: Any, gradient: Any) -> Any:
        sums = pool(table, ids, closed)
        table.index_add_(0, ids, gradient.repeat_interleave(size, 0), alpha=-LEARNING_RATE)
        return sums

    return in_torch("SGD by hand", step, ids, np.append(offsets, count), gradient), lambda: table


def _cupy_by_hand(start: Array, grid: Sets, gradient: Array) -> Trainer:
    table, add_at = cupy().array(start), cupy().add.at

    def step(grid: Any, gradient: Any) -> Any:
        sums = table.take(grid, 0).sum(1)
        add_at(table, grid, (gradient * -LEARNING_RATE)[:, None])
        return sums

    return in_cupy("SGD by hand", step, grid, gradient), lambda: table


def _jax_by_hand(start: Array, grid: Sets, gradient: Array) -> Trainer:
    def updated(table: Any, grid: Any, gradient: Any) -> Any:
        changes = (gradient * -LEARNING_RATE)[:, None]
        return table.at[grid].add(changes, **UNCHECKED), jax_take(table, grid).sum(1)

    current, in_place = jnp.array(start), jax.jit(updated, donate_argnums=0)

    def step(grid: Any, gradient: Any) -> Any:
        nonlocal current
        current, sums = in_place(current, grid, gradient)
        return current, sums

    return in_jax("SGD by hand", step, grid, gradient, jit=False), lambda: current


def _trainers(
    algorithm: Algorithm, start: Array, ids: Sets, offsets: Array, gradient: Array
) -> Iterator[Trainer]:
    yield _torch_optimizer(algorithm, True, start, ids, offsets, gradient)
    if algorithm.name in DENSE_OPTIONS:
        yield _torch_optimizer(algorithm, False, start, ids, offsets, gradient)
    if algorithm.name == "SGD":
        grid = inputs.reshaped(ids, len(offsets), -1)
        yield _torch_by_hand(start, ids, offsets, gradient)
        yield _cupy_by_hand(start, grid, gradient)
        yield _jax_by_hand(start, grid, gradient)


def _reader(table: Callable[[], Any]) -> Callable[[Array], Array]:
    return lambda rows: as_array(table())[rows]


def step_peers(
    algorithm: Algorithm, start: Array, ids: Sets, offsets: Array, gradient: Array
) -> Iterator[Contestant]:
    """Each trains a table of its own."""
    for contestant, table in _trainers(algorithm, start, ids, offsets, gradient):
        yield comparing_updates(contestant, _reader(table), start, ids)
