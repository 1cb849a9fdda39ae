"""Adding rows to tables and dropping them, with their optimizer state and their key map."""

from collections.abc import Sequence
from contextlib import nullcontext
from ctypes import c_void_p
from typing import Any, TypeVar, cast

from . import _api
from ._context import call
from ._errors import ArgumentError, ShapeError, refusal
from ._handles import Handle, TensorHandle, handle_array
from ._key_map import KeyMap
from ._keys import Keys
from ._library import Function
from ._operands import TensorLike, index_operand, optional_like, several, tensor_handles
from ._optimizer import Optimizer
from ._tensor import Tensor

__all__ = ["add_rows", "drop_rows"]

Tables = TypeVar("Tables", bound=Tensor | list[Tensor])


def add_rows(
    tables: Tables,
    values: TensorLike | Sequence[TensorLike | None] | None = None,
    *,
    optimizer: Optimizer | None = None,
    key_map: KeyMap | None = None,
    keys: Keys | None = None,
) -> Tables:
    """A table, or a list of them, with more rows. The optimizer and the map are changed to match.

    With a map, there is a row for each of `keys` that it lacks, and `values` broadcast to one row
    for each key given; None is zeros. Without one, `values` are the new rows. For a list of
    tables, `values` is a list too.
    """
    handles = tensor_handles(tables, "tables")
    given: Any = values
    if isinstance(tables, Tensor) or values is None:
        given = [values] * len(handles)
    given = several(given, "values")
    if len(given) != len(handles):
        raise refusal(ShapeError, "values", f"has {len(given)} entries, not {len(handles)}")
    rows = [optional_like(value, "values", at) for value, at in zip(given, handles, strict=True)]
    if (key_map is None) != (keys is None):
        raise refusal(ArgumentError, "keys", "and key_map must be given together")
    owners = _owners(optimizer, key_map)
    batch = (None, None) if key_map is None or keys is None else key_map._tensors(keys)
    arguments = handle_array(handles), handle_array(rows), len(handles), *owners, *batch
    return _resized(tables, _api.stw_add_rows, len(handles), optimizer, arguments)


def drop_rows(
    tables: Tables,
    rows: TensorLike,
    *,
    optimizer: Optimizer | None = None,
    key_map: KeyMap | None = None,
) -> Tables:
    """A table, or a list of them, without `rows`. The optimizer and the map are changed to match.

    The other rows close up, in their order.
    """
    handles = tensor_handles(tables, "tables")
    owners = _owners(optimizer, key_map)
    arguments = handle_array(handles), len(handles), *owners, index_operand(rows, "rows")
    return _resized(tables, _api.stw_drop_rows, len(handles), optimizer, arguments)


def _owners(optimizer: Optimizer | None, key_map: KeyMap | None) -> list[Handle | None]:
    for name, owner, kind in (("optimizer", optimizer, Optimizer), ("key_map", key_map, KeyMap)):
        if not (owner is None or isinstance(owner, kind)):
            raise refusal(ArgumentError, name, f"is a {type(owner).__name__}, no {kind.__name__}")
    return [None if owner is None else owner._live() for owner in (optimizer, key_map)]


def _resized(
    tables: Tables,
    function: Function,
    count: int,
    optimizer: Optimizer | None,
    arguments: tuple[object, ...],
) -> Tables:
    out = (c_void_p * count)()
    with optimizer._lock if optimizer else nullcontext():
        call(function, *arguments, out)
    results: Any = [Tensor(TensorHandle(address)) for address in out]
    return cast("Tables", results[0] if isinstance(tables, Tensor) else results)
