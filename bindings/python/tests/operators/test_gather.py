import numpy as np
import pytest
import torch

import strewn as sw
from support.addressing import by_coordinates, by_elements, by_slices
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL
from support.oracles import gathered, positions


def check_gather(draw, operator, case, form=None):
    fill_value = 1 if draw.dtype == "bool" else draw.pick(0, 7)

    def ours(data, **keywords):
        indices = draw.index_tensor(case.indices)
        return operator(data, indices, fill_value=fill_value, **case.settings, **keywords)

    def oracle(data):
        return gathered(data, case.places, fill_value)

    check(draw, ours, oracle, draw.values(case.shape), exact=True, form=form)


@trials(ALL)
def test_take(draw):
    check_gather(draw, sw.take, by_slices(draw, batched=draw.chance(0.4)), "into")


@trials(ALL)
def test_gather_nd(draw):
    check_gather(draw, sw.gather_nd, by_coordinates(draw, batched=draw.chance(0.4)), "into")


@trials(ALL)
def test_take_along_axis(draw):
    check_gather(draw, sw.take_along_axis, by_elements(draw, data_broadcasts=True))


@pytest.mark.parametrize("mode", ["raise", "clip", "wrap"])
@trials(["f32", "i32"], large=False)
def test_take_is_numpys(draw, mode):
    data = draw.values(draw.shape(1, empty=False))
    axis = draw.axis(data.ndim)
    reach = data.shape[axis] * (1 if mode == "raise" else 3)
    indices = np.asarray(draw.ids(draw.shape(0, 3), 2 * reach) - reach)
    result = sw.take(draw.tensor(data), draw.index_tensor(indices), axis, mode)
    assert_same(result, np.take(data, indices, axis, mode=mode), draw.dtype)


@trials(ALL)
def test_mask_select(draw):
    data = draw.values(draw.shape(1))
    mask = draw.rng.random(data.shape[: draw.between(1, data.ndim)]) < draw.pick(0, 0.1, 0.6, 1)
    check(
        draw,
        lambda data: sw.mask_select(data, draw.tensor(mask, "bool")),
        lambda data: data[torch.from_numpy(mask)],
        data,
        exact=True,
    )


@trials(ALL)
def test_nonzero(draw):
    shape = draw.shape()
    data = np.where(draw.rng.random(shape) < draw.pick(0, 0.1, 0.6, 1), draw.tied(shape), 0)
    assert_same(sw.nonzero(draw.tensor(data)), np.argwhere(data), "i64")


@trials(ALL)
def test_one_hot(draw):
    classes = draw.extent(empty=False)
    indices = draw.ids(draw.shape(each=classes), classes)
    result = sw.one_hot(draw.index_tensor(indices), classes, draw.dtype)
    assert_same(result, np.eye(classes, dtype=int)[indices], draw.dtype)


@trials(ALL)
def test_repeat(draw):
    shape = draw.shape(1)
    axis = draw.axis(len(shape))
    counts = draw.ids(draw.pick((), (1,), (shape[axis],), (shape[axis],)), 4)
    places = np.repeat(positions(shape), counts, axis)
    check(
        draw,
        lambda data: sw.repeat(data, draw.index_tensor(counts), axis),
        lambda data: gathered(data, places),
        draw.values(shape),
        exact=True,
    )
