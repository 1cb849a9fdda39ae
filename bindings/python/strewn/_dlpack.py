"""DLPack capsules, both ways."""

import functools
import sys
from collections import deque
from ctypes import (
    CFUNCTYPE,
    PYFUNCTYPE,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
    pythonapi,
)
from typing import Any, NamedTuple

from . import _api
from ._context import call, placed_on, produce, stream
from ._errors import Error, ExchangeError, refusal
from ._handles import Handle, TensorResource
from ._library import Function
from ._locks import new_lock
from ._values import F32, integer, integers

CPU = (1, 0)
_NO_STREAM = -1
_CUDA_TYPE = 2
_READ_ONLY_FLAG, _COPIED_FLAG = 1, 2
# Their older releases lend only writable memory, in the form that cannot say so.
_MUTABLE_PRODUCERS = frozenset(("numpy", "torch", "cupy"))

# Prototypes of our own: those of ctypes.pythonapi are shared with every other package.
_new = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", pythonapi))
_is_named = PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_IsValid", pythonapi))
_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
_rename = PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_SetName", pythonapi))
_keep_forever = PYFUNCTYPE(None, py_object)(("Py_IncRef", pythonapi))

_Deleter = CFUNCTYPE(None, c_void_p)


class _VersionedHead(Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", _Deleter),
        ("flags", c_uint64),
    )


class _LegacyHead(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim_dtype", c_uint32 * 2),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", c_int64),
        ("manager", c_void_p),
        ("deleter", _Deleter),
    )


class _Form(NamedTuple):
    name: bytes
    used_name: bytes
    head: type[Structure]
    take: Function
    lend: Function
    lend_async: Function


_VERSIONED = _Form(
    b"dltensor_versioned",
    b"used_dltensor_versioned",
    _VersionedHead,
    _api.stw_tensor_from_dlpack,
    _api.stw_tensor_to_dlpack,
    _api.stw_tensor_to_dlpack_async,
)
_LEGACY = _Form(
    b"dltensor",
    b"used_dltensor",
    _LegacyHead,
    _api.stw_tensor_from_legacy_dlpack,
    _api.stw_tensor_to_legacy_dlpack,
    _api.stw_tensor_to_legacy_dlpack_async,
)
# A capsule points at its name without owning it, and may outlive this module.
_keep_forever((_VERSIONED, _LEGACY))


def share(source: Any, name: str) -> Handle:
    """A tensor over the memory of an array or capsule, which lives as long as its storage."""
    capsule = _capsule_of(source, name) if hasattr(source, "__dlpack__") else source
    form = _VERSIONED if _is_named(capsule, _VERSIONED.name) else _LEGACY
    if form is _LEGACY and not _is_named(capsule, form.name):
        problem = f"is a {type(source).__name__}, not an array or an unused DLPack capsule"
        raise refusal(ExchangeError, name, problem)
    managed = _pointer(capsule, form.name)
    # Renamed first, so that an interrupt can only leak the memory and never free it twice.
    _rename(capsule, form.used_name)
    try:
        handle = produce(form.take, managed)
    except Error:
        _rename(capsule, form.name)
        raise
    return _made_writable(handle) if form is _LEGACY and _is_mutable(source) else handle


def _is_mutable(source: object) -> bool:
    packages = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return not _MUTABLE_PRODUCERS.isdisjoint(packages)


def _made_writable(handle: Handle) -> Handle:
    """The same memory, by way of the form that can say that it is writable."""
    managed = c_void_p()
    call(_VERSIONED.lend_async, handle, None, byref(managed))
    head = _VersionedHead.from_address(managed.value or 0)
    head.flags &= ~_READ_ONLY_FLAG
    try:
        return produce(_VERSIONED.take, managed)
    except Error:
        head.deleter(managed)
        raise


def _capsule_of(array: Any, name: str) -> object:
    if isinstance(array, TensorResource):
        return lend(array._live(name), versioned=True, copied=False)
    try:
        # A CUDA producer makes our stream wait for its own. No other kind may be given a stream.
        ours = stream()
        keywords = {"stream": ours} if ours and _is_on_cuda(array) else {}
        try:
            return array.__dlpack__(max_version=(1, 0), **keywords)
        except TypeError:  # the protocol's sign of a producer older than DLPack 1
            return array.__dlpack__(**keywords)
    except (BufferError, TypeError, RuntimeError) as error:
        raise refusal(ExchangeError, name, f"cannot be shared: {error}") from None


def _is_on_cuda(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == _CUDA_TYPE


@functools.cache
def device_code(device: str) -> tuple[int, int]:
    """DLPack's type and number for a device, which the library tells only in what it lends."""
    managed = c_void_p()
    with placed_on(device):
        call(
            _LEGACY.lend_async,
            produce(_api.stw_tensor_create, F32, *integers(0, "shape"), None),
            None,
            byref(managed),
        )
    head = _LegacyHead.from_address(managed.value or 0)
    kind, number = head.device
    head.deleter(managed)
    return kind, number


# A capsule that nobody takes must free its tensor. A destructor written in Python cannot do that:
# it would run while the consumer's exception is pending, and destroy it. So capsules have none, and
# wait here until they are taken or dropped.
_offered: deque[tuple[object, _Form]] = deque()
_sweeping = new_lock()


def lend(handle: Handle, versioned: bool, copied: bool, consumer: int | None = None) -> object:
    """A capsule. `consumer` is the protocol's `stream`, and without one the host waits."""
    free_abandoned()
    form = _VERSIONED if versioned else _LEGACY
    managed = c_void_p()
    if consumer is not None and (consumer := integer(consumer, "stream")) < _NO_STREAM:
        raise refusal(ExchangeError, "stream", f"is {consumer}, not the address of a stream")
    if consumer:
        call(form.lend_async, handle, None if consumer == _NO_STREAM else consumer, byref(managed))
    else:
        call(form.lend, handle, byref(managed))
    if versioned and copied:
        _VersionedHead.from_address(managed.value or 0).flags |= _COPIED_FLAG
    capsule = _new(managed, form.name, None)
    _offered.append((capsule, form))
    return capsule


def free_abandoned() -> None:
    """Frees the tensors of capsules that were dropped without being taken."""
    if not _sweeping.acquire(blocking=False):
        return
    try:
        for _ in range(len(_offered)):
            if not _offered:  # a deleter has run Python code that swept the rest
                break
            offer = _offered.popleft()
            form = offer[1]
            dropped = sys.getrefcount(offer[0]) == 2  # the offer's, and this call's
            if not _is_named(offer[0], form.name):
                continue
            if dropped:
                managed = _pointer(offer[0], form.name)
                form.head.from_address(managed).deleter(managed)
            else:
                _offered.append(offer)
    finally:
        _sweeping.release()
