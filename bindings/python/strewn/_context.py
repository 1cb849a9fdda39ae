"""The context that calls run on. Each thread has its own, unless it enters a `Context`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref
from typing import Self

from . import _api
from ._errors import ArgumentError, OutOfMemoryError, last_error, refusal
from ._handles import ContextHandle, TensorHandle
from ._library import Function
from ._values import integer, text

__all__ = [
    "Context",
    "deterministic",
    "device",
    "index_base",
    "last_provider",
    "no_grad",
    "recording",
    "seed",
    "set_deterministic",
    "set_device",
    "set_index_base",
    "set_provider",
    "set_recording",
    "set_seed",
    "stream",
    "synchronize",
]

_CUDA_LEGACY_STREAM = 1


def _new_context() -> ContextHandle:
    context = ContextHandle()
    if _api.stw_context_create(byref(context)):
        raise OutOfMemoryError("context_create: out of memory")
    return context


class _Thread(threading.local):
    def __init__(self) -> None:
        self.context = _new_context()


_thread = _Thread()


def call(function: Function, *arguments: object) -> None:
    """Calls a C function that takes a context and returns a status."""
    context = _thread.context
    if function(context, *arguments):
        raise last_error(context)


def produce(function: Function, *arguments: object) -> TensorHandle:
    """`call`, for a function whose last argument receives a tensor."""
    context = _thread.context
    out = TensorHandle()
    if function(context, *arguments, byref(out)):
        raise last_error(context)
    return out


def current() -> ContextHandle:
    return _thread.context


class Context:
    """A recording flag, seed, index base, device and pending gradients, apart from the thread's.

    Calls inside `with context:` use it. A second thread that enters waits for the first to leave.
    """

    def __init__(self) -> None:
        self._handle = _new_context()
        self._lock = threading.RLock()
        self._outer: list[ContextHandle] = []

    def __enter__(self) -> Self:
        self._lock.acquire()
        self._outer.append(_thread.context)
        _thread.context = self._handle
        return self

    def __exit__(self, *exception: object) -> None:
        if _thread.context is not self._handle:
            raise RuntimeError("a Context must be left on the thread that entered it, in order")
        _thread.context = self._outer.pop()
        self._lock.release()


@contextmanager
def placed_on(wanted: str) -> Iterator[None]:
    """Runs the block on a device, in a new context if this one is elsewhere."""
    if device() == wanted:
        yield
    else:
        with Context():
            set_device(wanted)
            yield


@contextmanager
def no_grad() -> Iterator[None]:
    """Turns recording off, for a `with` block or a decorated function."""
    was_recording = recording()
    set_recording(False)
    try:
        yield
    finally:
        set_recording(was_recording)


def set_recording(recording: bool) -> None:
    call(_api.stw_context_set_recording, bool(recording))


def recording() -> bool:
    """Whether operators on tensors that require gradients are recorded."""
    return bool(_api.stw_context_recording(_thread.context))


def set_index_base(base: int) -> None:
    """Numbers rows from 0 or from 1, in indices, offsets and returned positions."""
    call(_api.stw_context_set_index_base, integer(base, "base"))


def index_base() -> int:
    return int(_api.stw_context_index_base(_thread.context))


def set_seed(seed: int) -> None:
    call(_api.stw_context_set_seed, integer(seed, "seed"))


def seed() -> int:
    """The random state. Setting it again repeats the numbers that follow."""
    return int(_api.stw_context_seed(_thread.context))


def set_device(device: str, stream: int | None = None) -> None:
    """Chooses where this context's operators run and new tensors live: "cpu", "cuda" or "cuda:1".

    `stream` is the address of a stream to queue work on, or None for a new one. As in PyTorch and
    CuPy, 0 is CUDA's legacy default stream.
    """
    name = text(device, "device")
    address = None if stream is None else integer(stream, "stream")
    if address is not None and address < 0:
        raise refusal(ArgumentError, "stream", f"is {address}, not the address of a stream")
    if address == 0 and device.partition(":")[0] == "cuda":
        address = _CUDA_LEGACY_STREAM
    call(_api.stw_context_set_device, name, address)


def device() -> str:
    return str(_api.stw_context_device(_thread.context), "utf-8")


def stream() -> int | None:
    """The address of the stream that work is queued on; None on the CPU."""
    address: int | None = _api.stw_context_stream(_thread.context)
    return address


def set_deterministic(deterministic: bool) -> None:
    """False lets a device add scatter sums and dense gradients of lookups with atomics."""
    call(_api.stw_context_set_deterministic, bool(deterministic))


def deterministic() -> bool:
    return bool(_api.stw_context_deterministic(_thread.context))


def synchronize() -> None:
    """Waits for the device, and raises the error of a bad index that it met meanwhile."""
    call(_api.stw_context_synchronize)


def set_provider(provider: str | None) -> None:
    """Forces a CPU provider, "cpu", "onednn" or "openblas". None restores the default rule."""
    call(_api.stw_context_set_provider, None if provider is None else text(provider, "provider"))


def last_provider() -> str:
    """The backend that did the main work of the last operator."""
    return str(_api.stw_context_last_provider(_thread.context), "utf-8")
