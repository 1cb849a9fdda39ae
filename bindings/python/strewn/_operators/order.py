"""Order and counting. Sorts are stable, and NaNs are the largest values unless `nan_last`."""

from ctypes import byref
from typing import NamedTuple

from .. import _raw
from .._context import produce
from .._handles import TensorHandle
from .._library import Function
from .._operands import TensorLike, index_operand, operand, operand_pair, optional_indices
from .._tensor import Tensor
from .._values import integer, options

__all__ = [
    "TopK",
    "Unique",
    "argsort",
    "bincount",
    "cumsum",
    "invert_permutation",
    "rank",
    "searchsorted",
    "sort",
    "top_k",
    "unique",
]


class TopK(NamedTuple):
    values: Tensor
    positions: Tensor


class Unique(NamedTuple):
    values: Tensor
    inverse: Tensor
    counts: Tensor


def sort(
    data: TensorLike, axis: int = -1, descending: bool = False, *, nan_last: bool = False
) -> Tensor:
    return _ordered(_raw.stw_sort, data, axis, descending, nan_last)


def argsort(
    data: TensorLike, axis: int = -1, descending: bool = False, *, nan_last: bool = False
) -> Tensor:
    """The positions that put `data` in order."""
    return _ordered(_raw.stw_argsort, data, axis, descending, nan_last)


def rank(
    data: TensorLike, axis: int = -1, descending: bool = False, *, nan_last: bool = False
) -> Tensor:
    """The place of each element in the sorted order."""
    return _ordered(_raw.stw_rank, data, axis, descending, nan_last)


def _ordered(
    function: Function, data: TensorLike, axis: int, descending: bool, nan_last: bool
) -> Tensor:
    settings = options(_raw.SortOptions, bool(descending), bool(nan_last))
    return Tensor(produce(function, operand(data, "data"), integer(axis, "axis"), settings))


def top_k(
    data: TensorLike,
    k: int,
    axis: int = -1,
    *,
    smallest: bool = False,
    nan_last: bool = False,
    excluded: TensorLike | None = None,
    excluded_offsets: TensorLike | None = None,
) -> TopK:
    """The `k` largest elements along an axis, best first, passing over the `excluded` positions."""
    values = TensorHandle()
    positions = produce(
        _raw.stw_top_k,
        operand(data, "data"),
        optional_indices(excluded, "excluded"),
        optional_indices(excluded_offsets, "excluded_offsets"),
        integer(k, "k"),
        integer(axis, "axis"),
        options(_raw.TopKOptions, bool(smallest), bool(nan_last)),
        byref(values),
    )
    return TopK(Tensor(values), Tensor(positions))


def invert_permutation(permutation: TensorLike) -> Tensor:
    """The inverse of each permutation along the last axis."""
    return Tensor(produce(_raw.stw_invert_permutation, index_operand(permutation, "permutation")))


def unique(data: TensorLike) -> Unique:
    """The distinct elements, rising; each element's position among them; and their counts."""
    values, inverse = TensorHandle(), TensorHandle()
    counts = produce(_raw.stw_unique, operand(data, "data"), byref(values), byref(inverse))
    return Unique(Tensor(values), Tensor(inverse), Tensor(counts))


def bincount(ids: TensorLike, weights: TensorLike | None = None, bins: int | None = None) -> Tensor:
    """How often each id occurs, or the sum of its weights. With no `bins`, the largest id rules."""
    amounts = None if weights is None else operand(weights, "weights")
    size = -1 if bins is None else integer(bins, "bins")
    return Tensor(produce(_raw.stw_bincount, index_operand(ids, "ids"), amounts, size))


def cumsum(
    data: TensorLike, axis: int = -1, *, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    """Running sums along an axis."""
    settings = options(_raw.CumsumOptions, bool(exclusive), bool(reverse))
    return Tensor(produce(_raw.stw_cumsum, operand(data, "data"), integer(axis, "axis"), settings))


def searchsorted(sorted: TensorLike, values: TensorLike, *, right: bool = False) -> Tensor:
    """Where each of `values` would go in `sorted`: before its equals, or after if `right`."""
    operands = operand_pair(sorted, "sorted", values, "values")
    settings = options(_raw.SearchsortedOptions, bool(right))
    return Tensor(produce(_raw.stw_searchsorted, *operands, settings))
