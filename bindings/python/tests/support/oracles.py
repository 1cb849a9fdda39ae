"""Strewn's rules spelled in NumPy and PyTorch, for where no single call of theirs defines them."""

import math

import numpy as np
import torch


def gathered(data, places, fill_value=0):
    """The elements of `data` at row-major `places`, where -1 gives the fill value."""
    padded = torch.cat([data.flatten(), data.new_full((1,), fill_value)])
    return padded[torch.from_numpy(np.array(places).reshape(-1))].reshape(np.shape(places))


def positions(shape):
    return np.arange(math.prod(shape)).reshape(shape)


def padded_positions(shape, axes):
    """Each element's position, with a last slice of -1 along `axes` for the index -1 to find."""
    widths = [(0, int(axis in axes)) for axis in range(len(shape))]
    return np.pad(positions(shape), widths, constant_values=-1)


def winners(members, places, size, reduce):
    """For each of `size` places, the member that wins it, or -1.

    That is the last for "none", and the first of the best for "min" and "max".
    """
    if reduce == "none":
        last = np.full(size, -1)
        np.maximum.at(last, places, np.arange(len(places)))
        return last
    members, index = members.detach(), torch.from_numpy(places)
    best = members.new_zeros(size).scatter_reduce(
        0, index, members, f"a{reduce}", include_self=False
    )
    hits = np.flatnonzero(((members == best[index]) | members.isnan()).numpy())
    first = np.full(size, len(places))
    np.minimum.at(first, places[hits], hits)
    return np.where(first < len(places), first, -1)


def combined(members, places, size, reduce, fill_value=0):
    """The reduction of the 1-D `members` at each of `size` places."""
    if reduce in ("none", "min", "max"):
        return gathered(members, winners(members, places, size, reduce), fill_value)
    index, counts = torch.from_numpy(places), torch.from_numpy(np.bincount(places, minlength=size))
    if reduce == "prod":
        result = members.new_ones(size).scatter_reduce(0, index, members, "prod")
    else:
        result = members.new_zeros(size).index_add(0, index, members)
    if reduce == "mean":
        rounding = None if members.is_floating_point() else "floor"
        result = result.div(counts.clamp(min=1), rounding_mode=rounding)
    return torch.where(counts > 0, result, fill_value)


def element_places(ids, row_shape):
    """Where each element of rows with these segment `ids` lies in the row-major result."""
    width = math.prod(row_shape)
    return (ids[:, None] * width + np.arange(width)).reshape(-1)


def pooled(rows, ids, segments, reduce, fill_value=0):
    """The reduction of `rows` by their segment `ids`."""
    shape = (segments, *rows.shape[1:])
    places = element_places(ids, shape[1:])
    return combined(rows.flatten(), places, math.prod(shape), reduce, fill_value).reshape(shape)


def scattered(data, places, source, reduce, include_self=True):
    """`data` with `source` combined in at row-major `places`, where -1 writes nothing."""
    flat = places.reshape(-1)
    written = flat[flat >= 0]
    kept = np.ones(data.numel(), bool)
    kept[written] = include_self
    updates = source.expand(places.shape).flatten()[torch.from_numpy(flat >= 0)]
    members = torch.cat([data.flatten()[torch.from_numpy(kept)], updates])
    targets = np.concatenate([np.flatnonzero(kept), written])
    return combined(members, targets, data.numel(), reduce).reshape(data.shape)


def segment_ids(offsets):
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
