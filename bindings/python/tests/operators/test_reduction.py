import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL, FLOATS, NUMERIC, sum_type


def check_reduction(draw, ours, theirs, dtype):
    data = draw.values(draw.shape(0, 5))
    chosen = draw.rng.permutation(data.ndim)[: draw.between(0, data.ndim)]
    axes, keep = [draw.either_end(int(axis), data.ndim) for axis in chosen], draw.chance()
    reduced = axes or list(range(data.ndim))
    check(
        draw, lambda x: ours(x, axes, keep), lambda x: theirs(x, reduced, keep), data, dtype=dtype
    )


@trials(ALL)
def test_sum(draw):
    check_reduction(draw, sw.sum, torch.sum, sum_type(draw.dtype))


@trials(FLOATS)
def test_mean(draw):
    check_reduction(draw, sw.mean, torch.mean, draw.dtype)


@trials(FLOATS, large=False)
def test_prod(draw):
    data = draw.rng.choice([0, 0.5, 1, 1, -1, -1, 2], draw.shape(1, 3))
    axis = draw.axis(data.ndim)
    check(draw, lambda x: sw.prod(x, axis), lambda x: x.prod(axis), data, order=1)


@pytest.mark.parametrize("name", ["min", "max"])
@trials(NUMERIC, small=10)
def test_extremes_along_an_axis(draw, name):
    value, position = {"min": (sw.min, sw.argmin), "max": (sw.max, sw.argmax)}[name]
    data = draw.tied(draw.shape(1, empty=False))
    axis, keep = draw.axis(data.ndim), draw.chance()
    expected = getattr(np, "arg" + name)(data, axis, keepdims=keep)
    assert_same(position(draw.tensor(data), axis, keep), expected, "i64")
    assert_same(value(draw.tensor(data)), getattr(np, name)(data), draw.dtype)
    check(
        draw,
        lambda x: value(x, axis, keep),
        lambda x: getattr(x, name)(axis, keep).values,
        data,
        exact=True,
        order=1,
    )
