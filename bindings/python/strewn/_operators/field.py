"""Neural fields."""

from ctypes import byref
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _api, _raw
from .._context import produce
from .._errors import ArgumentError, refusal
from .._handles import TensorHandle
from .._operands import (
    TensorLike,
    float_operand,
    float_pair,
    index_operand,
    operand,
    operand_like,
)
from .._tensor import Tensor, new_tensor
from .._values import F32, F64, DtypeLike, choice, dtype_code, integer, options, real

__all__ = ["HashGrid", "Rendering", "composite_rays", "hash_grid", "hash_grid_table"]


@dataclass(frozen=True, kw_only=True)
class HashGrid:
    """`interpolation` is linear or smoothstep, and `outside` is clip or extend."""

    levels: int = 16
    base_resolution: int = 16
    growth: float = 2
    level_size: int = 1 << 19
    interpolation: str = "linear"
    outside: str = "clip"


class Rendering(NamedTuple):
    out: Tensor
    opacity: Tensor
    weights: Tensor


def hash_grid_table(
    dimensions: int,
    features: int,
    grid: HashGrid,
    dtype: DtypeLike = "f32",
    requires_grad: bool = False,
) -> Tensor:
    """A table for `hash_grid`, with small random values."""
    sizes = integer(dimensions, "dimensions"), integer(features, "features")
    handle = produce(_raw.stw_hash_grid_table, dtype_code(dtype), *sizes, _settings(grid))
    return new_tensor(handle, requires_grad)


def hash_grid(table: TensorLike, coordinates: TensorLike, grid: HashGrid) -> Tensor:
    """The encoding of `coordinates` [..., dimensions], as [..., levels * features]."""
    entries = float_operand(table, "table")
    points = operand(
        coordinates, "coordinates", F64 if _api.stw_tensor_dtype(entries) == F64 else F32
    )
    return Tensor(produce(_raw.stw_hash_grid, entries, points, _settings(grid)))


def composite_rays(
    densities: TensorLike, lengths: TensorLike, values: TensorLike, offsets: TensorLike
) -> Rendering:
    """Volume rendering of the samples between each two `offsets`, front to back."""
    samples = float_pair(densities, "densities", lengths, "lengths")
    arguments = operand_like(values, "values", samples[0]), index_operand(offsets, "offsets")
    out, opacity = TensorHandle(), TensorHandle()
    weights = produce(_raw.stw_composite_rays, *samples, *arguments, byref(out), byref(opacity))
    return Rendering(Tensor(out), Tensor(opacity), Tensor(weights))


def _settings(grid: HashGrid) -> Any:
    if not isinstance(grid, HashGrid):
        raise refusal(ArgumentError, "grid", f"is a {type(grid).__name__}, not a HashGrid")
    return options(
        _raw.HashGridOptions,
        integer(grid.levels, "levels"),
        integer(grid.base_resolution, "base_resolution"),
        real(grid.growth, "growth"),
        integer(grid.level_size, "level_size"),
        choice(grid.interpolation, "interpolation", _raw.INTERPOLATION),
        choice(grid.outside, "outside", _raw.OUTSIDE),
    )
