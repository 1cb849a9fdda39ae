"""Columns of ids and of numbers as Python has them, to and from what ready-made models take."""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, NamedTuple

from . import _api
from ._context import index_base, produce
from ._errors import ArgumentError, DtypeError, Error, ShapeError, refusal
from ._handles import Handle
from ._keys import to_strings
from ._lists import to_list
from ._operands import SupportsArray, operand
from ._tensor import Tensor
from ._texts import text_column, zero_terminated
from ._values import F64, I64, INT64_MAX, INT64_MIN, integers

Id = int | str
Column = Id | float | Iterable[Any] | SupportsArray
# Makes the error for a row, from what is wrong with it.
_Refuse = Callable[[int, str], Error]

_UINT64_MAX = 2**64 - 1
# From here on, a float may be the rounding of several integers.
_EXACT_BELOW = 2**53


class Ids(NamedTuple):
    values: Handle
    lengths: Handle | None
    rows: int
    # Integers that i64 cannot hold travel as their digits, which are the same ids to a model.
    unsigned: bool = False

    @property
    def tensors(self) -> tuple[Handle, Handle | None]:
        return self.values, self.lengths


def is_several(value: object) -> bool:
    one = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return not one and (isinstance(value, Iterable) or hasattr(value, "__array__"))


def id_column(ids: Column, name: str) -> Ids:
    """From a list, an array, a tensor, a data frame's column, or one id."""
    if isinstance(ids, Tensor) and ids.ndim == 1 and ids.dtype in ("i64", "i32", "u32"):
        return Ids(ids._live(name), None, ids.size)
    return _ids(rows_of(ids, name), name, lambda row, problem: _bad_row(name, row, problem))


def id_set(ids: Column, name: str) -> Ids:
    """Ids whose order means nothing, so that they may be a set."""
    return id_column(sorted(ids, key=str) if isinstance(ids, Set) else ids, name)


def id_lists(lists: Iterable[Any], name: str) -> tuple[Ids, list[int]]:
    """The ids of one row after another's, and how many each row has."""
    rows = [_members(members, name, row) for row, members in enumerate(lists)]
    counts = list(map(len, rows))

    def refuse(place: int, problem: str) -> Error:
        return _bad_row(name, bisect_right(list(accumulate(counts)), place), problem)

    return _ids(list(chain.from_iterable(rows)), name, refuse), counts


def number_column(numbers: Column | None, name: str) -> Handle | None:
    if numbers is None:
        return None
    if isinstance(numbers, Tensor) and numbers.ndim:
        return numbers._live(name)
    rows = rows_of(numbers, name)
    if not isinstance(rows, list):
        return operand(rows if rows.dtype == "float32" else rows.astype(float, copy=False), name)
    packed = array("d")
    try:
        packed.extend(rows)
    except (TypeError, OverflowError):
        row = len(packed)
        raise _bad_row(name, row, f"{rows[row]!r:.80}, which is no number") from None
    return _vector(F64, packed)


def rows_of(column: Any, name: str) -> Any:
    """A NumPy vector of numbers if the column is such, and otherwise a list."""
    if isinstance(column, list):
        return column
    if not is_several(column):
        return [column]
    # A table or a dict would give its column names, and a set has no order.
    if isinstance(column, Mapping | Set) or hasattr(column, "columns"):
        raise refusal(ArgumentError, name, f"is a {type(column).__name__}, not one column")
    if getattr(column, "ndim", 1) > 1:
        raise refusal(ShapeError, name, f"has shape {list(column.shape)}, and is not one column")
    numpy = sys.modules.get("numpy")
    if numpy and hasattr(column, "__array__") and str(getattr(column, "device", "cpu")) == "cpu":
        column = numpy.asanyarray(column)
        if column.dtype.kind in "mM":
            raise refusal(DtypeError, name, f"has type {column.dtype}, not numbers or strings")
        if column.dtype.kind in "biuf" and type(column) is numpy.ndarray:
            return column
    return column.tolist() if hasattr(column, "tolist") else list(column)


def to_ids(values: Handle, lengths: Handle, unsigned: bool) -> list[Any]:
    """A model's answer as a list."""
    if not lengths:
        return list(to_list(values, (_api.stw_tensor_size(values),)))
    strings: list[str] = to_strings(values, lengths)
    return list(map(_as_integer, strings)) if unsigned else strings


def _as_integer(id: str) -> Id:
    with suppress(ValueError):
        if str(number := int(id)) == id:
            return number
    return id


def _members(members: Any, name: str, row: int) -> list[Any]:
    if isinstance(members, Mapping):
        raise _bad_row(name, row, f"a {type(members).__name__}, not a list of strings or integers")
    if isinstance(members, Set):  # whose own order differs from run to run
        return sorted(members, key=str)
    return list(members) if is_several(members) else [members]


def _ids(rows: Any, name: str, refuse: _Refuse) -> Ids:
    if not isinstance(rows, list):
        _check_floats(rows, refuse)
        if rows.dtype.kind == "u" and int(rows.max(initial=0)) > INT64_MAX:
            return _spelled(rows.tolist(), name, unsigned=True)
        shared = rows if rows.dtype in ("int32", "uint32") else rows.astype("int64", copy=False)
        return Ids(operand(shared, name), None, len(rows))
    with suppress(TypeError, OverflowError):
        return Ids(_vector(I64, array("q", rows)), None, len(rows))
    if strings := zero_terminated(rows):
        return Ids(*strings, len(rows))
    plain = [_plain(id, row, refuse) for row, id in enumerate(rows)]
    with suppress(TypeError, OverflowError):
        return Ids(_vector(I64, array("q", plain)), None, len(rows))
    return _spelled(plain, name, unsigned=all(isinstance(id, int) for id in plain))


def _spelled(ids: list[Any], name: str, unsigned: bool) -> Ids:
    strings = [str(id) if isinstance(id, int) else id for id in ids]
    return Ids(*text_column(strings, name), len(ids), unsigned)


def _check_floats(rows: Any, refuse: _Refuse) -> None:
    if rows.dtype.kind != "f":
        return
    numpy = sys.modules["numpy"]
    # Missing values come first, since they are why a data frame's integers become floats.
    inexact = abs(rows) >= min(2 ** (numpy.finfo(rows.dtype).nmant + 1), _EXACT_BELOW)
    for bad in (rows != numpy.floor(rows), inexact):
        if bad.any():
            row = int(bad.argmax())
            raise refuse(row, f"{rows[row]}, which is no exact integer")


def _plain(id: Any, row: int, refuse: _Refuse) -> int | str | bytes:
    if not is_several(id) and hasattr(id, "item"):
        id = id.item()
    if isinstance(id, str | bytes):
        return id
    if isinstance(id, float):
        if not (id.is_integer() and abs(id) < _EXACT_BELOW):
            raise refuse(row, f"{id}, which is no exact integer")
    elif not isinstance(id, int):
        raise refuse(row, f"{id!r:.80}, which is neither a string nor an integer")
    if not INT64_MIN <= id <= _UINT64_MAX:
        raise refuse(row, "an integer of more than 64 bits: give such ids as strings")
    return int(id)


def _vector(dtype: int, packed: "array[Any]") -> Handle:
    shape = integers(len(packed), "rows")
    return produce(_api.stw_tensor_create, dtype, *shape, packed.buffer_info()[0])


def _bad_row(name: str, row: int, problem: str) -> Error:
    position = row + index_base()
    error = refusal(ArgumentError, f"{name}[{position}]", f"is {problem}")
    error.argument, error.position = name, position
    return error
