import math

import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import FLOATS, INDEX_TYPES, NUMERIC
from support.members import REDUCTIONS, members
from support.oracles import element_places, pooled, segment_ids, winners


def segment_count(draw, shape):
    return draw.between(1, draw.pick(3, shape[0] + 2))


def check_reduce(draw, operator, shape, rows, ids, segments):
    """Member p is row `rows[p]` of the data, and belongs to segment `ids[p]`."""
    settings = {"reduce": draw.pick(*REDUCTIONS), "fill_value": draw.pick(0, 5)}
    most = max(np.bincount(ids, minlength=1)) * max(np.bincount(rows, minlength=1))
    data = members(draw, shape, settings["reduce"], most)
    check(
        draw,
        lambda data: operator(data, **settings),
        lambda data: pooled(data[rows], ids, segments, **settings),
        data,
    )
    if settings["reduce"] in ("min", "max"):
        width = math.prod(shape[1:])
        flat = torch.from_numpy(data[rows].reshape(-1))
        won = winners(flat, element_places(ids, shape[1:]), segments * width, settings["reduce"])
        expected = np.append(np.repeat(rows, width), -1)[won].reshape(segments, *shape[1:])
        _, positions = operator(draw.tensor(data), positions=True, **settings)
        assert_same(positions, expected, "i64")


def softmax_by(ids, segments):
    def oracle(data):
        powers = (data - pooled(data.detach(), ids, segments, "max")[ids]).exp()
        return powers / pooled(powers, ids, segments, "sum")[ids]

    return oracle


@trials(INDEX_TYPES)
def test_group_by_id(draw):
    shape = draw.shape(1, 1)
    segments = segment_count(draw, shape)
    ids = draw.ids(shape, segments)
    offsets, order = sw.group_by_id(draw.tensor(ids), segments)
    assert_same(offsets, np.append(0, np.bincount(ids, minlength=segments).cumsum()), "i64")
    assert_same(order, np.argsort(ids, stable=True), "i64")


@trials(NUMERIC, small=50)
def test_segment_reduce(draw):
    shape = draw.shape(1, 3)
    order = draw.ids((draw.between(0, shape[0]),), shape[0]) if draw.chance() else None
    rows = np.arange(shape[0]) if order is None else order
    segments = segment_count(draw, shape)
    offsets = draw.offsets(segments, len(rows))

    def operator(data, **settings):
        grouping = draw.index_tensor(offsets), draw.index_tensor(order)
        return sw.segment_reduce(data, *grouping, **settings)

    check_reduce(draw, operator, shape, rows, segment_ids(offsets), segments)


@trials(NUMERIC, small=50)
def test_unsorted_segment_reduce(draw):
    shape = draw.shape(1, 3)
    segments = segment_count(draw, shape)
    ids = draw.ids(shape[:1], segments)

    def operator(data, **settings):
        return sw.unsorted_segment_reduce(data, draw.index_tensor(ids), segments, **settings)

    check_reduce(draw, operator, shape, np.arange(shape[0]), ids, segments)


@pytest.mark.parametrize("reduce", REDUCTIONS)
@trials(["f64"], small=10, large=False)
def test_segments_without_ties_are_pytorchs(draw, reduce):
    offsets = np.append(0, draw.rng.integers(1, 6, draw.extent(empty=False)).cumsum())
    check(
        draw,
        lambda data: sw.segment_reduce(data, offsets, reduce=reduce),
        lambda data: torch.segment_reduce(data, reduce, offsets=torch.from_numpy(offsets)),
        draw.nonzero((offsets[-1], draw.extent(empty=False))),
        order=1,  # all that PyTorch has
    )


@trials(FLOATS)
def test_segment_softmax(draw):
    shape = draw.shape(1, 3)
    segments = segment_count(draw, shape)
    offsets = draw.offsets(segments, shape[0])
    order = draw.rng.permutation(shape[0]) if draw.chance() else None
    ids = segment_ids(offsets) if order is None else segment_ids(offsets)[np.argsort(order)]
    check(
        draw,
        lambda data: sw.segment_softmax(data, draw.index_tensor(offsets), draw.index_tensor(order)),
        softmax_by(ids, segments),
        draw.values(shape) * draw.pick(1, 1, 1, 64),
    )


@trials(FLOATS)
def test_unsorted_segment_softmax(draw):
    shape = draw.shape(1, 3)
    segments = segment_count(draw, shape)
    ids = draw.ids(shape[:1], segments)
    check(
        draw,
        lambda data: sw.unsorted_segment_softmax(data, draw.index_tensor(ids), segments),
        softmax_by(ids, segments),
        draw.values(shape),
    )
