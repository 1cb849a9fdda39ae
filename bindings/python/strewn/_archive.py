"""safetensors, npz and npy files."""

import os
import warnings
from collections.abc import Mapping
from ctypes import byref, create_string_buffer
from typing import Any, NoReturn, Self

from . import _api
from ._context import call, produce
from ._errors import ArgumentError, FormatError, refusal
from ._handles import ArchiveHandle, Resource
from ._library import Function
from ._locks import new_lock
from ._operands import TensorLike, on_this_device, operand
from ._tensor import Tensor
from ._values import U8, FilePath, choice, file_bytes, file_path, listed_names, text

__all__ = ["Archive", "load", "save"]

_FORMATS = {"safetensors": 1, "npy": 2, "npz": 3}
_NPY_NAME = "arr_0"


class Archive(Resource):
    """Named tensors with text metadata: what a file holds. Later steps do not change them.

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
        self._lock = new_lock()  # a change would pull the entries from under another thread's call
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
        return cls.__new__(cls)._open(_api.stw_archive_load_bytes, *file_bytes(data))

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

    def unreadable(self) -> dict[str, str]:
        """The members of its file that could not be read, each with the cause."""
        return self._texts(_api.stw_archive_unreadable_name, _api.stw_archive_unreadable_cause)

    @property
    def source_format(self) -> str | None:
        """What it was read from: "safetensors", "npz" or "npy"."""
        code = _api.stw_archive_source_format(self._live())
        return next((name for name, value in _FORMATS.items() if value == code), None)

    def set_metadata(self, key: str, value: str) -> None:
        entry = text(key, "key"), text(value, "value")
        with self._lock:
            call(_api.stw_archive_set_metadata, self._live(), *entry)

    def metadata(self) -> dict[str, str]:
        return self._texts(_api.stw_archive_metadata_key, _api.stw_archive_metadata)

    def _texts(self, key_at: Function, text_of: Function) -> dict[str, str]:
        with self._lock:
            handle = self._live()
            keys = listed_names(key_at, handle)
            return {key: text_of(handle, key.encode()).decode() for key in keys}

    def save(self, path: FilePath) -> None:
        """Writes .npy, .npz or otherwise safetensors. After a failure, the old file is whole."""
        with self._lock:
            call(_api.stw_archive_save, self._live(), file_path(path))

    def save_bytes(self, format: str = "safetensors") -> bytes:
        code = choice(format, "format", _FORMATS)
        with self._lock:
            saved = produce(_api.stw_archive_save_bytes, self._live(), code)
        buffer = create_string_buffer(_api.stw_tensor_size(saved))
        call(_api.stw_tensor_read, saved, U8, buffer, len(buffer))
        return buffer.raw


class _PartlyRead(dict[str, Tensor]):
    """The tensors of a file, where asking for an unreadable member raises its cause."""

    causes: Mapping[str, str]

    def __missing__(self, name: str) -> NoReturn:
        if name in self.causes:
            raise refusal(FormatError, "name", f"{name!r} cannot be read: {self.causes[name]}")
        raise KeyError(name)


def save(
    path: FilePath,
    tensors: Mapping[str, TensorLike] | TensorLike,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes .npy, .npz or otherwise safetensors, atomically. For .npy, a tensor needs no dict."""
    if not isinstance(tensors, Mapping):
        if not file_path(path).lower().endswith(b".npy"):
            kind = type(tensors).__name__
            raise refusal(ArgumentError, "tensors", f"is a {kind}, not a dict, and path is no .npy")
        tensors = {_NPY_NAME: tensors}
    Archive(tensors, metadata).save(path)


def load(path: FilePath, *, mapped: bool = False) -> Any:
    """The dict of a safetensors or npz file, or the tensor of an npy file, on the context's device.

    The path may name an index of shards. On the CPU, mapped tensors are read-only, and read as they
    are used. Members that cannot be read are left out with a warning.
    """
    archive = Archive.map(path) if mapped else Archive.load(path)
    tensors = {name: _placed(tensor) for name, tensor in archive.tensors().items()}
    if archive.source_format == "npy":
        return tensors[_NPY_NAME]
    if causes := archive.unreadable():
        listed = "; ".join(f"{name!r}, since {cause}" for name, cause in causes.items())
        warnings.warn(f"{os.fsdecode(path)} was loaded without {listed}", stacklevel=2)
        tensors = _PartlyRead(tensors)
        tensors.causes = causes
    return tensors


def _placed(tensor: Tensor) -> Tensor:
    return Tensor(on_this_device(tensor._live()))


def _unpickled(data: bytes, requires_grad: bool) -> Tensor:
    tensor = _placed(Archive.load_bytes(data).tensor("tensor"))
    tensor.requires_grad = requires_grad
    return tensor


def _pickled(tensor: Tensor) -> tuple[Function, tuple[bytes, bool]]:
    return _unpickled, (Archive({"tensor": tensor}).save_bytes(), tensor.requires_grad)
