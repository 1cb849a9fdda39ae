"""index_copy: shuffled rows into a copy of a matrix, and both gradients."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Workload, contest
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.ours import in_strewn, tensors
from harness.peers import UNCHECKED, in_jax, in_numpy, in_onnx, in_torch, jax, torch

ROWS = 40_000
COUNT = 20_000
WIDTH = 512


def _operands() -> tuple[Array, Sets, Array]:
    ids = inputs.permutations(ROWS, np.int32, keep=COUNT)
    return inputs.values(ROWS, WIDTH), ids, inputs.values(COUNT, WIDTH)


def _numpy_copy(data: Array, ids: Array, source: Array | float) -> Array:
    out = data.copy()
    out[ids] = source
    return out


def _jax_copy(data: Any, ids: Any, source: Any) -> Any:
    return data.at[ids].set(source, unique_indices=True, **UNCHECKED)


def _workload(
    ours: Callable[[Sets], Contestant],
    ids: Sets,
    peers: Callable[[], Iterator[Contestant]],
    fewest_bytes: int,
) -> Workload:
    def on_ids(other: str) -> Contestant:
        return ours(inputs.converted(inputs.ids(other, ROWS, COUNT), np.int32))

    return Workload(ours(ids), peers, fewest_bytes, on_ids=on_ids)


def _forward() -> Workload:
    data, ids, source = _operands()

    def peers() -> Iterator[Contestant]:
        wide_ids = inputs.converted(ids, np.int64)
        yield in_onnx(
            "ScatterND",
            "out = ScatterND(data, ids, source)",
            data=data,
            ids=inputs.reshaped(wide_ids, COUNT, 1),
            source=source,
        )
        yield in_numpy("assignment", _numpy_copy, data, ids, source)
        yield in_torch("index_copy", torch.index_copy, data, 0, wide_ids, source)
        yield in_torch("index_put", lambda x, i, s: x.index_put((i,), s), data, ids, source)
        yield in_jax("at.set", _jax_copy, data, ids, source)

    # Each row of the output is read once, from the data or from the source.
    fewest_bytes = ids.members[0].nbytes + 2 * data.nbytes
    our_data, our_source = tensors([data, source])
    return _workload(
        lambda sets: in_strewn(sw.index_copy, our_data, sets, our_source), ids, peers, fewest_bytes
    )


def _strewn_both(data: sw.Tensor, ids: sw.Tensor, source: sw.Tensor, gradient: sw.Tensor) -> Any:
    out = sw.index_copy(data, ids, source)
    return out, *sw.grad(out, [data, source], gradient)


def _numpy_both(data: Array, ids: Array, source: Array, gradient: Array) -> Any:
    return _numpy_copy(data, ids, source), _numpy_copy(gradient, ids, 0), gradient.take(ids, 0)


def _torch_both(data: Any, ids: Any, source: Any, gradient: Any) -> Any:
    out = data.index_copy(0, ids, source)
    return out, gradient.index_fill(0, ids, 0), gradient.index_select(0, ids)


def _jax_both(data: Any, ids: Any, source: Any, gradient: Any) -> Any:
    out, pullback = jax.vjp(lambda x, s: _jax_copy(x, ids, s), data, source)
    return out, *pullback(gradient)


def _both() -> Workload:
    data, ids, source = _operands()
    gradient = inputs.gradient(ROWS, WIDTH)
    our_data, our_source = (sw.tensor(array, requires_grad=True) for array in (data, source))

    def peers() -> Iterator[Contestant]:
        wide_ids = inputs.converted(ids, np.int64)
        yield in_numpy("assignments and take", _numpy_both, data, ids, source, gradient)
        yield in_torch("index_copy, fill, select", _torch_both, data, wide_ids, source, gradient)
        yield in_onnx(
            "ScatterND, GatherND",
            "out = ScatterND(data, ids, source)\n"
            "out_data_gradient = ScatterND(gradient, ids, zeros)\n"
            "out_source_gradient = GatherND(gradient, ids)",
            data=data,
            ids=inputs.reshaped(wide_ids, COUNT, 1),
            source=source,
            gradient=gradient,
            zeros=np.zeros_like(source),
        )
        yield in_jax("at.set and vjp", _jax_both, data, ids, source, gradient)

    # The forward as above; then the incoming gradient is read, and two gradients are written.
    fewest_bytes = ids.members[0].nbytes + 4 * data.nbytes + source.nbytes
    our_gradient = sw.tensor(gradient)
    return _workload(
        lambda sets: in_strewn(_strewn_both, our_data, sets, our_source, our_gradient),
        ids,
        peers,
        fewest_bytes,
    )


CASES = [
    Case("index_copy", "20k rows into 40k×512, forward", contest(_forward), goal=2),
    Case("index_copy", "20k rows into 40k×512, forward and backward", contest(_both), goal=8),
]
