"""Comparisons and logic."""

from .. import _raw
from .._context import produce
from .._operands import TensorLike, operand, operand_pair
from .._tensor import Tensor

__all__ = [
    "equal",
    "greater",
    "greater_equal",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "not_equal",
    "where",
]


def equal(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_equal, *operand_pair(a, "a", b, "b")))


def not_equal(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_not_equal, *operand_pair(a, "a", b, "b")))


def less(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_less, *operand_pair(a, "a", b, "b")))


def less_equal(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_less_equal, *operand_pair(a, "a", b, "b")))


def greater(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_greater, *operand_pair(a, "a", b, "b")))


def greater_equal(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_greater_equal, *operand_pair(a, "a", b, "b")))


def is_nan(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_is_nan, operand(data, "data")))


def logical_and(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_logical_and, *operand_pair(a, "a", b, "b")))


def logical_or(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_logical_or, *operand_pair(a, "a", b, "b")))


def logical_not(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_logical_not, operand(data, "data")))


def where(condition: TensorLike, a: TensorLike, b: TensorLike) -> Tensor:
    choices = operand_pair(a, "a", b, "b")
    return Tensor(produce(_raw.stw_where, operand(condition, "condition"), *choices))
