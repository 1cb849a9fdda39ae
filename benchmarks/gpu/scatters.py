"""The peers' ways to copy rows into a matrix, and to invert a permutation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpu.peers import cupy, in_cupy, in_jax, in_torch
from harness import inputs
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.peers import torch
from workloads.index_copy import jax_both, jax_copy, numpy_copy, torch_both
from workloads.order import jax_inverse


def copy_peers(data: Array, ids: Sets, source: Array) -> Iterator[Contestant]:
    """`index_copy`, forward."""
    yield in_torch("index_copy", torch.index_copy, data, 0, inputs.converted(ids, np.int64), source)
    yield in_torch("index_put", lambda x, i, s: x.index_put((i,), s), data, ids, source)
    yield in_cupy("assignment", numpy_copy, data, ids, source)
    yield in_jax("at.set", jax_copy, data, ids, source)


def _cupy_both(data: Any, ids: Any, source: Any, gradient: Any, zero: Any) -> Any:
    return numpy_copy(data, ids, source), numpy_copy(gradient, ids, zero), gradient.take(ids, 0)


def both_peers(data: Array, ids: Sets, source: Array, gradient: Array) -> Iterator[Contestant]:
    """`index_copy` and both of its gradients."""
    wide_ids = inputs.converted(ids, np.int64)
    yield in_torch("index_copy, fill, select", torch_both, data, wide_ids, source, gradient)
    zero = np.zeros(1, data.dtype)  # CuPy would upload a plain number at each call
    yield in_cupy("assignments and take", _cupy_both, data, ids, source, gradient, zero)
    yield in_jax("at.set and vjp", jax_both, data, ids, source, gradient)


def _cupy_assignment(permutation: Any, positions: Any) -> Any:
    inverse = cupy().empty_like(positions)
    inverse[permutation] = positions
    return inverse


def _cupy_put(permutation: Any, positions: Any) -> Any:
    inverse = cupy().empty_like(positions)
    inverse.put(permutation, positions, mode="wrap")  # "raise" would wait for the device
    return inverse


def inverse_peers(permutations: Sets) -> Iterator[Contestant]:
    """None checks that it was given a permutation, and the counting numbers come ready."""
    positions = np.arange(permutations.members[0].size, dtype=np.int32)
    narrow, wide = (inputs.converted(permutations, dtype) for dtype in (np.int32, np.int64))
    yield in_cupy("assignment", _cupy_assignment, narrow, positions)
    yield in_cupy("put", _cupy_put, narrow, positions)
    yield in_torch("scatter_", lambda p, n: torch.empty_like(n).scatter_(0, p, n), wide, positions)
    yield in_torch(
        "index_put_", lambda p, n: torch.empty_like(n).index_put_((p,), n), narrow, positions
    )
    yield in_jax("at.set", jax_inverse, permutations)
