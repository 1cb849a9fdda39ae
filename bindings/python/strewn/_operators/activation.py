"""Activations and dropout."""

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_operand
from .._tensor import Tensor
from .._values import options, real

__all__ = ["dropout", "gelu", "leaky_relu", "relu", "sigmoid", "softplus", "tanh"]


def relu(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_relu, float_operand(data, "data")))


def leaky_relu(data: TensorLike, slope: float = 0.01) -> Tensor:
    return Tensor(produce(_raw.stw_leaky_relu, float_operand(data, "data"), real(slope, "slope")))


def sigmoid(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_sigmoid, float_operand(data, "data")))


def tanh(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_tanh, float_operand(data, "data")))


def gelu(data: TensorLike, approximate: bool = False) -> Tensor:
    """With `approximate`, by the formula with tanh."""
    settings = options(_raw.GeluOptions, bool(approximate))
    return Tensor(produce(_raw.stw_gelu, float_operand(data, "data"), settings))


def softplus(data: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_softplus, float_operand(data, "data")))


def dropout(data: TensorLike, rate: float = 0.5) -> Tensor:
    """Sets each element to 0 with probability `rate`, and scales the others up to match."""
    return Tensor(produce(_raw.stw_dropout, float_operand(data, "data"), real(rate, "rate")))
