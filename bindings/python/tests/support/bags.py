"""Random bags of ids, and what pooling them gives."""

from typing import NamedTuple

import numpy as np
import torch

from support.dtypes import rounded
from support.oracles import pooled, segment_ids


def table_shape(draw):
    width = draw.pick(1, 2, 16, 64, 100, 300, draw.extent(empty=False), draw.extent(empty=False))
    return draw.pick(draw.between(1, 5), draw.count(each=width, empty=False)), width


def looked_up(table, ids, scale_by_frequency):
    """`table[ids]`, whose gradient may be divided by each row's count."""
    rows = table[torch.from_numpy(ids).flatten()].reshape(*ids.shape, table.shape[1])
    if not scale_by_frequency:
        return rows
    counts = torch.from_numpy(np.asarray(np.bincount(ids.reshape(-1))[ids]))
    return rows.detach() + (rows - rows.detach()) / counts[..., None]


class Bags(NamedTuple):
    indices: np.ndarray
    offsets: np.ndarray | None  # as they are passed
    bounds: np.ndarray  # one more than there are bags

    @classmethod
    def draw(cls, draw, shape, count, include_last_offset):
        """`count` bags for a table of this shape."""
        rows, width = shape
        members = draw.count(each=width)
        if draw.chance(0.3):
            indices = draw.ids((count, members // count + 1), rows)
            return cls(indices, None, np.arange(count + 1) * indices.shape[1])
        bounds = draw.offsets(count, members)
        if include_last_offset:
            return cls(draw.ids((members + draw.pick(0, 0, 2),), rows), bounds, bounds)
        return cls(draw.ids((members,), rows), bounds[:-1], bounds)

    def weights(self, draw, mode):
        """Those of a mean are positive, so that no divisor is nearly 0."""
        if mode == "sum":
            return draw.values(self.indices.shape)
        return rounded(np.abs(draw.nonzero(self.indices.shape)), draw.dtype)

    def pool(self, table, weights, mode, padding_index=None, scale_by_frequency=False):
        count, owners = len(self.bounds) - 1, segment_ids(self.bounds)
        kept = np.flatnonzero(self.indices.reshape(-1)[: len(owners)] != padding_index)
        rows = looked_up(table, self.indices.reshape(-1)[kept], scale_by_frequency)
        if weights is None:
            return pooled(rows, owners[kept], count, mode)
        factors = weights.flatten()[kept, None]
        sums = pooled(rows * factors, owners[kept], count, "sum")
        return sums if mode == "sum" else sums / pooled(factors, owners[kept], count, "sum", 1)


def bag_count(draw, width):
    return max(draw.count(each=width) // draw.pick(1, 4, 40), 1)
