import functools
import itertools
import math

import numpy as np
import pytest
import torch

import strewn as sw
from support.compare import check
from support.draw import trials
from support.dtypes import FLOATS

PRIMES = (1, 2654435761, 805459861, 3674653429)


def encode_in_torch(table, points, grid):
    """For points within the grid, and a growth of 2."""
    dimensions, codes, first = points.shape[-1], [], 0
    for level in range(grid.levels):
        resolution = grid.base_resolution << level
        entries = min(-(-(resolution**dimensions) // 8) * 8, grid.level_size)
        places = points * (resolution - 1) + 0.5
        cells = places.detach().floor()
        t = places - cells
        t = t if grid.interpolation == "linear" else t * t * (3 - 2 * t)
        code = 0
        for corner in map(torch.tensor, itertools.product((0, 1), repeat=dimensions)):
            index = 0
            for axis, cell in enumerate((cells.long() + corner).unbind(-1)):
                fits = resolution**dimensions <= entries
                index = (
                    index + cell * resolution**axis if fits else index ^ cell * PRIMES[axis] % 2**32
                )
            code = (
                code
                + math.prod(torch.where(corner == 1, t, 1 - t).split(1, -1))
                * table[first + index % entries]
            )
        codes.append(code)
        first += entries
    assert first == len(table)
    return torch.cat(codes, -1)


@trials(["f32", "f64"], small=15)
def test_hash_grid(draw):
    dimensions, features = draw.between(1, 4), draw.pick(1, 2, 4, 8)
    grid = sw.HashGrid(
        levels=draw.between(1, 3),
        base_resolution=draw.between(2, 5),
        level_size=draw.pick(50, 256),
        interpolation=draw.pick("linear", "smoothstep"),
    )
    table = draw.values(sw.hash_grid_table(dimensions, features, grid).shape)
    points = draw.rng.integers(0, 1025, (*draw.shape(0, 2, each=500), dimensions)) / 1024
    check(
        draw,
        lambda *at: sw.hash_grid(*at, grid),
        lambda *at: encode_in_torch(*at, grid),
        table,
        points,
    )


@pytest.mark.parametrize("output", ["out", "opacity", "weights"])
@trials(FLOATS, small=8, large=False)
def test_composite_rays(draw, output):
    samples = draw.count()
    offsets = draw.offsets(draw.between(1, 4), samples)

    def oracle(densities, lengths, values):
        rays = (densities * lengths).split(np.diff(offsets).tolist())
        weights = [(ray - ray.cumsum(0)).exp() * (1 - (-ray).exp()) for ray in rays]
        colors = values.split(np.diff(offsets).tolist())
        return {
            "out": torch.stack([ray @ color for ray, color in zip(weights, colors, strict=True)]),
            "opacity": torch.stack([ray.sum() for ray in weights]),
            "weights": torch.cat(weights),
        }[output]

    def ours(densities, lengths, values):
        return getattr(
            sw.composite_rays(densities, lengths, values, draw.index_tensor(offsets)), output
        )

    sizes = (np.abs(draw.nonzero((samples,))) / 2 for _ in range(2))
    values = draw.values((samples, draw.extent()))
    if output == "out":
        check(draw, ours, oracle, *sizes, values)
    else:
        ours_alone = functools.partial(ours, values=draw.tensor(values))
        check(draw, ours_alone, functools.partial(oracle, values=torch.tensor(values)), *sizes)
