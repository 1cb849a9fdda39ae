"""The sweep's tables and ids. Tables of every width are views of the same memory."""

import functools
from dataclasses import dataclass

import numpy as np

import strewn as sw
from harness import inputs
from harness.contestant import Contestant
from harness.inputs import CACHE_LINE, SET_COUNT, Array, Sets
from harness.outputs import outputs_of

# The bits of a quantised format's codes.
FORMATS = {"f32": None, "f16": None, "8-bit": 8, "4-bit": 4}

IN_CACHE = "in cache"
BEYOND_CACHE = "beyond cache"
# A table's bytes. The first leaves room in a core's L2 for an optimizer's state, and the second is
# several times any last-level cache that a few cores share.
PLACES = {IN_CACHE: 256 << 10, BEYOND_CACHE: 256 << 20}
# Where the table is in cache, more sets would only push the ids out of it.
SET_COUNTS = {IN_CACHE: 4, BEYOND_CACHE: SET_COUNT}

# A short turn, in seconds, since there are thousands of cases. Calls take a few tenths of a
# millisecond or more, so Python's share is small and a turn still holds several.
TURN = 0.003
LONGEST_BAG = 64
# Random values repeat after this many, which is a prime so that rows still differ.
PERIOD = 1_000_003


@functools.lru_cache(maxsize=2)
def memory(dtype: str, size: int, purpose: str = "table") -> Array:
    """`size` bytes of random values, which are other memory for each `purpose`."""
    random = np.random.default_rng(0)
    if dtype == "uint8":
        # Any two of these are a moderate f16 and any four a finite f32, so that a row's scale and
        # bias may lie anywhere.
        period = random.choice([*range(0x30, 0x40), *range(0xB0, 0xC0)], PERIOD)
    else:
        period = random.random(PERIOD) - 0.5
    array = inputs.empty((size // np.dtype(dtype).itemsize,), dtype)
    period = period.astype(dtype)
    for start in range(0, array.size, PERIOD):
        array[start : start + PERIOD] = period[: array.size - start]
    return array


@functools.cache
def _draws() -> Array:
    return np.random.default_rng(1).random(1 << 22)


@dataclass(frozen=True)
class Table:
    """One point of the sweep."""

    format: str
    place: str
    width: int

    @property
    def bits(self) -> int | None:
        """Of a code, if the rows are quantised."""
        return FORMATS[self.format]

    @property
    def dtype(self) -> str:
        """Of the array."""
        return {"f32": "float32", "f16": "float16"}.get(self.format, "uint8")

    @property
    def row_bytes(self) -> int:
        """With a quantised row's scale and bias."""
        if self.bits:
            return self.width + 8 if self.bits == 8 else (self.width + 1) // 2 + 4
        return self.width * np.dtype(self.dtype).itemsize

    @property
    def rows(self) -> int:
        """As many as fill the place."""
        return PLACES[self.place] // self.row_bytes

    def array(self, purpose: str = "table") -> Array:
        """The values, or the bytes of the quantised rows. Every contestant reads this memory."""
        values = memory(self.dtype, PLACES[self.place], purpose)
        return (
            values.view(np.uint8)[: self.rows * self.row_bytes]
            .view(self.dtype)
            .reshape(self.rows, -1)
        )

    def tensor(self) -> sw.Tensor:
        """A view of `array()`."""
        data = sw.from_dlpack(self.array())
        return sw.as_quantized(data, self.bits, self.width) if self.bits else data

    def ids(self, traffic: int, bytes_for_each: int = 0, rows: int = 0) -> Sets:
        """Uniform ids, enough for a call to move `traffic` bytes: a row and a cache line each."""
        count = traffic // ((bytes_for_each or self.row_bytes) + CACHE_LINE)
        sets = SET_COUNTS[self.place]
        ids = inputs.empty((sets, count), np.int64)
        np.multiply(
            _draws()[: ids.size].reshape(ids.shape), rows or self.rows, ids, casting="unsafe"
        )
        return Sets(tuple(ids))

    def cut_to_width(self, peer: Contestant) -> Contestant:
        """At 4 bits the peers take only even widths. They get the next one, in the same bytes."""
        stage = peer.stage
        peer.outputs = lambda: outputs_of(Contestant("", stage))[0][:, : self.width]
        return peer


def shared(ids: Sets) -> Sets:
    """The sets as Strewn tensors over the same memory."""
    return Sets(tuple(map(sw.from_dlpack, ids.members)))


def ragged_offsets(ids: Sets) -> Array:
    """Where bags of random lengths start, and where the last one ends."""
    count = ids.members[0].size
    ends = np.random.default_rng(0).integers(1, LONGEST_BAG + 1, count // 8 + 1).cumsum()
    return np.concatenate([[0], ends[ends < count], [count]])
