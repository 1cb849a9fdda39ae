"""Arithmetic."""

import math

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_pair, operand, operand_pair
from .._tensor import Tensor
from .._values import real

__all__ = [
    "abs",
    "add",
    "clip",
    "divide",
    "floor_divide",
    "maximum",
    "minimum",
    "multiply",
    "negate",
    "power",
    "remainder",
    "sign",
    "subtract",
]


def add(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_add, *operand_pair(a, "a", b, "b")))


def subtract(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_subtract, *operand_pair(a, "a", b, "b")))


def multiply(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_multiply, *operand_pair(a, "a", b, "b")))


def divide(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_divide, *float_pair(a, "a", b, "b")))


def floor_divide(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_floor_divide, *operand_pair(a, "a", b, "b")))


def remainder(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_remainder, *operand_pair(a, "a", b, "b")))


def power(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_power, *float_pair(a, "a", b, "b")))


def minimum(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_minimum, *operand_pair(a, "a", b, "b")))


def maximum(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_maximum, *operand_pair(a, "a", b, "b")))


def clip(data: TensorLike, low: float = -math.inf, high: float = math.inf) -> Tensor:
    bounds = real(low, "low"), real(high, "high")
    return Tensor(produce(_raw.stw_clip, operand(data, "data"), *bounds))


def negate(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_negate, operand(data, "data")))


def abs(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_abs, operand(data, "data")))


def sign(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_sign, operand(data, "data")))
