"""Random indices for the three ways to address a tensor, which gathers and scatters share.

NumPy's own indexing, applied to the elements' positions, says which element each index means.
"""

import math
from typing import NamedTuple

import numpy as np

from support.oracles import padded_positions


class Addressing(NamedTuple):
    shape: tuple  # of the data
    indices: np.ndarray
    places: np.ndarray  # in the gathered shape: row-major positions in the data, or -1 if dropped
    settings: dict


def by_slices(draw, batched=False, most=4):
    """As `take` and `index_reduce`."""
    mode, shape = _mode(draw), draw.shape(1, most)
    axis = draw.between(0, len(shape) - 1)
    shape = _addressable(shape, [axis], mode)
    batch = shape[: draw.between(0, axis) if batched else 0]
    outer, inner = shape[len(batch) : axis], shape[axis + 1 :]
    listed = draw.shape(0, 2, each=math.prod(batch + outer + inner))
    indices, rows = _indices(draw, batch + listed, shape[axis], mode)
    batches, padded = math.prod(batch), padded_positions(shape, [axis])
    places = np.take_along_axis(
        padded.reshape(batches, math.prod(outer), shape[axis] + 1, math.prod(inner)),
        rows.reshape(batches, 1, math.prod(listed), 1),
        axis=2,
    ).reshape(batch + outer + listed + inner)
    settings = {"mode": mode, "axis": draw.either_end(axis, len(shape))}
    return Addressing(shape, indices, places, settings | _batch_setting(batch))


def by_coordinates(draw, batched=False):
    """As `gather_nd` and `scatter_nd`."""
    mode, shape = _mode(draw), draw.shape(1, 4)
    batch = shape[: draw.between(0, len(shape) - 1) if batched else 0]
    axes = range(len(batch), draw.between(len(batch) + 1, len(shape)))
    shape = _addressable(shape, axes, mode)
    listed = batch + draw.shape(0, 2, each=math.prod(batch + shape[axes.stop :]))
    given, meant = zip(*(_indices(draw, listed, shape[axis], mode) for axis in axes), strict=True)
    grid = np.indices(listed, sparse=True)[: len(batch)]
    places = np.asarray(padded_positions(shape, axes)[(*grid, *meant)])
    return Addressing(shape, np.stack(given, -1), places, {"mode": mode} | _batch_setting(batch))


def by_elements(draw, data_broadcasts=False):
    """As `take_along_axis` and `scatter_along_axis`."""
    mode, shape = _mode(draw), draw.shape(1, 4)
    axis = draw.between(0, len(shape) - 1)
    listed = [1 if draw.chance(0.15) else extent for extent in shape]
    listed[axis] = draw.count(each=math.prod(shape[:axis] + shape[axis + 1 :]))
    if data_broadcasts:
        shape = tuple(1 if draw.chance(0.15) else extent for extent in shape)
    shape = _addressable(shape, [axis], mode)
    indices, meant = _indices(draw, tuple(listed), shape[axis], mode)
    places = np.take_along_axis(padded_positions(shape, [axis]), meant, axis)
    settings = {"mode": mode, "axis": draw.either_end(axis, len(shape))}
    return Addressing(shape, indices, places, settings)


def _mode(draw):
    return draw.pick("raise", "raise", "raise", "clip", "wrap", "fill")


def _batch_setting(batch):
    return {"batch_dims": len(batch)} if batch else {}


def _addressable(shape, axes, mode):
    """Only "fill" can address an empty axis."""
    least = [axis in axes and mode != "fill" for axis in range(len(shape))]
    return tuple(map(int, np.maximum(shape, least)))


def _indices(draw, shape, limit, mode):
    """Indices as they are passed, and as they are meant: in [0, limit), or -1 if dropped."""
    reach = limit if mode == "raise" else 2 * limit + 1
    indices = draw.ids(shape, reach) if draw.chance() else draw.ids(shape, 2 * reach) - reach
    indices = np.asarray(indices)
    if mode != "fill":
        return indices, np.asarray(np.take(np.arange(limit), indices, mode=mode))
    inside = (-limit <= indices) & (indices < limit)
    return indices, np.where(inside, indices % max(limit, 1), -1)
