"""safetensors files."""

import copyreg
from collections.abc import Mapping
from ctypes import byref, create_string_buffer
from threading import RLock
from typing import Self

from . import _api
from ._context import call, produce
from ._errors import ArgumentError, refusal
from ._handles import ArchiveHandle, Resource
from ._library import Function
from ._operands import TensorLike, on_this_device, operand
from ._tensor import Tensor
from ._values import U8, FilePath, file_path, listed_names, text

__all__ = ["Archive", "load", "save"]


class Archive(Resource):
    """Named tensors with text metadata: what a safetensors file holds. It shares their storage.

    Those read from a file or from bytes are in host memory, whatever the context's device.
    """

    __slots__ = ("_lock",)

    def __init__(
        self,
        tensors: Mapping[str, TensorLike] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        self._open(_api.stw_archive_create)
        for argument, entries in (("tensors", tensors), ("metadata", metadata)):
            if not isinstance(entries, Mapping | None):
                raise refusal(ArgumentError, argument, f"is a {type(entries).__name__}, not a dict")
        for name, tensor in (tensors or {}).items():
            self.set_tensor(name, tensor)
        for key, value in (metadata or {}).items():
            self.set_metadata(key, value)

    def _open(self, function: Function, *arguments: object) -> Self:
        self._lock = RLock()  # a change would pull the entries from under another thread's call
        self._handle = ArchiveHandle()
        call(function, *arguments, byref(self._handle))
        return self

    @classmethod
    def load(cls, path: FilePath) -> Self:
        return cls.__new__(cls)._open(_api.stw_archive_load, file_path(path))

    @classmethod
    def map(cls, path: FilePath) -> Self:
        """Maps the file, so that only the rows used are read. The tensors are read-only."""
        return cls.__new__(cls)._open(_api.stw_archive_map, file_path(path))

    @classmethod
    def load_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise refusal(ArgumentError, "data", f"is a {type(data).__name__}, not bytes")
        whole = bytes(data)
        return cls.__new__(cls)._open(_api.stw_archive_load_bytes, whole, len(whole))

    def set_tensor(self, name: str, tensor: TensorLike) -> None:
        entry = text(name, "name"), operand(tensor, name)
        with self._lock:
            call(_api.stw_archive_set_tensor, self._live(), *entry)

    def tensor(self, name: str) -> Tensor:
        with self._lock:
            return Tensor(produce(_api.stw_archive_tensor, self._live(), text(name, "name")))

    def tensors(self) -> dict[str, Tensor]:
        with self._lock:
            names = listed_names(_api.stw_archive_tensor_name, self._live())
            return {name: self.tensor(name) for name in names}

    def set_metadata(self, key: str, value: str) -> None:
        entry = text(key, "key"), text(value, "value")
        with self._lock:
            call(_api.stw_archive_set_metadata, self._live(), *entry)

    def metadata(self) -> dict[str, str]:
        with self._lock:
            handle = self._live()
            keys = listed_names(_api.stw_archive_metadata_key, handle)
            return {key: _api.stw_archive_metadata(handle, key.encode()).decode() for key in keys}

    def save(self, path: FilePath) -> None:
        """Writes the file atomically: after a failure, the old one is whole."""
        with self._lock:
            call(_api.stw_archive_save, self._live(), file_path(path))

    def save_bytes(self) -> bytes:
        with self._lock:
            saved = produce(_api.stw_archive_save_bytes, self._live())
        buffer = create_string_buffer(_api.stw_tensor_size(saved))
        call(_api.stw_tensor_read, saved, U8, buffer, len(buffer))
        return buffer.raw


def save(
    path: FilePath, tensors: Mapping[str, TensorLike], metadata: Mapping[str, str] | None = None
) -> None:
    """Writes a safetensors file atomically."""
    Archive(tensors, metadata).save(path)


def load(path: FilePath, *, mapped: bool = False) -> dict[str, Tensor]:
    """The tensors of a safetensors file, on the context's device.

    On the CPU, mapped ones are read-only, and read as they are used.
    """
    tensors = (Archive.map(path) if mapped else Archive.load(path)).tensors()
    return {name: _placed(tensor) for name, tensor in tensors.items()}


def _placed(tensor: Tensor) -> Tensor:
    return Tensor(on_this_device(tensor._live()))


def _unpickled(data: bytes, requires_grad: bool) -> Tensor:
    tensor = _placed(Archive.load_bytes(data).tensor("tensor"))
    tensor.requires_grad = requires_grad
    return tensor


def _pickled(tensor: Tensor) -> tuple[Function, tuple[bytes, bool]]:
    return _unpickled, (Archive({"tensor": tensor}).save_bytes(), tensor.requires_grad)


copyreg.pickle(Tensor, _pickled)
