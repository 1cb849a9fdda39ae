"""Shapes that tell a capture which of their sizes were used, so that it fixes only those."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, SupportsIndex

from . import _api
from ._handles import Handle

# An entry for each capture in progress, on any thread.
captures: list[None] = []


@contextmanager
def watching() -> Iterator[None]:
    captures.append(None)
    try:
        yield
    finally:
        captures.pop()


class WatchedShape(tuple[int, ...]):
    """A tuple. Indexing it reads those sizes from the library, and any other use reads all."""

    _handle: Handle

    @classmethod
    def of(cls, handle: Handle) -> Self:
        shape = cls(_api.stw_tensor_peek_shape(handle)[: _api.stw_tensor_ndim(handle)])
        shape._handle = handle
        return shape

    def __getitem__(self, key: SupportsIndex | slice) -> Any:
        axes = tuple(range(len(self)))[key]
        for axis in axes if isinstance(axes, tuple) else [axes]:
            _api.stw_tensor_extent(self._handle, axis)
        return super().__getitem__(key)

    def __radd__(self, other: tuple[Any, ...]) -> Any:
        return other + self[:]

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self[:],)


def _reading_all(name: str) -> Any:
    def method(shape: WatchedShape, *arguments: object) -> Any:
        plain = (at[:] if isinstance(at, WatchedShape) else at for at in arguments)
        return getattr(shape[:], name)(*plain)

    return method


for _name in "add contains eq ge gt hash iter le lt mul ne rmul".split():  # noqa: SIM905
    setattr(WatchedShape, f"__{_name}__", _reading_all(f"__{_name}__"))
for _name in ("count", "index"):
    setattr(WatchedShape, _name, _reading_all(_name))
