"""Values that suit a reduction, for the scatters and segments."""

import math

import numpy as np

from support.dtypes import FLOATS, rounded

REDUCTIONS = ("sum", "mean", "prod", "min", "max")


def members(draw, shape, reduce, count):
    """`count` is the most that may meet in one place."""
    if reduce in ("min", "max"):
        return draw.tied(shape)
    if reduce == "mean" and draw.dtype == "i64":
        return draw.values(shape, "i32")  # the oracle's own sums must not wrap
    if reduce != "prod":
        return draw.values(shape)
    if draw.dtype not in FLOATS:
        return np.asarray(draw.values(shape) | draw.pick(0, 1))  # odd products never wrap to 0
    magnitudes = np.exp(draw.rng.uniform(-1, 1, shape) / max(math.sqrt(count), 2))
    if count > 100:
        magnitudes = np.where(draw.rng.random(shape) < 20 / count, magnitudes, 1)
    return rounded(magnitudes * draw.rng.choice([-1, 1], shape), draw.dtype)
