"""Products."""

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_operand, float_pair, optional_like
from .._tensor import Tensor, write_into
from .._values import choice, options

__all__ = ["linear", "matmul", "pairwise_dots", "row_dots"]


def matmul(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_matmul, *float_pair(a, "a", b, "b")))


def linear(
    data: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    activation: str = "none",
    *,
    out: TensorLike | None = None,
) -> Tensor:
    """`data` [..., inputs] times the transpose of `weight` [outputs, inputs], plus `bias`.

    `activation` is none, relu, sigmoid, tanh or gelu.
    """
    factors = float_pair(data, "data", weight, "weight")
    settings = options(_raw.LinearOptions, choice(activation, "activation", _raw.ACTIVATION))
    arguments = *factors, optional_like(bias, "bias", factors[0]), settings
    if out is None:
        return Tensor(produce(_raw.stw_linear, *arguments))
    return write_into(_raw.stw_linear_into, out, *arguments)


def row_dots(a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(produce(_raw.stw_row_dots, *float_pair(a, "a", b, "b")))


def pairwise_dots(data: TensorLike, include_self: bool = False) -> Tensor:
    """The dot products of all pairs of rows of `data` [..., rows, width], as [..., pairs]."""
    settings = options(_raw.PairwiseDotsOptions, bool(include_self))
    return Tensor(produce(_raw.stw_pairwise_dots, float_operand(data, "data"), settings))
