"""Scatters. With `inplace` they change and return `data`, at the cost of the rows written.

`reduce` is "none", "sum", "mean", "prod", "min" or "max". `mode` is as for the gathers.
"""

from .. import _raw
from .._context import call, produce
from .._library import Function
from .._operands import TensorLike, destination, index_operand, operand_like, operand_pair
from .._tensor import Tensor
from .._values import choice, integer, options

__all__ = [
    "index_add",
    "index_copy",
    "index_fill",
    "index_reduce",
    "scatter_along_axis",
    "scatter_nd",
]


def _scatter(
    function: Function,
    data: TensorLike,
    indices: TensorLike,
    source: TensorLike,
    source_name: str,
    attributes: tuple[int, ...],
    mode: str,
    include_self: bool,
    inplace: bool,
) -> Tensor:
    places = index_operand(indices, "indices")
    settings = options(
        _raw.ScatterOptions, choice(mode, "mode", _raw.INDEX_MODE), bool(include_self)
    )
    if not inplace:
        old, new = operand_pair(data, "data", source, source_name)
        return Tensor(produce(function, old, places, new, *attributes, settings))
    target = destination(data, "data")
    call(function, target, places, operand_like(source, source_name, target), *attributes, settings)
    return data if isinstance(data, Tensor) else Tensor(target)


def index_copy(
    data: TensorLike,
    indices: TensorLike,
    source: TensorLike,
    axis: int = 0,
    *,
    mode: str = "raise",
    inplace: bool = False,
) -> Tensor:
    """`data` with the slices at `indices` replaced by those of `source`. The last write wins."""
    function = _raw.stw_index_copy_inplace if inplace else _raw.stw_index_copy
    attributes = (integer(axis, "axis"),)
    return _scatter(function, data, indices, source, "source", attributes, mode, True, inplace)


def index_add(
    data: TensorLike,
    indices: TensorLike,
    source: TensorLike,
    axis: int = 0,
    *,
    mode: str = "raise",
    include_self: bool = True,
    inplace: bool = False,
) -> Tensor:
    """`data` with the slices of `source` added to those at `indices`."""
    function = _raw.stw_index_add_inplace if inplace else _raw.stw_index_add
    attributes = (integer(axis, "axis"),)
    return _scatter(
        function, data, indices, source, "source", attributes, mode, include_self, inplace
    )


def index_fill(
    data: TensorLike,
    indices: TensorLike,
    value: TensorLike,
    axis: int = 0,
    *,
    mode: str = "raise",
    inplace: bool = False,
) -> Tensor:
    """`data` with the slices at `indices` set to one value."""
    function = _raw.stw_index_fill_inplace if inplace else _raw.stw_index_fill
    attributes = (integer(axis, "axis"),)
    return _scatter(function, data, indices, value, "value", attributes, mode, True, inplace)


def index_reduce(
    data: TensorLike,
    indices: TensorLike,
    source: TensorLike,
    axis: int = 0,
    reduce: str = "sum",
    *,
    mode: str = "raise",
    include_self: bool = True,
    inplace: bool = False,
) -> Tensor:
    """`data` with the slices of `source` combined into those at `indices`."""
    function = _raw.stw_index_reduce_inplace if inplace else _raw.stw_index_reduce
    attributes = integer(axis, "axis"), choice(reduce, "reduce", _raw.REDUCE)
    return _scatter(
        function, data, indices, source, "source", attributes, mode, include_self, inplace
    )


def scatter_nd(
    data: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    reduce: str = "none",
    *,
    mode: str = "raise",
    include_self: bool = True,
    inplace: bool = False,
) -> Tensor:
    """`index_reduce` at the coordinates along the last axis of `indices`."""
    function = _raw.stw_scatter_nd_inplace if inplace else _raw.stw_scatter_nd
    attributes = (choice(reduce, "reduce", _raw.REDUCE),)
    return _scatter(
        function, data, indices, updates, "updates", attributes, mode, include_self, inplace
    )


def scatter_along_axis(
    data: TensorLike,
    indices: TensorLike,
    source: TensorLike,
    axis: int,
    reduce: str = "none",
    *,
    mode: str = "raise",
    include_self: bool = True,
    inplace: bool = False,
) -> Tensor:
    """`index_reduce` for single elements: along axis 1, into `data[i, indices[i, j]]`."""
    function = _raw.stw_scatter_along_axis_inplace if inplace else _raw.stw_scatter_along_axis
    attributes = integer(axis, "axis"), choice(reduce, "reduce", _raw.REDUCE)
    return _scatter(
        function, data, indices, source, "source", attributes, mode, include_self, inplace
    )
