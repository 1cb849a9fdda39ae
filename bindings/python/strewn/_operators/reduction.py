"""Reductions over axes."""

from .. import _raw
from .._context import produce
from .._handles import Handle
from .._library import Function
from .._operands import TensorLike, float_operand, operand
from .._tensor import Tensor
from .._values import Integers, integer, integers, options

__all__ = ["argmax", "argmin", "max", "mean", "min", "prod", "sum"]


def sum(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The sum over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_sum, operand(data, "data"), axes, keep_axes)


def mean(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The mean over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_mean, float_operand(data, "data"), axes, keep_axes)


def prod(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The product over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_prod, operand(data, "data"), axes, keep_axes)


def min(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The least element over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_min, operand(data, "data"), axes, keep_axes)


def max(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The greatest element over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_max, operand(data, "data"), axes, keep_axes)


def argmin(data: TensorLike, axis: int = -1, keep_axes: bool = False) -> Tensor:
    return _position(_raw.stw_argmin, data, axis, keep_axes)


def argmax(data: TensorLike, axis: int = -1, keep_axes: bool = False) -> Tensor:
    return _position(_raw.stw_argmax, data, axis, keep_axes)


def _reduction(function: Function, data: Handle, axes: Integers | None, keep: bool) -> Tensor:
    chosen = integers(() if axes is None else axes, "axes")
    settings = options(_raw.ReductionOptions, bool(keep))
    return Tensor(produce(function, data, *chosen, settings))


def _position(function: Function, data: TensorLike, axis: int, keep: bool) -> Tensor:
    settings = options(_raw.ReductionOptions, bool(keep))
    return Tensor(produce(function, operand(data, "data"), integer(axis, "axis"), settings))
