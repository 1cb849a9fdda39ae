"""The context that calls run on. Each thread has its own, unless it enters a `Context`."""

import os
import threading
from collections.abc import Iterator, Reversible
from contextlib import contextmanager
from ctypes import addressof
from typing import Self
from weakref import WeakSet

from . import _api
from ._decorators import Decorated, inside
from ._errors import ArgumentError, last_error, refusal
from ._handles import ContextHandle, TensorHandle
from ._library import Function
from ._locks import new_lock
from ._scopes import Block, ContextState, active, override_recording
from ._seeds import SeedSequence, derive, for_this_process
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


_states: WeakSet[ContextState] = WeakSet()
_active_scope = active.get


def _new_state(seed: int) -> ContextState:
    state = ContextState()
    _api.stw_context_set_seed(state.handle, seed)
    _states.add(state)
    return state


class _Thread(threading.local):
    def __init__(self) -> None:
        self.context: ContextState = _new_state(_process.seeds.for_this_thread())


class _Process:
    """Where unseeded threads, contexts and children get their seeds."""

    def __init__(self, seed: int) -> None:
        self.seeds = SeedSequence(seed)

    def before_fork(self) -> None:
        self.seeds.forks += 1

    def in_child(self) -> None:
        self.seeds = SeedSequence(derive(self.seeds.root, "fork", self.seeds.forks))
        for state in _states:
            inherited = _api.stw_context_seed(state.handle)
            _api.stw_context_set_seed(state.handle, derive(self.seeds.root, inherited))


_process = _Process(for_this_process())
_thread: _Thread = _Thread()
_api.stw_context_set_seed(_thread.context.handle, _process.seeds.root)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_process.before_fork, after_in_child=_process.in_child)


def call(function: Function, *arguments: object) -> None:
    """Calls a C function that takes a context and returns a status."""
    scope = _active_scope()
    state = scope.context or _thread.context
    try:  # `with` would cost a small call 4% more
        state.lock.acquire()
        if state.override is not scope.override:
            state.apply(scope.override)
        if function(state.address, *arguments):
            raise last_error(state.handle)
    finally:
        state.lock.release()


def produce(function: Function, *arguments: object) -> TensorHandle:
    """`call`, for a function whose last argument receives a tensor."""
    scope = _active_scope()
    state = scope.context or _thread.context
    out = TensorHandle()
    try:
        state.lock.acquire()
        if state.override is not scope.override:
            state.apply(scope.override)
        if function(state.address, *arguments, addressof(out)):
            raise last_error(state.handle)
    finally:
        state.lock.release()
    return out


def current() -> ContextHandle:
    """For the C functions that only read a setting."""
    return (_active_scope().context or _thread.context).handle


class Context:
    """A recording flag, seed, index base and device, apart from the thread's.

    Calls inside `with context:` use it, and so do the asyncio tasks and `to_thread` calls that
    start there. Another thread that enters waits for the first to leave.
    """

    def __init__(self) -> None:
        self._state = _new_state(_process.seeds.for_context())
        self._turn = new_lock()
        self._open: dict[Block, tuple[bool, SeedSequence]] = {}

    def __enter__(self) -> Self:
        # A thread that was started inside would wait for the very block that awaits it.
        waits = self._open.keys().isdisjoint(_active_scope().blocks)
        if waits:
            self._turn.acquire()
        self._open[Block(self._state)] = waits, _process.seeds
        return self

    def __exit__(self, *exception: object) -> None:
        block = self._innermost(_active_scope().blocks) or self._innermost(self._open.copy())
        if block is None:
            raise RuntimeError("a Context must be left on the thread that entered it")
        block.close()
        waited, seeds = self._open.pop(block)
        if _process.seeds.owner is self._state:
            _process.seeds = seeds
        if waited:
            self._turn.release()

    def _innermost(self, blocks: Reversible[Block]) -> Block | None:
        here = threading.get_ident()
        for block in reversed(blocks):
            if block in self._open and block.thread == here:
                return block
        return None


@contextmanager
def placed_on(wanted: str) -> Iterator[None]:
    """Runs the block on a device, in a new context if this one is elsewhere."""
    if device() == wanted:
        yield
    else:
        with Context():
            set_device(wanted)
            yield


class no_grad:
    """Turns recording off in this thread or asyncio task, for a `with` block.

    It also decorates a function, a coroutine function or a generator function of either kind.
    """

    def __init__(self) -> None:
        self._open: list[Block] = []

    def __enter__(self) -> None:
        self._open.append(Block(None))

    def __exit__(self, *exception: object) -> None:
        block = self._open[-1]
        if len(self._open) > 1:  # several tasks are inside this one object
            block = next((at for at in reversed(_active_scope().blocks) if at in self._open), block)
        self._open.remove(block)
        block.close()

    def __call__(self, function: Decorated) -> Decorated:
        return inside(no_grad, function)


def set_recording(recording: bool) -> None:
    """For the context; inside `no_grad`, only for the rest of that block."""
    scope = _active_scope()
    if scope.override is not None:
        override_recording(bool(recording))
        return
    state = scope.context or _thread.context
    with state.lock:
        state.recording = bool(recording)
        state.apply(None)


def recording() -> bool:
    """Whether operators on tensors that require gradients are recorded."""
    scope = _active_scope()
    state = scope.context or _thread.context
    return state.recording if scope.override is None else scope.override


def set_index_base(base: int) -> None:
    """Numbers rows from 0 or from 1, in indices, offsets and returned positions."""
    call(_api.stw_context_set_index_base, integer(base, "base"))


def index_base() -> int:
    return int(_api.stw_context_index_base(current()))


def set_seed(seed: int) -> None:
    """On the main thread, it also decides the seeds of the threads, contexts and forks to come."""
    number = integer(seed, "seed")
    call(_api.stw_context_set_seed, number)
    if threading.current_thread() is threading.main_thread():
        _process.seeds = SeedSequence(number, _active_scope().context)


def seed() -> int:
    """The random state. Setting it again repeats the numbers that follow."""
    return int(_api.stw_context_seed(current()))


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
    return str(_api.stw_context_device(current()), "utf-8")


def stream() -> int | None:
    """The address of the stream that work is queued on; None on the CPU."""
    address: int | None = _api.stw_context_stream(current())
    return address


def set_deterministic(deterministic: bool) -> None:
    """False lets a device add scatter sums and dense gradients of lookups with atomics."""
    call(_api.stw_context_set_deterministic, bool(deterministic))


def deterministic() -> bool:
    return bool(_api.stw_context_deterministic(current()))


def synchronize() -> None:
    """Waits for the device, and raises the error of a bad index that it met meanwhile."""
    call(_api.stw_context_synchronize)


def set_provider(provider: str | None) -> None:
    """Forces a CPU provider, "cpu", "onednn" or "openblas". None restores the default rule."""
    call(_api.stw_context_set_provider, None if provider is None else text(provider, "provider"))


def last_provider() -> str:
    """The backend that did the main work of the last operator."""
    return str(_api.stw_context_last_provider(current()), "utf-8")
