import math

import numpy as np
import torch

import strewn as sw
from support.compare import assert_same, check
from support.draw import trials
from support.dtypes import ALL, INDEX_TYPES, limits, sum_type
from support.oracles import gathered, padded_positions, positions, segment_ids


def stable_order(data, axis, descending, nan_last):
    """PyTorch takes NaN for the largest value, and NumPy puts it last."""
    if not descending:
        return np.argsort(data, axis, stable=True)
    if nan_last:
        return np.argsort(-data if data.dtype.kind == "f" else ~data, axis, stable=True)
    return torch.tensor(data).argsort(dim=axis, descending=True, stable=True).numpy()


def sorting(draw):
    data = draw.tied(draw.shape(1))
    settings = {
        "axis": draw.axis(data.ndim),
        "descending": draw.chance(),
        "nan_last": draw.chance(),
    }
    return data, settings, stable_order(data, **settings)


@trials(ALL)
def test_sort(draw):
    data, settings, order = sorting(draw)
    places = np.take_along_axis(positions(data.shape), order, settings["axis"])
    check(
        draw,
        lambda data: sw.sort(data, **settings),
        lambda data: gathered(data, places),
        data,
        exact=True,
    )


@trials(ALL)
def test_argsort(draw):
    data, settings, order = sorting(draw)
    assert_same(sw.argsort(draw.tensor(data), **settings), order, "i64")


@trials(ALL)
def test_rank(draw):
    data, settings, order = sorting(draw)
    assert_same(sw.rank(draw.tensor(data), **settings), np.argsort(order, settings["axis"]), "i64")


def exclusions(draw, rows, length):
    """The lists in one of the ways to pass them, and a mask [rows, length] of what they name."""
    mask = np.zeros((rows, length), bool)
    style = draw.pick("none", "none", "shared", "square", "ragged") if mask.size else "none"
    if style == "none":
        return {}, mask
    count = draw.between(0, length)
    shape = {"shared": (count,), "square": (rows, count), "ragged": (rows * count,)}[style]
    lists = {"excluded": draw.ids(shape, length)}
    owners = np.arange(rows)[:, None]
    if style == "ragged":
        offsets = draw.offsets(rows, rows * count)
        owners, lists["excluded_offsets"] = segment_ids(offsets), offsets[:-1]
    mask[owners, lists["excluded"]] = True
    return lists, mask


@trials(ALL, small=50)
def test_top_k(draw):
    data = draw.tied(draw.shape(1))
    axis, smallest, nan_last = draw.axis(data.ndim), draw.chance(), draw.chance()
    *others, length = np.moveaxis(data, axis, -1).shape
    k = draw.pick(1, 5, draw.between(0, length))
    lists, mask = exclusions(draw, math.prod(others), length)

    order = stable_order(np.moveaxis(data, axis, -1), -1, not smallest, nan_last)
    passed_over = np.take_along_axis(mask.reshape(order.shape), order, -1)
    allowed_first = np.argsort(passed_over, stable=True)
    best = np.take_along_axis(np.where(passed_over, -1, order), allowed_first, -1)
    best = np.moveaxis(np.append(best, np.full((*others, k), -1), -1)[..., :k], -1, axis)
    places = np.take_along_axis(padded_positions(data.shape, [axis % data.ndim]), best, axis)
    worst = limits(draw.dtype)[smallest]

    def ours(data):
        excluded = {name: draw.index_tensor(entries) for name, entries in lists.items()}
        return sw.top_k(data, k, axis, smallest=smallest, nan_last=nan_last, **excluded)

    assert_same(ours(draw.tensor(data)).positions, best, "i64")
    check(draw, lambda x: ours(x).values, lambda x: gathered(x, places, worst), data, exact=True)


@trials(["f64"])
def test_top_k_without_ties_is_pytorchs(draw):
    data = draw.nonzero(draw.shape(1, empty=False))
    axis, smallest = draw.axis(data.ndim), draw.chance()
    k = draw.between(1, min(data.shape[axis], 100))
    check(
        draw,
        lambda data: sw.top_k(data, k, axis, smallest=smallest).values,
        lambda data: data.topk(k, axis, largest=not smallest).values,
        data,
        exact=True,
    )


@trials(INDEX_TYPES)
def test_invert_permutation(draw):
    permutations = np.argsort(draw.rng.random(draw.shape(1, draw.pick(1, 3))))
    inverse = sw.invert_permutation(draw.tensor(permutations))
    assert_same(inverse, np.argsort(permutations), draw.dtype)


@trials(ALL)
def test_unique(draw):
    data = draw.tied(draw.shape())
    _, first, inverse, counts = np.unique(data.reshape(-1), True, True, True, equal_nan=True)
    result = sw.unique(draw.tensor(data))
    assert_same(result.inverse, inverse.reshape(data.shape), "i64")
    assert_same(result.counts, counts, "i64")
    check(draw, lambda x: sw.unique(x).values, lambda x: gathered(x, first), data, exact=True)


def binning(draw):
    shape = draw.shape(1, 2)
    limit = draw.pick(3, math.prod(shape) + 1)
    return draw.ids(shape, limit), draw.pick(None, limit, limit + 2)


@trials(INDEX_TYPES)
def test_bincount(draw):
    ids, bins = binning(draw)
    expected = np.bincount(ids.reshape(-1), minlength=bins or 0)
    assert_same(sw.bincount(draw.tensor(ids), bins=bins), expected, "i64")


@trials(ALL)
def test_bincount_with_weights(draw):
    ids, bins = binning(draw)
    index = torch.from_numpy(ids).flatten()
    size = len(np.bincount(index, minlength=bins or 0))
    check(
        draw,
        lambda weights: sw.bincount(draw.index_tensor(ids), weights, bins),
        lambda weights: weights.new_zeros(size).index_add(0, index, weights.flatten()),
        draw.values(ids.shape),
        dtype=sum_type(draw.dtype),
    )


@trials(ALL)
def test_cumsum(draw):
    data = draw.values(draw.shape(1))
    axis, exclusive, reverse = draw.axis(data.ndim), draw.chance(), draw.chance()

    def oracle(data):
        sums = data.flip(axis).cumsum(axis).flip(axis) if reverse else data.cumsum(axis)
        return sums - data if exclusive else sums

    check(
        draw,
        lambda data: sw.cumsum(data, axis, exclusive=exclusive, reverse=reverse),
        oracle,
        data,
        dtype=sum_type(draw.dtype),
    )


@trials(ALL)
def test_searchsorted(draw):
    rows = (draw.extent(), draw.between(1, 3))[: draw.between(0, 2)]
    length, count = draw.count(each=math.prod(rows)), draw.count(each=math.prod(rows))
    pool = draw.tied((*rows, length + count))
    rising, values, right = np.sort(pool[..., :length]), pool[..., length:], draw.chance()
    expected = np.zeros(values.shape, np.int64)
    for row in np.ndindex(rows):
        expected[row] = np.searchsorted(rising[row], values[row], "right" if right else "left")
    if not rows and count % 2 == 0:
        values, expected = values.reshape(2, count // 2), expected.reshape(2, count // 2)
    result = sw.searchsorted(draw.tensor(rising), draw.tensor(values), right=right)
    assert_same(result, expected, "i64")
