"""Embedding tables. A negative `padding_index` counts from the table's end, as in PyTorch."""

from collections.abc import Iterable, Sequence

from .. import _raw
from .._context import call, index_base, produce
from .._errors import ArgumentError, OutOfRangeError, ShapeError, refusal
from .._handles import Handle, handle_array
from .._operands import (
    TensorLike,
    destination,
    float_operand,
    index_operand,
    operand,
    optional_indices,
    optional_like,
    several,
)
from .._tensor import Tensor, shape_of, write_into
from .._values import U8, choice, integer, options, real

__all__ = [
    "as_quantized",
    "dequantize_rows",
    "embedding",
    "embedding_bag",
    "multi_embedding_bag",
    "quantize_rows",
    "renorm_rows",
]

_NO_PADDING = -1


def _padding(padding_index: int | None, tables: Sequence[Handle]) -> int:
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


def embedding(
    table: TensorLike,
    indices: TensorLike,
    padding_index: int | None = None,
    *,
    scale_by_frequency: bool = False,
    out: TensorLike | None = None,
) -> Tensor:
    """The rows of `table` at `indices`. The row of `padding_index` gets no gradient."""
    rows = operand(table, "table")
    settings = None
    if padding_index is not None or scale_by_frequency:
        padding = _padding(padding_index, [rows])
        settings = options(_raw.EmbeddingOptions, padding, bool(scale_by_frequency))
    arguments = rows, index_operand(indices, "indices"), settings
    if out is None:
        return Tensor(produce(_raw.stw_embedding, *arguments))
    return write_into(_raw.stw_embedding_into, out, *arguments)


def embedding_bag(
    table: TensorLike,
    indices: TensorLike,
    offsets: TensorLike | None = None,
    mode: str = "sum",
    weights: TensorLike | None = None,
    padding_index: int | None = None,
    include_last_offset: bool = False,
    *,
    scale_by_frequency: bool = False,
    out: TensorLike | None = None,
) -> Tensor:
    """The sum, mean, min or max of the rows in each bag.

    Either `offsets` gives where each bag starts in 1-D `indices`, or those have one bag a row.
    """
    rows = float_operand(table, "table")
    padding = _padding(padding_index, [rows])
    arguments = (
        rows,
        index_operand(indices, "indices"),
        optional_indices(offsets, "offsets"),
        optional_like(weights, "weights", rows),
        choice(mode, "mode", _raw.REDUCE),
        options(_raw.BagOptions, padding, bool(scale_by_frequency), bool(include_last_offset)),
    )
    if out is None:
        return Tensor(produce(_raw.stw_embedding_bag, *arguments))
    return write_into(_raw.stw_embedding_bag_into, out, *arguments)


def multi_embedding_bag(
    tables: Iterable[TensorLike],
    indices: Iterable[TensorLike],
    offsets: Iterable[TensorLike | None] | None = None,
    mode: str = "sum",
    weights: Iterable[TensorLike | None] | None = None,
    padding_index: int | None = None,
    include_last_offset: bool = False,
    *,
    scale_by_frequency: bool = False,
    out: TensorLike | None = None,
) -> Tensor:
    """`embedding_bag` over many tables, with the results side by side."""
    rows = [float_operand(table, "tables") for table in several(tables, "tables")]
    count = len(rows)
    weight_pairs = zip(_per_table(weights, "weights", count), rows, strict=True)
    padding = _padding(padding_index, rows)
    arguments = (
        handle_array(rows),
        handle_array(
            [optional_indices(ids, "indices") for ids in _per_table(indices, "indices", count)]
        ),
        handle_array(
            [optional_indices(at, "offsets") for at in _per_table(offsets, "offsets", count)]
        ),
        handle_array([optional_like(weight, "weights", table) for weight, table in weight_pairs]),
        count,
        choice(mode, "mode", _raw.REDUCE),
        options(_raw.BagOptions, padding, bool(scale_by_frequency), bool(include_last_offset)),
    )
    if out is None:
        return Tensor(produce(_raw.stw_multi_embedding_bag, *arguments))
    return write_into(_raw.stw_multi_embedding_bag_into, out, *arguments)


def _per_table(
    values: Iterable[TensorLike | None] | None, name: str, count: int
) -> list[TensorLike | None]:
    items = [None] * count if values is None else several(values, name)
    if len(items) != count:
        raise refusal(ShapeError, name, f"has {len(items)} entries for {count} tables")
    return list(items)


def renorm_rows(table: TensorLike, indices: TensorLike, max_norm: float, order: float = 2) -> None:
    """Scales the rows at `indices` down to a norm of at most `max_norm`, in place."""
    operands = destination(table, "table"), index_operand(indices, "indices")
    settings = options(_raw.RenormOptions, real(order, "order"))
    call(_raw.stw_renorm_rows, *operands, real(max_norm, "max_norm"), settings)


def quantize_rows(table: TensorLike, bits: int = 8) -> Tensor:
    """Packs a table to 8 or 4 bits, in PyTorch's layout. The embedding operators decode it."""
    rows = float_operand(table, "table")
    return Tensor(produce(_raw.stw_quantize_rows, rows, integer(bits, "bits")))


def dequantize_rows(table: Tensor) -> Tensor:
    """The f32 table that a quantised table stands for."""
    return Tensor(produce(_raw.stw_dequantize_rows, operand(table, "table")))


def as_quantized(data: TensorLike, bits: int, width: int) -> Tensor:
    """A view of u8 `data`, packed elsewhere, as a quantised table with rows of `width`."""
    layout = integer(bits, "bits"), integer(width, "width")
    return Tensor(produce(_raw.stw_as_quantized, operand(data, "data", U8), *layout))
