"""Segments: runs of rows given by offsets, or by an id for each row."""

from ctypes import byref
from typing import Literal, NamedTuple, overload

from .. import _api, _raw
from .._context import call, produce
from .._handles import TensorHandle
from .._library import Function
from .._operands import TensorLike, float_operand, index_operand, operand, optional_indices
from .._tensor import Tensor
from .._values import choice, exact_real, integer, options

__all__ = [
    "Grouping",
    "group_by_id",
    "segment_reduce",
    "segment_softmax",
    "unsorted_segment_reduce",
    "unsorted_segment_softmax",
]


class Grouping(NamedTuple):
    offsets: Tensor
    order: Tensor


def group_by_id(ids: TensorLike, segments: int) -> Grouping:
    """Groups the positions of `ids`, for `segment_reduce` and `segment_softmax` to reuse."""
    offsets = TensorHandle()
    arguments = index_operand(ids, "ids"), integer(segments, "segments"), byref(offsets)
    order = produce(_raw.stw_group_by_id, *arguments)
    return Grouping(Tensor(offsets), Tensor(order))


@overload
def segment_reduce(
    data: TensorLike,
    offsets: TensorLike,
    order: TensorLike | None = None,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: Literal[False] = False,
) -> Tensor: ...
@overload
def segment_reduce(
    data: TensorLike,
    offsets: TensorLike,
    order: TensorLike | None = None,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: Literal[True],
) -> tuple[Tensor, Tensor]: ...
def segment_reduce(
    data: TensorLike,
    offsets: TensorLike,
    order: TensorLike | None = None,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """The sum, mean, prod, min or max of the rows between each two `offsets`.

    With `positions`, a min or max also returns the row that won each element.
    """
    grouping = index_operand(offsets, "offsets"), optional_indices(order, "order")
    return _reduce(_raw.stw_segment_reduce, data, grouping, reduce, fill_value, positions)


@overload
def unsorted_segment_reduce(
    data: TensorLike,
    ids: TensorLike,
    segments: int,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: Literal[False] = False,
) -> Tensor: ...
@overload
def unsorted_segment_reduce(
    data: TensorLike,
    ids: TensorLike,
    segments: int,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: Literal[True],
) -> tuple[Tensor, Tensor]: ...
def unsorted_segment_reduce(
    data: TensorLike,
    ids: TensorLike,
    segments: int,
    reduce: str = "sum",
    *,
    fill_value: float = 0,
    positions: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """`segment_reduce` where `ids` gives each row's segment."""
    grouping = index_operand(ids, "ids"), integer(segments, "segments")
    return _reduce(_raw.stw_unsorted_segment_reduce, data, grouping, reduce, fill_value, positions)


def _reduce(
    function: Function,
    data: TensorLike,
    grouping: tuple[object, object],
    reduce: str,
    fill_value: float,
    positions: bool,
) -> Tensor | tuple[Tensor, Tensor]:
    rows = operand(data, "data")
    fill = exact_real(fill_value, "fill_value", _api.stw_tensor_dtype(rows))
    attributes = choice(reduce, "reduce", _raw.REDUCE), options(_raw.SegmentOptions, fill)
    out, winners = TensorHandle(), TensorHandle()
    call(function, rows, *grouping, *attributes, byref(out), byref(winners) if positions else None)
    return (Tensor(out), Tensor(winners)) if positions else Tensor(out)


def segment_softmax(
    data: TensorLike, offsets: TensorLike, order: TensorLike | None = None
) -> Tensor:
    """The softmax over the rows of each segment."""
    grouping = index_operand(offsets, "offsets"), optional_indices(order, "order")
    return Tensor(produce(_raw.stw_segment_softmax, float_operand(data, "data"), *grouping))


def unsorted_segment_softmax(data: TensorLike, ids: TensorLike, segments: int) -> Tensor:
    """`segment_softmax` where `ids` gives each row's segment."""
    grouping = index_operand(ids, "ids"), integer(segments, "segments")
    return Tensor(
        produce(_raw.stw_unsorted_segment_softmax, float_operand(data, "data"), *grouping)
    )
