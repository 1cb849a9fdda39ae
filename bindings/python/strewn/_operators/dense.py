"""Dense arithmetic."""

from .. import _raw
from .._context import produce
from .._handles import Handle
from .._library import Function
from .._operands import (
    TensorLike,
    float_operand,
    float_pair,
    index_operand,
    operand,
    operand_pair,
    optional_like,
)
from .._tensor import Tensor, write_into
from .._values import Integers, choice, integer, integers, options

__all__ = [
    "add",
    "cross_entropy",
    "divide",
    "linear",
    "matmul",
    "mean",
    "multiply",
    "relu",
    "softmax",
    "subtract",
    "sum",
]


def add(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_add, *operand_pair(a, "a", b, "b")))


def subtract(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_subtract, *operand_pair(a, "a", b, "b")))


def multiply(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_multiply, *operand_pair(a, "a", b, "b")))


def divide(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_divide, *float_pair(a, "a", b, "b")))


def relu(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_relu, float_operand(data, "data")))


def sum(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The sum over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_sum, operand(data, "data"), axes, keep_axes)


def mean(data: TensorLike, axes: Integers | None = None, keep_axes: bool = False) -> Tensor:
    """The mean over one axis or several; over all if none is given."""
    return _reduction(_raw.stw_mean, float_operand(data, "data"), axes, keep_axes)


def _reduction(function: Function, data: Handle, axes: Integers | None, keep: bool) -> Tensor:
    chosen = integers(() if axes is None else axes, "axes")
    settings = options(_raw.ReductionOptions, bool(keep))
    return Tensor(produce(function, data, *chosen, settings))


def matmul(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_matmul, *float_pair(a, "a", b, "b")))


def linear(
    data: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    *,
    out: TensorLike | None = None,
) -> Tensor:
    """`data` [..., inputs] times the transpose of `weight` [outputs, inputs], plus `bias`."""
    factors = float_pair(data, "data", weight, "weight")
    arguments = *factors, optional_like(bias, "bias", factors[0])
    if out is None:
        return Tensor(produce(_raw.stw_linear, *arguments))
    return write_into(_raw.stw_linear_into, out, *arguments)


def softmax(data: TensorLike, axis: int = -1) -> Tensor:
    return Tensor(produce(_raw.stw_softmax, float_operand(data, "data"), integer(axis, "axis")))


def cross_entropy(logits: TensorLike, labels: TensorLike, reduce: str = "mean") -> Tensor:
    """The loss of `logits` [..., classes] for `labels` [...]. `reduce` is none, sum or mean."""
    operands = float_operand(logits, "logits"), index_operand(labels, "labels")
    settings = options(_raw.CrossEntropyOptions, choice(reduce, "reduce", _raw.REDUCE))
    return Tensor(produce(_raw.stw_cross_entropy, *operands, settings))
