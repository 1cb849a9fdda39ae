import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import assert_same, assert_same_bits_on_one_thread, check
from support.draw import LARGE, trials
from support.dtypes import ALL, FLOATS, INDEX_TYPES, INTEGERS, NUMERIC, limits, rounded, wide


def exact_number(draw):
    return draw.values((), "i32" if draw.dtype == "i64" else draw.dtype).item()


@trials(ALL, small=10)
def test_full(draw):
    shape, value = draw.shape(0, 8), exact_number(draw)
    assert_same(sw.full(shape, value, draw.dtype), np.full(shape, value), draw.dtype)


@trials(ALL, small=20)
def test_fill(draw):
    shape, value = draw.shape(), exact_number(draw)
    data = draw.writable(draw.values(shape))
    sw.fill(data, value)
    assert_same(data, np.full(shape, value), draw.dtype)


@trials(NUMERIC)
def test_range(draw):
    least, most = limits(draw.dtype)
    reach = 60_000 if draw.large else 100
    start, stop = (draw.between(max(least, -reach), min(most, reach)) for _ in range(2))
    step = draw.pick(1, 2, 7, -1, -3) * (0.25 if draw.dtype in FLOATS else 1)
    assert_same(sw.range(start, stop, step, draw.dtype), np.arange(start, stop, step), draw.dtype)


@trials(ALL, small=20)
def test_copy(draw):
    check(draw, sw.copy, torch.clone, draw.tied(draw.shape(0, 8)), exact=True, form="into")


@trials(ALL, small=20)
def test_copy_broadcasts_into_out(draw):
    shape = draw.shape()
    data, out = draw.values(draw.broadcastable(shape)), draw.writable(draw.values(shape))
    sw.copy(draw.tensor(data), out=out)
    assert_same(out, np.broadcast_to(data, shape), draw.dtype)


@trials(ALL, small=10)
def test_transfer(draw):
    data = draw.tied(draw.shape())
    original = draw.writable(data)
    original.requires_grad = draw.dtype in FLOATS
    moved = sw.transfer(original)
    sw.fill(sw.detach(original), 0)
    assert_same(moved, data, draw.dtype)
    assert not moved.requires_grad


def saturated(values, dtype):
    least, most = limits(dtype)
    inside = np.where((values > least) & (values < most), values, 0).astype(np.int64)
    return np.where(values >= most, most, np.where(values <= least, least, inside))


@trials(ALL, small=60)
def test_cast(draw):
    target, data = draw.pick(*ALL), draw.tied(draw.shape())
    if draw.dtype in FLOATS:
        data = rounded(data * draw.pick(1, 1, 100, 2.0**31, 2.0**63), draw.dtype)
    truncates = draw.dtype in FLOATS and target in INTEGERS
    expected = saturated(data, target) if truncates else data
    assert_same(sw.cast(draw.tensor(data), target), expected, target)


@trials(FLOATS, small=20, large=False)
def test_cast_passes_gradients(draw):
    target, data = draw.pick(*FLOATS), draw.values(draw.shape())
    check(draw, lambda x: sw.cast(x, target), torch.clone, data, exact=True, dtype=target)


def repeatable(sample):
    """The values of `sample()`, which the seed alone must decide."""

    def seeded():
        sw.set_seed(7)
        return [sample()]

    assert_same_bits_on_one_thread(seeded)
    first, second = wide(seeded()[0]), wide(sample())
    assert not np.array_equal(first, second)
    return first


def assert_distributed_like(ours, theirs, distance=0.006):
    """Two samples of LARGE from one distribution are this close all but once in 20,000 times."""
    marks = np.quantile(theirs, np.linspace(0, 1, 200))
    shares = [np.searchsorted(np.sort(at), marks, "right") / len(at) for at in (ours, theirs)]
    assert np.abs(shares[0] - shares[1]).max() < distance
    neighbours = [np.corrcoef(at[:-1], at[1:])[0, 1] for at in (ours, theirs)]
    assert neighbours[0] == pytest.approx(neighbours[1], abs=0.012)


@pytest.mark.parametrize("dtype", FLOATS)
def test_random_uniform(dtype):
    ours = repeatable(lambda: sw.random_uniform(LARGE, -1, 3, dtype))
    assert ((ours >= -1) & (ours < 3)).all()
    assert_distributed_like(ours, rounded(np.random.default_rng(0).uniform(-1, 3, LARGE), dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_random_normal(dtype):
    ours = repeatable(lambda: sw.random_normal(LARGE, 1, 2, dtype))
    assert_distributed_like(ours, rounded(np.random.default_rng(0).normal(1, 2, LARGE), dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_random_integers(dtype):
    low, high = limits(dtype)[0] // 2, limits(dtype)[1]
    ours = repeatable(lambda: sw.random_integers(LARGE, low, high, dtype))
    assert ((ours >= low) & (ours < high)).all()
    assert_distributed_like(ours * 1.0, np.random.default_rng(0).integers(low, high, LARGE) * 1.0)


@pytest.mark.parametrize("dtype", INDEX_TYPES)
def test_random_permutation(dtype):
    ours = repeatable(lambda: sw.random_permutation(LARGE, dtype))
    assert np.array_equal(np.sort(ours), np.arange(LARGE))
    theirs = np.random.default_rng(0).permutation(LARGE)
    assert_distributed_like(ours - np.arange(LARGE), theirs - np.arange(LARGE), distance=0.01)
