"""Ids to rows."""

from ctypes import byref
from typing import Any, Self

from . import _api
from ._archive import Archive
from ._context import call, current, produce
from ._errors import ArgumentError, refusal
from ._handles import Handle, KeyMapHandle, Resource, TensorHandle
from ._keys import Keys, integer_keys, string_keys, to_strings
from ._library import Function
from ._lists import to_list
from ._operands import TensorLike, optional_indices
from ._tensor import Tensor, shape_of
from ._values import integer, options, text

__all__ = ["KeyMap"]

_INTEGER, _STRING = 1, 2
_NO_ROW = -1


class KeyMap(Resource):
    """Gives rows to keys of type `int` or `str`, in the order of their arrival.

    They follow the reserved rows, of which the first is the unknown row. Keys are one key, an array
    or nested lists; integers may be a tensor. Any number of threads may use a map at once.
    """

    __slots__ = ()

    def __init__(
        self, key_type: type[int] | type[str], keys: Keys = (), *, reserved_rows: int = 1
    ) -> None:
        if key_type is not int and key_type is not str:
            raise refusal(ArgumentError, "key_type", f"is {key_type!r:.80}, not int or str")
        settings = options(_api.KeyMapOptions, integer(reserved_rows, "reserved_rows"))
        self._open(_api.stw_key_map_create, _STRING if key_type is str else _INTEGER, settings)
        self.add(keys)

    def _open(self, function: Function, *arguments: object) -> Self:
        self._handle = KeyMapHandle()
        call(function, *arguments, byref(self._handle))
        return self

    def _tensors(self, keys: Keys) -> tuple[Handle, Handle | None]:
        return string_keys(keys) if self.key_type is str else (integer_keys(keys), None)

    @property
    def key_type(self) -> type[int] | type[str]:
        return str if _api.stw_key_map_type(self._live()) == _STRING else int

    @property
    def reserved_rows(self) -> int:
        return int(_api.stw_key_map_reserved_rows(self._live()))

    @property
    def row_count(self) -> int:
        """The rows that a table for this map has: the reserved ones, and one for each key."""
        return int(_api.stw_key_map_row_count(self._live()))

    @property
    def unknown_row(self) -> int | None:
        """The row of every key that the map lacks. With None, such a key raises NotFoundError."""
        row = int(_api.stw_key_map_unknown_row(current(), self._live()))
        return None if row == _NO_ROW else row

    @unknown_row.setter
    def unknown_row(self, row: int | None) -> None:
        number = _NO_ROW if row is None else integer(row, "row")
        call(_api.stw_key_map_set_unknown_row, self._live(), number)

    def add(self, keys: Keys) -> None:
        """Gives the next rows to the keys that the map lacks. `add_rows` grows tables with it."""
        call(_api.stw_key_map_add, self._live(), *self._tensors(keys))

    def find(self, keys: Keys) -> Tensor:
        """The row of each key, as i64 in the shape of `keys`."""
        return Tensor(produce(_api.stw_key_map_find, self._live(), *self._tensors(keys)))

    def contains(self, keys: Keys) -> Tensor:
        return Tensor(produce(_api.stw_key_map_contains, self._live(), *self._tensors(keys)))

    def keys(self, rows: TensorLike | None = None) -> Any:
        """The keys of `rows` as nested lists, or all keys in order. Integers are signed."""
        keys, lengths = TensorHandle(), TensorHandle()
        chosen = optional_indices(rows, "rows")
        call(_api.stw_key_map_keys, self._live(), chosen, byref(keys), byref(lengths))
        return to_strings(keys, lengths) if lengths else to_list(keys, shape_of(keys))

    def copy(self) -> Self:
        return self.__new__(type(self))._open(_api.stw_key_map_copy, self._live())

    __copy__ = copy

    def save(self, archive: Archive, prefix: str = "keys.") -> None:
        """Puts a copy of the map into `archive`, as tensors whose names start with `prefix`."""
        with _checked(archive)._lock:
            call(_api.stw_key_map_save, self._live(), archive._live(), text(prefix, "prefix"))

    @classmethod
    def load(cls, archive: Archive, prefix: str = "keys.") -> Self:
        with _checked(archive)._lock:
            stored = archive._live(), text(prefix, "prefix")
            return cls.__new__(cls)._open(_api.stw_key_map_load, *stored)

    def __len__(self) -> int:
        return self.row_count - self.reserved_rows

    def __contains__(self, key: int | str | bytes) -> bool:
        return bool(self.contains(key))


def _checked(archive: Archive) -> Archive:
    if not isinstance(archive, Archive):
        raise refusal(ArgumentError, "archive", f"is a {type(archive).__name__}, not an Archive")
    return archive
