"""Views and layout."""

from collections.abc import Iterable
from ctypes import c_void_p

from .. import _raw
from .._context import call, produce
from .._handles import TensorHandle, handle_array
from .._operands import TensorLike, operand, operands_alike, several
from .._tensor import Tensor
from .._values import INT64_MAX, INT64_MIN, Integers, integer, integers

__all__ = ["concat", "detach", "expand", "reshape", "slice", "split", "stack", "transpose"]


def reshape(data: TensorLike, shape: Integers) -> Tensor:
    """The same elements in another shape, as a view where the strides allow. One may be -1."""
    return Tensor(produce(_raw.stw_reshape, operand(data, "data"), *integers(shape, "shape")))


def transpose(data: TensorLike, axes: Integers | None = None) -> Tensor:
    """A view with the axes in this order, or reversed."""
    order = integers(() if axes is None else axes, "axes")
    return Tensor(produce(_raw.stw_transpose, operand(data, "data"), *order))


def slice(
    data: TensorLike,
    start: int | None = None,
    stop: int | None = None,
    step: int = 1,
    axis: int = 0,
) -> Tensor:
    """A view of Python's `[start:stop:step]` along an axis."""
    step = integer(step, "step")
    first, last = (INT64_MIN, INT64_MAX) if step > 0 else (INT64_MAX, INT64_MIN)
    start = first if start is None else integer(start, "start")
    stop = last if stop is None else integer(stop, "stop")
    arguments = operand(data, "data"), integer(axis, "axis"), start, stop, step
    return Tensor(produce(_raw.stw_slice, *arguments))


def expand(data: TensorLike, shape: Integers) -> Tensor:
    """A view of `data` broadcast to `shape`."""
    return Tensor(produce(_raw.stw_expand, operand(data, "data"), *integers(shape, "shape")))


def concat(parts: Iterable[TensorLike], axis: int = 0) -> Tensor:
    """Joins tensors of one type along an axis."""
    handles = handle_array(operands_alike(parts, "parts"))
    return Tensor(produce(_raw.stw_concat, handles, len(handles), integer(axis, "axis")))


def stack(parts: Iterable[TensorLike], axis: int = 0) -> Tensor:
    """Joins tensors of one type and shape along a new axis."""
    handles = handle_array(operands_alike(parts, "parts"))
    return Tensor(produce(_raw.stw_stack, handles, len(handles), integer(axis, "axis")))


def split(data: TensorLike, sizes: Iterable[int], axis: int = 0) -> list[Tensor]:
    """Views with these extents along an axis, which they must fill."""
    extents, count = integers(several(sizes, "sizes"), "sizes")
    parts = (c_void_p * count)()
    call(_raw.stw_split, operand(data, "data"), integer(axis, "axis"), extents, count, parts)
    return [Tensor(TensorHandle(part)) for part in parts]


def detach(data: TensorLike) -> Tensor:
    """A view that requires no gradient and has no history."""
    return Tensor(produce(_raw.stw_detach, operand(data, "data")))
