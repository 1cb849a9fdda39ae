"""Compares contestants' outputs, so that nobody is timed doing other work."""

from typing import Any

import numpy as np

from harness.contestant import Contestant
from harness.inputs import Array

# Libraries sum in different orders, so floats may differ by this much of the largest magnitude,
# or by one rounding of it in a type as coarse as f16.
TOLERANCE = 1e-4
# Pieces that stay in cache make comparing a large table several times quicker.
PIECE = 1 << 16
DLPACK_CPU = 1


class MismatchError(Exception):
    """Two contestants disagree."""


def outputs_of(contestant: Contestant) -> list[Array]:
    """A contestant's outputs as arrays."""
    return _arrays((contestant.outputs or contestant.stage(0))())


def _arrays(result: Any) -> list[Array]:
    if isinstance(result, list | tuple):
        return [array for item in result for array in _arrays(item)]
    return [as_array(result)]


def as_array(result: Any) -> Array:
    """Any library's tensor, copied if it is on a device."""
    # PyTorch lends no tensor that has a history.
    if hasattr(result, "grad_fn"):
        result = result.detach().cpu()
    # CuPy converts only when it is told to.
    if hasattr(result, "get"):
        result = result.get()
    on_host = result.__dlpack_device__()[0] == DLPACK_CPU
    return np.from_dlpack(result) if on_host else np.asarray(result)


def require_same(contestant: Contestant, ours: list[Array], tolerance: float = TOLERANCE) -> None:
    """Raises MismatchError unless `contestant` gives Strewn's outputs, in any integer type."""
    theirs = outputs_of(contestant)
    their_shapes, our_shapes = ([array.shape for array in side] for side in (theirs, ours))
    if their_shapes != our_shapes:
        raise MismatchError(f"{contestant.name} gives shapes {their_shapes}, Strewn {our_shapes}")
    for number, (their, our) in enumerate(zip(theirs, ours, strict=True)):
        position = _first_difference(their.ravel(), our.ravel(), tolerance)
        if position is not None:
            raise MismatchError(
                f"{contestant.name} gives {their.flat[position]} and Strewn {our.flat[position]}"
                f" at position {position} of output {number}"
            )


def _first_difference(theirs: Array, ours: Array, tolerance: float) -> int | None:
    allowed = None if theirs.dtype.kind == "f" else 0
    for start in range(0, theirs.size, PIECE):
        their, our = theirs[start : start + PIECE], ours[start : start + PIECE]
        if np.array_equal(their, our):
            continue
        if allowed is None:
            tolerance = max(tolerance, float(np.finfo(theirs.dtype).eps))
            allowed = tolerance * np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
        close = (their == our) | (np.abs(their - our) <= allowed)
        if not close.all():
            return start + int(close.argmin())
    return None
