"""Permutation inverse and stable argsort."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case, Mean
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant
from harness.inputs import Array, Sets, count_name
from harness.native import from_c
from harness.ours import in_strewn, tensors
from harness.peers import UNCHECKED, in_jax, in_numpy, in_onnx, in_torch, jnp, torch


def _numpy_inverse(permutation: Array, positions: Array) -> Array:
    inverse = np.empty_like(positions)
    inverse[permutation] = positions
    return inverse


def _numpy_put(permutation: Array, positions: Array) -> Array:
    inverse = np.empty_like(positions)
    inverse.put(permutation, positions)
    return inverse


def jax_inverse(permutation: Any) -> Any:
    """A scatter of the counting numbers."""
    positions = jnp.arange(permutation.size, dtype=permutation.dtype)
    inverse = jnp.empty_like(permutation)
    return inverse.at[permutation].set(positions, unique_indices=True, **UNCHECKED)


def _inverse_peers(permutations: Sets) -> Iterator[Contestant]:
    """None checks that it was given a permutation, and the counting numbers come ready."""
    positions = np.arange(permutations.members[0].size, dtype=np.uint32)
    signed = positions.view(np.int32)
    yield in_jax("at.set", jax_inverse, permutations)
    yield in_numpy("assignment", _numpy_inverse, permutations, positions)
    yield in_numpy("put", _numpy_put, permutations, positions)
    yield in_torch(
        "scatter_",
        lambda p, numbers: torch.empty_like(numbers).scatter_(0, p, numbers),
        inputs.converted(permutations, np.int64),
        signed,
    )
    narrow = inputs.converted(permutations, np.int32)
    yield in_torch(
        "index_put_",
        lambda p, numbers: torch.empty_like(numbers).index_put_((p,), numbers),
        narrow,
        signed,
    )
    yield in_onnx(
        "ScatterElements",
        "out = ScatterElements(numbers, permutation, numbers)",
        numbers=signed,
        permutation=narrow,
    )


def inverse(size: int, peers: Peers = _inverse_peers) -> Workload:
    """Beside `peers(permutations)`."""
    permutations = inputs.permutations(size, np.uint32)
    ours = tensors(permutations)

    return Workload(
        ours=in_strewn(sw.invert_permutation, ours),
        peers=lambda: peers(permutations),
        fewest_bytes=2 * permutations.members[0].nbytes,
        from_c=from_c("invert_permutation", ours),
    )


def _argsort(size: int) -> Workload:
    keys = inputs.keys(size)
    ours = tensors(keys)

    def peers() -> Iterator[Contestant]:
        unstable = in_numpy("argsort, unstable", np.ndarray.argsort, keys)

        def with_ties_in_order() -> Array:
            order = unstable.stage(0)()
            return np.asarray(order[np.lexsort((order, _run_numbers(keys.members[0][order])))])

        unstable.outputs = with_ties_in_order
        yield unstable
        yield in_torch("argsort", lambda x: torch.argsort(x, stable=True), keys)

    return Workload(
        ours=in_strewn(sw.argsort, ours),
        peers=peers,
        fewest_bytes=size * (4 + 8),
        from_c=from_c("argsort", ours),
        on_ids=lambda other: in_strewn(
            sw.argsort, inputs.converted(inputs.ids(other, size, size), np.float32)
        ),
    )


def _run_numbers(values: Array) -> Array:
    """Numbers the runs of equal neighbours."""
    return np.cumsum(np.diff(values, prepend=values[0]) != 0)


CASES = [
    *(
        Case(
            "permutation inverse",
            f"{count_name(10**power)} u32",
            contest(inverse, 10**power),
            mean=Mean("permutation inverse", 1.5),
        )
        for power in range(2, 7)
    ),
    *(
        Case("argsort", f"{count_name(10**power)} f32", contest(_argsort, 10**power), goal=2)
        for power in range(4, 7)
    ),
]
