"""Seeded random shapes, values, indices and memory layouts."""

import inspect
import math
import os
import zlib

import numpy as np
import pytest

import strewn as sw
from support.dtypes import FLOATS, INDEX_TYPES, in_strewn, in_torch, limits, rounded

SEED = int(os.environ.get("STREWN_TEST_SEED", "0"))
LARGE = 300_000  # elements in a large trial: enough for the kernels to use threads
SMALL = 2_000  # about the most in any other
SMALL_TRIALS = 30
LARGE_TRIALS = {"f32": 3, "f64": 1, "f16": 1, "bf16": 1, "u8": 1, "i32": 1, "i64": 1}
GRID = 64  # a large trial's floats are multiples of 1 / GRID, so that long sums are exact


def trials(dtypes, small=SMALL_TRIALS, large=True):
    """Makes a test for each type, which calls the function with one `Draw` after another."""

    def decorate(function):
        def test(dtype, **parameters):
            name = f"{function.__name__} {dtype} {parameters}"
            for trial in range(small + large * LARGE_TRIALS.get(dtype, 0)):
                draw = Draw((SEED, zlib.crc32(name.encode()), trial), dtype, trial >= small)
                sw.set_simd_target(draw.pick(*sw.simd_targets()))
                try:
                    function(draw, **parameters)
                except Exception as error:
                    error.add_note(f"seed {SEED}, trial {trial}, on {sw.simd_target()}")
                    raise

        first, *others = inspect.signature(function).parameters.values()
        test.__signature__ = inspect.Signature([first.replace(name="dtype"), *others])
        return pytest.mark.parametrize("dtype", dtypes)(test)

    return decorate


class Draw:
    def __init__(self, seed, dtype="f32", large=False):
        self.rng = np.random.default_rng(seed)
        self.dtype = dtype
        self.large = large

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def either_end(self, axis, ndim):
        """`axis`, counted from the start or from the end."""
        return self.pick(axis, axis - ndim)

    def axis(self, ndim):
        return self.between(-ndim, ndim - 1)

    def extent(self, empty=True):
        """Mostly short, sometimes longer than a vector register, and now and then 0."""
        if empty and not self.large and self.chance(0.04):
            return 0
        return self.between(6, 70) if self.chance(0.2) else self.between(1, 5)

    def shape(self, least=0, most=4, each=1, empty=True):
        """A shape with `least` to `most` axes, whose elements stand for `each` elements each."""
        ndim = self.between(max(least, min(most, self.large)), most)
        shape = [self.extent(empty) for _ in range(ndim)]
        room = max((LARGE if self.large else SMALL) // max(each, 1), 1)
        while math.prod(shape) > room:
            shape[shape.index(max(shape))] = max(shape) // 2
        if self.large and shape:
            shape[self.pick(0, self.axis(ndim))] *= room // math.prod(shape)
        return tuple(shape)

    def count(self, each=1, empty=True):
        return self.shape(1, 1, each, empty)[0]

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`: often that itself."""
        if self.chance(0.6):
            return shape
        kept = shape[self.between(0, len(shape)) :]
        return tuple(1 if self.chance(0.3) else extent for extent in kept)

    def values(self, shape, dtype=None):
        """Wide values, now and then broadcast along an axis. Integers may span their type."""
        dtype = dtype or self.dtype
        core = list(shape)
        if 0 not in core and core and self.chance(0.1):
            core[self.axis(len(core))] = 1
        if dtype not in FLOATS:
            least, most = limits(dtype)
            if self.chance():
                least, most = max(least, -9), min(most, 9)
            values = self.rng.integers(least, most, core, endpoint=True)
        elif self.large and dtype != "f64":
            values = self.on_grid(core)
        else:
            values = rounded(self.rng.standard_normal(core), dtype)
        return values if tuple(core) == shape else np.broadcast_to(values, shape)

    def on_grid(self, shape):
        """Floats that every floating-point type holds, and whose sums f32 holds."""
        return np.asarray(self.rng.integers(-2 * GRID, 2 * GRID, shape, endpoint=True) / GRID)

    def nonzero(self, shape):
        """Floats of magnitude 0.5 to 2."""
        magnitudes = self.rng.uniform(0.5, 2, shape)
        return rounded(magnitudes * self.rng.choice([-1, 1], shape), self.dtype)

    def tied(self, shape):
        """Values that repeat, with both zeros, infinities and NaNs of both signs for floats."""
        if self.chance(0.3):
            return self.values(shape)
        pool = [*self.values((self.pick(2, 20, 2000),)), *limits(self.dtype), 0]
        if self.dtype in FLOATS:
            pool += [-0.0, np.nan, -np.nan] if self.chance() else [-0.0]
        return np.asarray(self.rng.choice(np.array(pool), shape))

    def ids(self, shape, limit):
        """Indices in [0, limit): uniform, skewed, sorted or all equal."""
        count = math.prod(shape)
        kind = self.pick("uniform", "uniform", "uniform", "skewed", "skewed", "sorted", "equal")
        ids = self.rng.integers(0, max(limit, 1), count)
        if kind == "skewed":
            ids = ids[(count ** self.rng.random(count)).astype(np.int64) - 1]
        elif kind == "sorted":
            ids.sort()
        elif kind == "equal":
            ids[:] = ids[:1]
        return ids.reshape(shape)

    def offsets(self, segments, members):
        """`segments + 1` offsets from 0 to `members`, often with empty segments."""
        cuts = np.sort(self.ids((segments - 1,), members + 1))
        return np.concatenate([[0], cuts, [members]])

    def index_tensor(self, indices):
        """`indices` in any index type that holds them, and in any layout."""
        if indices is None:
            return None
        signed = (indices < 0).any()
        return self.tensor(indices, self.pick("i32", "i64") if signed else self.pick(*INDEX_TYPES))

    def tensor(self, values, dtype=None):
        """`values` owned or borrowed, and packed or else permuted, stepped, reversed or offset."""
        dtype = dtype or self.dtype
        if values.ndim == 0 or self.chance():
            return self._stored(values, dtype)
        core = values
        if values.size:
            core = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        axis, step = self.between(0, core.ndim - 1), self.pick(1, 2, -1, -2)
        margin = self.between(0, 1)
        start = margin if step > 0 else -1 - margin
        spread = list(core.shape)
        spread[axis] = spread[axis] * abs(step) + margin
        whole = np.full(spread, np.nan if dtype in FLOATS else limits(dtype)[1])
        whole[(slice(None),) * axis + (slice(start, None, step),)] = core
        order = self.rng.permutation(core.ndim) if self.chance() else np.arange(core.ndim)
        view = sw.transpose(self._stored(whole.transpose(order), dtype), np.argsort(order))
        view = sw.slice(view, start, None, step, axis)
        return view if core.shape == values.shape else sw.expand(view, values.shape)

    def writable(self, values, dtype=None):
        """As `tensor`, but never broadcast."""
        return self.tensor(np.array(values), dtype)

    def _stored(self, values, dtype):
        if self.chance():
            return in_strewn(values, dtype)
        return sw.from_dlpack(in_torch(values, dtype))
