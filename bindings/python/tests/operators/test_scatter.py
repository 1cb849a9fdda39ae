import numpy as np
import pytest
import torch

import strewn as sw
from support.addressing import by_coordinates, by_elements, by_slices
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL, NUMPY
from support.members import REDUCTIONS, members
from support.oracles import scattered


def check_scatter(draw, operator, case, reduce, /, source_shape=None, **settings):
    most = max(np.bincount(case.places.reshape(-1) + 1, minlength=1))
    if source_shape is None:
        source_shape = draw.broadcastable(case.places.shape)

    def ours(data, source, **keywords):
        indices = draw.index_tensor(case.indices)
        return operator(data, indices, source, **case.settings, **settings, **keywords)

    def oracle(data, source):
        return scattered(data, case.places, source, reduce, settings.get("include_self", True))

    data = members(draw, case.shape, reduce, most)
    source = members(draw, source_shape, reduce, most * most)
    exact = reduce in ("none", "min", "max")
    check(draw, ours, oracle, data, source, exact=exact, form="inplace")


def check_any_reduction(draw, operator, case, source_shape=None):
    reduce = draw.pick("none", *(at for at in REDUCTIONS if (at, draw.dtype) != ("mean", "bool")))
    settings = {"reduce": reduce, "include_self": draw.chance(0.6)}
    check_scatter(draw, operator, case, reduce, source_shape, **settings)


@trials(ALL)
def test_index_copy(draw):
    check_scatter(draw, sw.index_copy, by_slices(draw), "none")


@trials(ALL)
def test_index_add(draw):
    check_scatter(draw, sw.index_add, by_slices(draw), "sum", include_self=draw.chance(0.8))


@trials(ALL)
def test_index_fill(draw):
    check_scatter(draw, sw.index_fill, by_slices(draw), "none", source_shape=())


@trials(ALL, small=60)
def test_index_reduce(draw):
    check_any_reduction(draw, sw.index_reduce, by_slices(draw))


@trials(ALL, small=60)
def test_scatter_nd(draw):
    check_any_reduction(draw, sw.scatter_nd, by_coordinates(draw))


@trials(ALL, small=60)
def test_scatter_along_axis(draw):
    case = by_elements(draw)
    check_any_reduction(draw, sw.scatter_along_axis, case, draw.broadcastable(case.indices.shape))


@pytest.mark.parametrize("reduce", REDUCTIONS)
@trials(["f64"], small=15)
def test_reductions_without_ties_are_pytorchs(draw, reduce):
    shape = draw.shape(1, empty=False)
    axis = draw.axis(len(shape))
    listed = list(shape)
    listed[axis] = draw.between(1, 2 * shape[axis])
    indices = draw.rng.integers(0, shape[axis], listed)
    include_self = draw.chance()

    def ours(data, source):
        return sw.scatter_along_axis(data, indices, source, axis, reduce, include_self=include_self)

    def oracle(data, source):
        name = {"min": "amin", "max": "amax"}.get(reduce, reduce)
        index = torch.from_numpy(indices)
        return data.scatter_reduce(axis, index, source, name, include_self=include_self)

    check(draw, ours, oracle, draw.nonzero(shape), draw.nonzero(listed))


@trials(["f32", "f64"], large=False)
def test_a_products_gradient_survives_zeros(draw):
    indices = draw.ids((draw.between(1, 12),), 4)
    data, source = (draw.rng.integers(-2, 3, (rows, 3)) * 1.0 for rows in (4, len(indices)))
    places = indices[:, None] * 3 + np.arange(3)
    check(
        draw,
        lambda data, source: sw.index_reduce(data, indices, source, reduce="prod"),
        lambda data, source: scattered(data, places, source, "prod"),
        data,
        source,
        order=1,  # PyTorch has no second derivative where two zeros meet
    )


@trials(["f32", "f64"])
def test_sums_have_the_bits_of_numpys_serial_loop(draw):
    shape = draw.shape(1, 2, empty=False)
    indices = draw.ids((draw.count(each=np.prod(shape[1:], dtype=int)),), shape[0])
    data = draw.rng.standard_normal(shape).astype(NUMPY[draw.dtype])
    source = draw.rng.standard_normal((len(indices), *shape[1:])).astype(data.dtype)
    result = sw.index_add(data, indices, source)
    np.add.at(data, indices, source)
    assert_same(result, data, draw.dtype)
