"""Gathers. `mode` is what an index out of range does: "raise", "clip", "wrap" or "fill"."""

from .. import _api, _raw
from .._context import produce
from .._handles import Handle
from .._operands import TensorLike, index_operand, operand
from .._tensor import Tensor, write_into
from .._values import BOOL, DtypeLike, choice, dtype_code, exact_real, integer, options

__all__ = ["gather_nd", "mask_select", "nonzero", "one_hot", "repeat", "take", "take_along_axis"]


def _options(data: Handle, mode: str, fill_value: float, batch_dims: int) -> object:
    if mode == "raise" and batch_dims == 0:
        return None
    return options(
        _raw.GatherOptions,
        choice(mode, "mode", _raw.INDEX_MODE),
        exact_real(fill_value, "fill_value", _api.stw_tensor_dtype(data)),
        integer(batch_dims, "batch_dims"),
    )


def take(
    data: TensorLike,
    indices: TensorLike,
    axis: int = 0,
    mode: str = "raise",
    batch_dims: int = 0,
    fill_value: float = 0,
    *,
    out: TensorLike | None = None,
) -> Tensor:
    """Picks slices along an axis. The first `batch_dims` axes are shared with `indices`."""
    source = operand(data, "data")
    settings = _options(source, mode, fill_value, batch_dims)
    arguments = source, index_operand(indices, "indices"), integer(axis, "axis"), settings
    if out is None:
        return Tensor(produce(_raw.stw_take, *arguments))
    return write_into(_raw.stw_take_into, out, *arguments)


def gather_nd(
    data: TensorLike,
    indices: TensorLike,
    batch_dims: int = 0,
    *,
    mode: str = "raise",
    fill_value: float = 0,
    out: TensorLike | None = None,
) -> Tensor:
    """Picks slices by the coordinates along the last axis of `indices`."""
    source = operand(data, "data")
    settings = _options(source, mode, fill_value, batch_dims)
    arguments = source, index_operand(indices, "indices"), settings
    if out is None:
        return Tensor(produce(_raw.stw_gather_nd, *arguments))
    return write_into(_raw.stw_gather_nd_into, out, *arguments)


def take_along_axis(
    data: TensorLike, indices: TensorLike, axis: int, *, mode: str = "raise", fill_value: float = 0
) -> Tensor:
    """Picks one element for each index: along axis 1, `data[i, indices[i, j]]`."""
    source = operand(data, "data")
    settings = _options(source, mode, fill_value, 0)
    arguments = source, index_operand(indices, "indices"), integer(axis, "axis"), settings
    return Tensor(produce(_raw.stw_take_along_axis, *arguments))


def mask_select(data: TensorLike, mask: TensorLike) -> Tensor:
    """The slices where `mask`, which has the shape of the leading axes, is true."""
    operands = operand(data, "data"), operand(mask, "mask", empty=BOOL)
    return Tensor(produce(_raw.stw_mask_select, *operands))


def nonzero(data: TensorLike) -> Tensor:
    """The coordinates of the elements that are not zero, as [count, ndim]."""
    return Tensor(produce(_raw.stw_nonzero, operand(data, "data")))


def one_hot(indices: TensorLike, classes: int, dtype: DtypeLike = "f32") -> Tensor:
    """Adds a last axis of extent `classes`: 1 at each index and 0 elsewhere."""
    arguments = index_operand(indices, "indices"), integer(classes, "classes"), dtype_code(dtype)
    return Tensor(produce(_raw.stw_one_hot, *arguments))


def repeat(data: TensorLike, counts: TensorLike, axis: int = 0) -> Tensor:
    """Repeats slice i along an axis `counts[i]` times. One count serves for all."""
    arguments = operand(data, "data"), index_operand(counts, "counts"), integer(axis, "axis")
    return Tensor(produce(_raw.stw_repeat, *arguments))
