"""A negative `padding_index` counts from the table's end, as in PyTorch."""

from collections.abc import Sequence

from ._context import index_base
from ._errors import ArgumentError, OutOfRangeError, refusal
from ._handles import Handle
from ._tensor import shape_of
from ._values import integer

_NO_PADDING = -1


def padding_row(padding_index: int | None, tables: Sequence[Handle]) -> int:
    if padding_index is None:
        return _NO_PADDING
    index = integer(padding_index, "padding_index")
    if index >= 0:
        return index
    row_counts = {rows for table in tables for rows in shape_of(table)[:1]}
    if not row_counts:
        return _NO_PADDING  # no table has rows, which the library reports
    if len(row_counts) > 1:
        raise refusal(ArgumentError, "padding_index", "is negative, but the tables' rows differ")
    rows = row_counts.pop()
    if index < -rows:
        error = refusal(OutOfRangeError, "padding_index", f"is {index}, outside [{-rows}, {rows})")
        error.value, error.limit = index, rows
        raise error
    return rows + index + index_base()
