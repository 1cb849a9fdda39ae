"""The hash grid, against the same formula in PyTorch."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case
from harness.contest import Workload, contest
from harness.contestant import Contestant
from harness.inputs import Sets
from harness.ours import in_strewn, strewn_backward
from harness.peers import in_torch, torch, torch_backward

PRIMES = (1, 2654435761, 805459861)
IMAGE = sw.HashGrid(growth=1.26, level_size=1 << 15)
VOLUME = sw.HashGrid(growth=1.38)
FEATURES = 2


class TorchGrid:
    """Linear interpolation of points within the grid, whose level size is a power of two."""

    def __init__(self, dimensions: int, grid: sw.HashGrid) -> None:
        octaves = np.arange(grid.levels, dtype=np.float32) * np.float32(
            math.log2(np.float32(grid.growth))
        )
        growths = np.exp2(octaves.astype(np.float64)).astype(np.float32)
        self._scales = (growths * np.float32(grid.base_resolution) - 1).tolist()
        self._resolutions = [int(np.ceil(scale)) + 1 for scale in self._scales]
        self._sizes = [
            min(-(-(side**dimensions) // 8) * 8, grid.level_size) for side in self._resolutions
        ]
        self._firsts = [0, *itertools.accumulate(self._sizes)]
        self.entries = self._firsts[-1]

    def _corners(self, columns: Any, level: int) -> tuple[Any, Any]:
        """The entries and the weights of a level, both [corners, points]."""
        places = torch.add(torch.tensor(0.5), columns, alpha=self._scales[level])
        cells = places.floor()
        side, size = self._resolutions[level], self._sizes[level]
        hashed = side ** len(columns) > size
        entries = weights = None
        for axis, (cell, upper) in enumerate(zip(cells.int(), places - cells, strict=True)):
            factor = PRIMES[axis] % size if hashed else side**axis
            terms = torch.stack([cell, cell + 1]) * factor
            shares = torch.stack([1 - upper, upper])
            if entries is None or weights is None:
                entries, weights = terms, shares
            else:
                entries = (
                    terms[:, None] ^ entries if hashed else terms[:, None] + entries
                ).flatten(0, 1)
                weights = (shares[:, None] * weights).flatten(0, 1)
        return (entries & size - 1 if hashed else entries % size) + self._firsts[level], weights

    def _all_corners(self, points: Any) -> tuple[Any, Any]:
        """Both [levels, corners, points]."""
        columns = points.T.contiguous()
        entries, weights = zip(
            *(self._corners(columns, level) for level in range(len(self._sizes))), strict=True
        )
        return torch.stack(entries), torch.stack(weights)

    def by_rows(self, table: Any, points: Any) -> Any:
        """One `index_select` of all corners."""
        entries, weights = self._all_corners(points)
        rows = table.index_select(0, entries.flatten()).view(*entries.shape, -1)
        return (rows * weights[..., None]).sum(1).transpose(0, 1).flatten(1)

    def by_features(self, table: Any, points: Any) -> Any:
        """An `index_select` for each feature, whose gradient is a quick 1-D `index_add`."""
        entries, weights = self._all_corners(points)
        flat = entries.flatten().long()
        codes = [
            (column.index_select(0, flat).view_as(weights) * weights).sum(1)
            for column in table.T.contiguous()
        ]
        return torch.stack(codes, 1).flatten(0, 1).T

    def by_bags(self, table: Any, points: Any) -> Any:
        """A weighted bag for each point and level."""
        entries, weights = (at.permute(2, 0, 1).flatten(0, 1) for at in self._all_corners(points))
        bags = torch.nn.functional.embedding_bag(
            entries, table, mode="sum", per_sample_weights=weights
        )
        return bags.view(len(points), -1)

    def formulations(self) -> dict[str, Callable[[Any, Any], Any]]:
        """Each by its name."""
        return {
            "index_select": self.by_rows,
            "index_select by feature": self.by_features,
            "embedding_bag": self.by_bags,
        }


def uniform_points(dimensions: int, count: int) -> Sets:
    """Sets of points that are uniform in the unit cube."""
    drawn = np.random.default_rng(count).random((inputs.SET_COUNT, count, dimensions), np.float32)
    return Sets(tuple(inputs.aligned(drawn)))


def _encoding(dimensions: int, grid: sw.HashGrid, count: int, backward: bool) -> Workload:
    theirs = TorchGrid(dimensions, grid)
    table = inputs.values(theirs.entries, FEATURES)
    points = uniform_points(dimensions, count)
    gradient = inputs.gradient(count, grid.levels * FEATURES)
    ours = functools.partial(sw.hash_grid, grid=grid)

    def peers() -> Iterator[Contestant]:
        for name, function in theirs.formulations().items():
            if backward:
                yield torch_backward(name, function, gradient, table, points)
            else:
                yield in_torch(name, function, table, points)

    return Workload(
        strewn_backward(ours, gradient, table, points)
        if backward
        else in_strewn(ours, table, points),
        peers,
        points.members[0].nbytes + gradient.nbytes + (table.nbytes if backward else 0),
    )


CASES = [
    Case(
        "hash grid",
        f"{name}, {direction}",
        contest(_encoding, *sizes, direction == "backward"),
        goal=8,
    )
    for name, sizes in {
        "2-D, 16 levels of 2^15, 16k points": (2, IMAGE, 1 << 14),
        "3-D, 16 levels of 2^19, 64k points": (3, VOLUME, 1 << 16),
    }.items()
    for direction in ("forward", "backward")
]
