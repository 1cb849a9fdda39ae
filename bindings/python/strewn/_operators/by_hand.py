"""The operators that follow Python's habits further than the table can say."""

from collections.abc import Iterable
from ctypes import c_void_p

from .. import _api, _raw
from .._context import call, produce
from .._errors import ShapeError, refusal
from .._handles import TensorHandle, handle_array
from .._operands import (
    TensorLike,
    destination,
    float_operand,
    operand,
    operand_like,
    optional_indices,
    optional_like,
    several,
)
from .._padding import padding_row
from .._tensor import Tensor, write_into
from .._values import (
    F32,
    F64,
    INT64_MAX,
    INT64_MIN,
    DtypeLike,
    choice,
    dtype_code,
    exact_real,
    integer,
    integers,
    options,
)
from .field import HashGrid, hash_grid_options


def range(
    start: float, stop: float | None = None, step: float = 1, dtype: DtypeLike = None
) -> Tensor:
    """As Python's `range`, in i64, or in f32 if a bound or the step is no integer."""
    bounds = {"start": start, "stop": stop} if stop is not None else {"start": 0, "stop": start}
    bounds["step"] = step
    if dtype is None:
        dtype = "i64" if all(hasattr(bound, "__index__") for bound in bounds.values()) else "f32"
    code = dtype_code(dtype)
    numbers = [exact_real(bound, name, code) for name, bound in bounds.items()]
    return Tensor(produce(_raw.stw_range, code, *numbers))


def copy(data: TensorLike, *, out: TensorLike | None = None) -> Tensor:
    """A packed, writable copy; or `data` broadcast into `out`."""
    if out is None:
        return Tensor(produce(_raw.stw_copy, operand(data, "data")))
    return write_into(_raw.stw_copy_into, out, operand_like(data, "data", destination(out, "out")))


def slice(
    data: TensorLike,
    start: int | None = None,
    stop: int | None = None,
    step: int = 1,
    axis: int = 0,
) -> Tensor:
    """A view of Python's `[start:stop:step]` along an axis."""
    step = integer(step, "step")
    first, last = (INT64_MIN, INT64_MAX) if step > 0 else (INT64_MAX, INT64_MIN)
    start = first if start is None else integer(start, "start")
    stop = last if stop is None else integer(stop, "stop")
    arguments = operand(data, "data"), integer(axis, "axis"), start, stop, step
    return Tensor(produce(_raw.stw_slice, *arguments))


def split(data: TensorLike, sizes: Iterable[int], axis: int = 0) -> list[Tensor]:
    """Views with these extents along an axis, which they must fill."""
    extents, count = integers(several(sizes, "sizes"), "sizes")
    parts = (c_void_p * count)()
    call(_raw.stw_split, operand(data, "data"), integer(axis, "axis"), extents, count, parts)
    return [Tensor(TensorHandle(part)) for part in parts]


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
    padding = padding_row(padding_index, rows)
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


def hash_grid(table: TensorLike, coordinates: TensorLike, grid: HashGrid) -> Tensor:
    """The encoding of `coordinates` [..., dimensions], as [..., levels * features]."""
    entries = float_operand(table, "table")
    points = operand(
        coordinates, "coordinates", F64 if _api.stw_tensor_dtype(entries) == F64 else F32
    )
    return Tensor(produce(_raw.stw_hash_grid, entries, points, hash_grid_options(grid)))
