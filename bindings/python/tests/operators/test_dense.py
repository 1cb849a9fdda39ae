import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import strewn as sw
from support.compare import check
from support.draw import trials
from support.dtypes import ALL, FLOATS, NUMERIC, sum_type

ARITHMETIC = {"add": sw.add, "subtract": sw.subtract, "multiply": sw.multiply}
PROVIDERS = [None, *(name for name in sw.backends() if name in ("cpu", "openblas"))]


def pair_of_shapes(draw):
    shape = draw.shape(0, 5)
    return draw.broadcastable(shape), draw.broadcastable(shape)


@pytest.mark.parametrize("name", ARITHMETIC)
@trials(NUMERIC, small=15)
def test_arithmetic(draw, name):
    operands = map(draw.values, pair_of_shapes(draw))
    check(draw, ARITHMETIC[name], getattr(torch, name), *operands)


@trials(FLOATS)
def test_divide(draw):
    above, below = pair_of_shapes(draw)
    check(draw, sw.divide, torch.divide, draw.values(above), draw.nonzero(below))


@trials(FLOATS)
def test_relu(draw):
    data = draw.tied(draw.shape())
    check(draw, sw.relu, torch.relu, data, exact=True, order=0 if np.isnan(data).any() else 2)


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


def product_extents(draw):
    return [draw.between(130, 300) if draw.large else draw.extent() for _ in range(3)]


@pytest.mark.parametrize("provider", PROVIDERS)
@trials(FLOATS, small=20)
def test_matmul(draw, provider):
    sw.set_provider(provider)
    m, k, n = product_extents(draw)
    batch = (draw.between(1, 3), 2)[: draw.between(0, 1 if draw.large else 2)]
    left = (k,) if draw.chance(0.15) else (*draw.broadcastable(batch), m, k)
    right = (k,) if draw.chance(0.15) else (*draw.broadcastable(batch), k, n)
    check(draw, sw.matmul, torch.matmul, draw.values(left), draw.values(right))


@pytest.mark.parametrize("provider", PROVIDERS)
@trials(FLOATS, small=20)
def test_linear(draw, provider):
    sw.set_provider(provider)
    rows, inputs, outputs = product_extents(draw)
    leading = draw.pick((rows,), (rows,), (2, rows), ())
    shapes = [(*leading, inputs), (outputs, inputs), (outputs,)][: draw.between(2, 3)]
    check(draw, sw.linear, functional.linear, *map(draw.values, shapes), form="into")


@trials(FLOATS)
def test_softmax(draw):
    data = draw.values(draw.shape(1)) * draw.pick(1, 1, 1, 64)
    axis = draw.axis(data.ndim)
    check(draw, lambda x: sw.softmax(x, axis), lambda x: x.softmax(axis), data)


@trials(FLOATS)
def test_cross_entropy(draw):
    classes = draw.extent(empty=False)
    labels = draw.ids(draw.shape(0, 3, each=classes), classes)
    reduce = draw.pick("none", "mean", "mean" if draw.large else "sum")

    def oracle(logits):
        rows = logits.reshape(math.prod(labels.shape), classes)
        loss = functional.cross_entropy(rows, torch.from_numpy(labels).flatten(), reduction=reduce)
        return loss.reshape(labels.shape) if reduce == "none" else loss

    logits = draw.values((*labels.shape, classes)) * draw.pick(1, 1, 1, 8)
    check(
        draw,
        lambda logits: sw.cross_entropy(logits, draw.index_tensor(labels), reduce),
        oracle,
        logits,
        order=2 if labels.size else 1,  # with no rows, PyTorch's second derivative is 0 / 0
    )
