"""Losses. `reduce` is none, sum or mean."""

from ctypes import Structure
from typing import Any

from .. import _raw
from .._context import produce
from .._operands import TensorLike, float_operand, float_pair, index_operand, optional_like
from .._tensor import Tensor
from .._values import choice, integer, options, real

__all__ = [
    "absolute_loss",
    "cross_entropy",
    "huber_loss",
    "logistic_loss",
    "poisson_loss",
    "ranking_loss",
    "squared_loss",
]


def squared_loss(predictions: TensorLike, targets: TensorLike, reduce: str = "mean") -> Tensor:
    operands = float_pair(predictions, "predictions", targets, "targets")
    return Tensor(produce(_raw.stw_squared_loss, *operands, _settings(_raw.LossOptions, reduce)))


def absolute_loss(predictions: TensorLike, targets: TensorLike, reduce: str = "mean") -> Tensor:
    operands = float_pair(predictions, "predictions", targets, "targets")
    return Tensor(produce(_raw.stw_absolute_loss, *operands, _settings(_raw.LossOptions, reduce)))


def huber_loss(
    predictions: TensorLike, targets: TensorLike, reduce: str = "mean", delta: float = 1
) -> Tensor:
    operands = float_pair(predictions, "predictions", targets, "targets")
    settings = _settings(_raw.HuberLossOptions, reduce, real(delta, "delta"))
    return Tensor(produce(_raw.stw_huber_loss, *operands, settings))


def logistic_loss(logits: TensorLike, targets: TensorLike, reduce: str = "mean") -> Tensor:
    operands = float_pair(logits, "logits", targets, "targets")
    return Tensor(produce(_raw.stw_logistic_loss, *operands, _settings(_raw.LossOptions, reduce)))


def poisson_loss(log_rates: TensorLike, targets: TensorLike, reduce: str = "mean") -> Tensor:
    operands = float_pair(log_rates, "log_rates", targets, "targets")
    return Tensor(produce(_raw.stw_poisson_loss, *operands, _settings(_raw.LossOptions, reduce)))


def ranking_loss(
    positives: TensorLike,
    negatives: TensorLike,
    reduce: str = "mean",
    margin: float = 0,
    hinge: bool = False,
) -> Tensor:
    """`softplus(margin - (positives - negatives))`, or with `hinge`, `relu` of the same."""
    operands = float_pair(positives, "positives", negatives, "negatives")
    settings = _settings(_raw.RankingLossOptions, reduce, real(margin, "margin"), bool(hinge))
    return Tensor(produce(_raw.stw_ranking_loss, *operands, settings))


def cross_entropy(
    logits: TensorLike,
    labels: TensorLike,
    reduce: str = "mean",
    *,
    class_weights: TensorLike | None = None,
    smoothing: float = 0,
    ignored_label: int = -100,
) -> Tensor:
    """The loss of `logits` [..., classes] for `labels` [...]."""
    scores = float_operand(logits, "logits")
    operands = (
        index_operand(labels, "labels"),
        optional_like(class_weights, "class_weights", scores),
    )
    fields = real(smoothing, "smoothing"), integer(ignored_label, "ignored_label")
    settings = _settings(_raw.CrossEntropyOptions, reduce, *fields)
    return Tensor(produce(_raw.stw_cross_entropy, scores, *operands, settings))


def _settings(struct: type[Structure], reduce: str, *fields: float) -> Any:
    return options(struct, choice(reduce, "reduce", _raw.REDUCE), *fields)
