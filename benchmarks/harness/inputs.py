"""Seeded inputs. Arrays are cached and shared between contestants, so nobody may write them."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

SET_COUNT = 16
CACHE_LINE = 64
SKEW_EXPONENT = 1.05

UNIFORM = "uniform"
SKEWED = "skewed"
SORTED = "sorted"
ALL_EQUAL = "all-equal"
COMPARED = (UNIFORM, SKEWED)


@dataclass(frozen=True)
class Sets:
    """An operand that changes from call to call, so that caches hold no more than in real use."""

    members: tuple[Any, ...]


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line and, when large, lies in huge pages.

    NumPy asks for the huge pages but not the alignment, and PyTorch does the reverse. Peers that
    share these arrays get both, as Strewn's own tensors do.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.empty(size + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def aligned(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A copy of `array` laid out as by `empty`."""
    copy = empty(array.shape, dtype or array.dtype)
    copy[...] = array
    return copy


@functools.lru_cache(maxsize=6)
def values(*shape: int, dtype: DTypeLike = np.float32, low: float = -0.5, seed: int = 0) -> Array:
    """Values uniform in [low, low + 1)."""
    array = empty(shape, dtype)
    np.random.default_rng([seed, *shape]).random(dtype=array.dtype, out=array)
    array += low
    return array


def gradient(*shape: int) -> Array:
    """A random dense incoming gradient."""
    return values(*shape, seed=1)


@functools.lru_cache(maxsize=8)
def ids(distribution: str, rows: int, *shape: int, sets: int = SET_COUNT) -> Sets:
    """Sets of i64 ids below `rows`. Skewed sets share their popular rows, as real batches do."""
    random = np.random.default_rng([rows, *shape])
    size = (sets, math.prod(shape))
    if distribution == UNIFORM:
        drawn = random.integers(rows, size=size)
    elif distribution == SORTED:
        drawn = np.sort(random.integers(rows, size=size, dtype=np.int32))
    elif distribution == ALL_EQUAL:
        drawn = np.broadcast_to(random.integers(rows, size=(sets, 1)), size)
    else:
        weights = np.arange(1, rows + 1) ** -SKEW_EXPONENT
        counts = random.multinomial(math.prod(size), weights / weights.sum())
        drawn = np.repeat(random.permutation(rows).astype(np.int32), counts)
        random.shuffle(drawn)
    return Sets(tuple(aligned(drawn.reshape(sets, *shape), np.int64)))


def permutations(size: int, dtype: DTypeLike, keep: int | None = None) -> Sets:
    """Sets of shuffled numbers below `size`, each cut to its first `keep`."""
    random = np.random.default_rng(size)
    return Sets(tuple(aligned(random.permutation(size)[:keep], dtype) for _ in range(SET_COUNT)))


def keys(*shape: int) -> Sets:
    """Sets of normally distributed f32 values, for operators whose time depends on the values."""
    drawn = np.random.default_rng(shape).standard_normal((SET_COUNT, *shape), np.float32)
    return Sets(tuple(aligned(drawn)))


def distinct_keys(*shape: int) -> Sets:
    """Sets of the same normally distributed f32 values, none twice, each set in its own order."""
    random, size = np.random.default_rng(shape), math.prod(shape)
    pool = random.permutation(np.unique(random.standard_normal(2 * size, np.float32)))[:size]
    return Sets(tuple(aligned(random.permutation(pool).reshape(shape)) for _ in range(SET_COUNT)))


def reshaped(sets: Sets, *shape: int) -> Sets:
    """The same sets in another shape."""
    return Sets(tuple(member.reshape(shape) for member in sets.members))


def converted(sets: Sets, dtype: DTypeLike) -> Sets:
    """The same sets in the one index type that a peer's formulation takes."""
    return Sets(tuple(aligned(member, dtype) for member in sets.members))


def distinct(sets: Sets) -> int:
    """How many different ids the first set holds, which is how many rows a call must read."""
    return int(np.count_nonzero(np.bincount(sets.members[0].ravel())))


def count_name(count: int) -> str:
    """100, 10k or 1M."""
    for size, suffix in ((10**6, "M"), (10**3, "k")):
        if count % size == 0:
            return f"{count // size}{suffix}"
    return str(count)
