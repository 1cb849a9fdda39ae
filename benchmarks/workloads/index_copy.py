"""index_copy: shuffled rows into a copy of a matrix, and both gradients."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant
from harness.inputs import Array, Sets
from harness.ours import in_strewn, tensors
from harness.peers import UNCHECKED, in_jax, in_numpy, in_onnx, in_torch, jax, torch

ROWS = 40_000
WIDTH = 512


def operands(rows: int) -> tuple[Array, Sets, Array]:
    """The data, sets of half of its rows, and the source."""
    ids = inputs.permutations(rows, np.int32, keep=rows // 2)
    return inputs.values(rows, WIDTH), ids, inputs.values(rows // 2, WIDTH)


def numpy_copy(data: Array, ids: Array, source: Array | float) -> Array:
    """`index_copy` in NumPy, or in CuPy."""
    out = data.copy()
    out[ids] = source
    return out


def jax_copy(data: Any, ids: Any, source: Any) -> Any:
    """`index_copy` in JAX's fastest mode."""
    return data.at[ids].set(source, unique_indices=True, **UNCHECKED)


def _workload(
    ours: Callable[[Sets], Contestant],
    rows: int,
    ids: Sets,
    peers: Callable[[], Iterable[Contestant]],
    fewest_bytes: int,
) -> Workload:
    def on_ids(other: str) -> Contestant:
        return ours(inputs.converted(inputs.ids(other, rows, rows // 2), np.int32))

    return Workload(ours(ids), peers, fewest_bytes, on_ids=on_ids)


def _forward_peers(data: Array, ids: Sets, source: Array) -> Iterator[Contestant]:
    wide_ids = inputs.converted(ids, np.int64)
    yield in_onnx(
        "ScatterND",
        "out = ScatterND(data, ids, source)",
        data=data,
        ids=inputs.reshaped(wide_ids, -1, 1),
        source=source,
    )
    yield in_numpy("assignment", numpy_copy, data, ids, source)
    yield in_torch("index_copy", torch.index_copy, data, 0, wide_ids, source)
    yield in_torch("index_put", lambda x, i, s: x.index_put((i,), s), data, ids, source)
    yield in_jax("at.set", jax_copy, data, ids, source)


def forward(rows: int = ROWS, peers: Peers = _forward_peers) -> Workload:
    """Replaces half of the rows, beside `peers(data, ids, source)`."""
    data, ids, source = operands(rows)

    # Each row of the output is read once, from the data or from the source.
    fewest_bytes = ids.members[0].nbytes + 2 * data.nbytes
    our_data, our_source = tensors([data, source])
    return _workload(
        lambda sets: in_strewn(sw.index_copy, our_data, sets, our_source),
        rows,
        ids,
        lambda: peers(data, ids, source),
        fewest_bytes,
    )


def _strewn_both(data: sw.Tensor, ids: sw.Tensor, source: sw.Tensor, gradient: sw.Tensor) -> Any:
    out = sw.index_copy(data, ids, source)
    return out, *sw.grad(out, [data, source], gradient)


def _numpy_both(data: Array, ids: Array, source: Array, gradient: Array) -> Any:
    return numpy_copy(data, ids, source), numpy_copy(gradient, ids, 0), gradient.take(ids, 0)


def torch_both(data: Any, ids: Any, source: Any, gradient: Any) -> Any:
    """The result and both gradients, without autograd."""
    out = data.index_copy(0, ids, source)
    return out, gradient.index_fill(0, ids, 0), gradient.index_select(0, ids)


def jax_both(data: Any, ids: Any, source: Any, gradient: Any) -> Any:
    """The result and both gradients."""
    out, pullback = jax.vjp(lambda x, s: jax_copy(x, ids, s), data, source)
    return out, *pullback(gradient)


def _both_peers(data: Array, ids: Sets, source: Array, gradient: Array) -> Iterator[Contestant]:
    wide_ids = inputs.converted(ids, np.int64)
    yield in_numpy("assignments and take", _numpy_both, data, ids, source, gradient)
    yield in_torch("index_copy, fill, select", torch_both, data, wide_ids, source, gradient)
    yield in_onnx(
        "ScatterND, GatherND",
        "out = ScatterND(data, ids, source)\n"
        "out_data_gradient = ScatterND(gradient, ids, zeros)\n"
        "out_source_gradient = GatherND(gradient, ids)",
        data=data,
        ids=inputs.reshaped(wide_ids, -1, 1),
        source=source,
        gradient=gradient,
        zeros=np.zeros_like(source),
    )
    yield in_jax("at.set and vjp", jax_both, data, ids, source, gradient)


def both(rows: int = ROWS, peers: Peers = _both_peers) -> Workload:
    """Forward and backward, beside `peers(data, ids, source, gradient)`."""
    data, ids, source = operands(rows)
    gradient = inputs.gradient(rows, WIDTH)
    our_data, our_source = (sw.tensor(array, requires_grad=True) for array in (data, source))

    # The forward as above; then the incoming gradient is read, and two gradients are written.
    fewest_bytes = ids.members[0].nbytes + 4 * data.nbytes + source.nbytes
    our_gradient = sw.tensor(gradient)
    return _workload(
        lambda sets: in_strewn(_strewn_both, our_data, sets, our_source, our_gradient),
        rows,
        ids,
        lambda: peers(data, ids, source, gradient),
        fewest_bytes,
    )


CASES = [
    Case("index_copy", "20k rows into 40k×512, forward", contest(forward), goal=2),
    Case("index_copy", "20k rows into 40k×512, forward and backward", contest(both)),
]
