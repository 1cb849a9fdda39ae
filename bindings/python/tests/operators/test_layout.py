import numpy as np
import torch

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL, FLOATS
from support.oracles import gathered, positions


def check_rearrangement(draw, ours, numpys, shape):
    places = numpys(positions(shape))
    check(draw, ours, lambda data: gathered(data, places), draw.values(shape), exact=True)


@trials(ALL, small=20)
def test_reshape(draw):
    shape = draw.shape(0, 5)
    extents = [*draw.rng.permutation(shape), 1] if draw.chance() else [*shape, 1]
    while len(extents) > 1 and draw.chance():
        merged = draw.between(1, len(extents) - 1)
        extents[merged - 1] *= extents.pop(merged)
    if 0 not in extents and draw.chance():
        extents[draw.axis(len(extents))] = -1
    check_rearrangement(draw, lambda x: sw.reshape(x, extents), lambda x: x.reshape(extents), shape)


@trials(ALL, small=20)
def test_transpose(draw):
    shape = draw.shape(0, 8)
    axes = [draw.either_end(axis, len(shape)) for axis in draw.rng.permutation(len(shape))]
    axes = draw.pick(axes, axes, None)
    check_rearrangement(draw, lambda x: sw.transpose(x, axes), lambda x: x.transpose(axes), shape)


@trials(ALL, small=20)
def test_slice(draw):
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    reach = shape[axis] + 2
    start, stop = (draw.pick(None, draw.between(-reach, reach)) for _ in range(2))
    step = draw.pick(1, 1, 2, 3, -1, -2, 100)
    cut = (slice(None),) * (axis % len(shape)) + (slice(start, stop, step),)
    check_rearrangement(
        draw, lambda x: sw.slice(x, start, stop, step, axis), lambda x: x[cut], shape
    )


@trials(ALL, small=20)
def test_expand(draw):
    shape = draw.shape()
    source = draw.broadcastable(draw.broadcastable(shape))
    check_rearrangement(
        draw, lambda x: sw.expand(x, shape), lambda x: np.broadcast_to(x, shape), source
    )


@trials(ALL, small=20)
def test_concat(draw):
    shape = list(draw.shape(1))
    axis = draw.axis(len(shape))
    parts = []
    for extent in np.diff(draw.offsets(draw.between(1, 5), shape[axis])):
        shape[axis] = int(extent)
        parts.append(draw.values(tuple(shape)))
    check(draw, lambda *x: sw.concat(x, axis), lambda *x: torch.cat(x, axis), *parts, exact=True)


@trials(FLOATS, small=10, large=False)
def test_detach(draw):
    data = draw.values(draw.shape())
    check(draw, lambda x: x * sw.detach(x), lambda x: x * x.detach(), data)


def test_views_share_their_storage():
    array = np.zeros((4, 6), np.float32)
    views = {
        (24,): sw.reshape(array, -1),
        (6, 4): sw.transpose(array),
        (4, 3): sw.slice(array, step=-2, axis=1),
        (2, 4, 6): sw.expand(array, (2, 4, 6)),
        (4, 6): sw.detach(array),
    }
    array += 3
    for shape, view in views.items():
        assert_same(view, np.full(shape, 3.0), "f32")


@trials(ALL, small=10)
def test_stack(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape) + 1)
    parts = [draw.values(shape) for _ in range(draw.between(1, 3))]
    check(
        draw, lambda *at: sw.stack(at, axis), lambda *at: torch.stack(at, axis), *parts, exact=True
    )


@trials(ALL, small=10)
def test_split(draw):
    data = draw.values(draw.shape(1))
    axis, count = draw.axis(data.ndim), draw.between(1, 10)
    sizes, chosen = (
        np.diff(draw.offsets(count, data.shape[axis])).tolist(),
        draw.between(0, count - 1),
    )
    check(
        draw,
        lambda x: sw.split(x, sizes, axis)[chosen],
        lambda x: x.split(sizes, axis)[chosen],
        data,
        exact=True,
    )
