"""Softmaxes and norms."""

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_operand, optional_like
from .._tensor import Tensor
from .._values import integer, options, real

__all__ = ["l2_normalize", "layer_norm", "log_softmax", "softmax"]


def softmax(data: TensorLike, axis: int = -1) -> Tensor:
    return Tensor(produce(_raw.stw_softmax, float_operand(data, "data"), integer(axis, "axis")))


def log_softmax(data: TensorLike, axis: int = -1) -> Tensor:
    return Tensor(produce(_raw.stw_log_softmax, float_operand(data, "data"), integer(axis, "axis")))


def layer_norm(
    data: TensorLike,
    scale: TensorLike | None = None,
    bias: TensorLike | None = None,
    epsilon: float = 1e-5,
) -> Tensor:
    """Over the last axis."""
    rows = float_operand(data, "data")
    affine = optional_like(scale, "scale", rows), optional_like(bias, "bias", rows)
    settings = options(_raw.LayerNormOptions, real(epsilon, "epsilon"))
    return Tensor(produce(_raw.stw_layer_norm, rows, *affine, settings))


def l2_normalize(data: TensorLike, axis: int = -1, epsilon: float = 1e-12) -> Tensor:
    arguments = float_operand(data, "data"), integer(axis, "axis")
    settings = options(_raw.L2NormalizeOptions, real(epsilon, "epsilon"))
    return Tensor(produce(_raw.stw_l2_normalize, *arguments, settings))
