"""A bag's training step at one width, beside FBGEMM's fused step and PyTorch's."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness import fbgemm, inputs
from harness.contest import Workload
from harness.contestant import Contestant, Function
from harness.inputs import Array
from harness.ours import in_strewn
from harness.outputs import TOLERANCE
from harness.peers import in_torch, torch
from workloads.step import COMPARED_ROWS, LEARNING_RATE, strewn_step, torch_step_by
from workloads.widths.tables import IN_CACHE, PLACES, TURN, Table, ragged_offsets, shared

# The bytes of rows in a call.
TRAFFIC = 4 << 20
# Adagrad's, in Strewn and PyTorch.
EPSILON = 1e-10
# Each of two steps rounds to f16: at random in Strewn, and to the nearest in FBGEMM.
F16_TOLERANCE = 4 * float(np.finfo(np.float16).eps)


@functools.lru_cache(maxsize=1)
def _accumulators(count: int) -> Array:
    array = inputs.empty((count,), np.float32)
    array[:] = 0
    return array


def _peers_accumulator(table: Table) -> Array:
    """In f32, whatever the table's format."""
    values = _accumulators(PLACES[table.place] // np.dtype(table.dtype).itemsize)
    return values[: table.rows * table.width].reshape(table.rows, -1)


def _torch_step(array: Array, algorithm: str, accumulator: Array | None, sparse: bool) -> Function:
    """On memory made beforehand, since PyTorch would fill a new accumulator for each width."""
    parameter = torch.zeros(1, requires_grad=True)
    optimizer = getattr(torch.optim, algorithm)([parameter], LEARNING_RATE, fused=not sparse)
    parameter.data = torch.from_numpy(array)
    if accumulator is not None:
        optimizer.state[parameter]["sum"] = torch.from_numpy(accumulator)
    return torch_step_by(optimizer, parameter, sparse)


def bag_step(table: Table, algorithm: str) -> Workload:
    """Everyone trains the same table. PyTorch has no f16 step that sums a row's gradient first."""
    array, ids = table.array("trained"), table.ids(TRAFFIC)
    offsets = ragged_offsets(ids)
    # Positive, so that no row's sum is near zero, where rounding would decide an update's sign.
    gradient = inputs.aligned(inputs.values(offsets.size - 1, table.width, low=0.5), table.dtype)
    compared = ids.members[1][:COMPARED_ROWS]

    def comparing(contestant: Contestant, accumulator: Array | None = None) -> Contestant:
        """Its output is some rows after two steps from zero."""

        def rows() -> Any:
            for tensor in (array,) if accumulator is None else (array, accumulator):
                tensor[compared] = 0
            contestant.stage(0)()
            contestant.stage(1)()
            return array[compared]

        contestant.outputs = rows
        return contestant

    def peers() -> Iterator[Contestant]:
        accumulator = _peers_accumulator(table) if algorithm == "Adagrad" else None
        step = fbgemm.fused_step(array, accumulator, LEARNING_RATE, EPSILON)
        fused = in_torch("", step, ids, offsets, gradient)
        fused.name = "FBGEMM fused step"
        yield comparing(fused, accumulator)
        if table.format == "f16":
            return
        # A small table has fewer rows than a batch has ids, so its gradient may as well be dense.
        for sparse in (True, False) if table.place == IN_CACHE else (True,):
            name = f"{'sparse' if sparse else 'fused dense'} {algorithm}"
            step = _torch_step(array, algorithm, accumulator, sparse)
            yield comparing(in_torch(name, step, ids, offsets[:-1], gradient), accumulator)

    parameter = sw.from_dlpack(array)
    parameter.requires_grad = True
    ours = in_strewn(strewn_step(parameter, algorithm), shared(ids), offsets[:-1], gradient)
    tolerance = F16_TOLERANCE if table.format == "f16" else TOLERANCE
    return Workload(comparing(ours), peers, turn=TURN, tolerance=tolerance)
