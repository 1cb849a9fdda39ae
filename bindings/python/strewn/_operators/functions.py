"""Functions of one floating-point number."""

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_operand
from .._tensor import Tensor

__all__ = [
    "ceil",
    "cos",
    "erf",
    "exp",
    "expm1",
    "floor",
    "log",
    "log1p",
    "reciprocal",
    "round",
    "sin",
    "sqrt",
    "square",
]


def square(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_square, float_operand(data, "data")))


def sqrt(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_sqrt, float_operand(data, "data")))


def reciprocal(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_reciprocal, float_operand(data, "data")))


def exp(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_exp, float_operand(data, "data")))


def expm1(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_expm1, float_operand(data, "data")))


def log(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_log, float_operand(data, "data")))


def log1p(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_log1p, float_operand(data, "data")))


def sin(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_sin, float_operand(data, "data")))


def cos(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_cos, float_operand(data, "data")))


def erf(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_erf, float_operand(data, "data")))


def floor(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_floor, float_operand(data, "data")))


def ceil(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_ceil, float_operand(data, "data")))


def round(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_round, float_operand(data, "data")))
