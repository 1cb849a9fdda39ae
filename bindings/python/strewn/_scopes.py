"""The `with` blocks that are open, which decide the context of a call and whether it records.

They are kept in a context variable, so each asyncio task has its own, and a new task or
`asyncio.to_thread` starts with those of its caller.
"""

from contextvars import ContextVar
from ctypes import byref
from threading import get_ident
from weakref import ref

from . import _api
from ._errors import OutOfMemoryError
from ._handles import ContextHandle
from ._locks import new_lock


class ContextState:
    """A context of the library. Several tasks may share it, so each call checks its flag."""

    __slots__ = ("__weakref__", "address", "handle", "lock", "override", "recording")

    def __init__(self) -> None:
        self.handle = ContextHandle()
        if _api.stw_context_create(byref(self.handle)):
            raise OutOfMemoryError("context_create: out of memory")
        self.address = self.handle.value  # which ctypes passes sooner
        self.lock = new_lock()  # held for each call, since tasks take a context to other threads
        self.recording = True  # outside `no_grad`
        self.override: bool | None = None  # what the last call's blocks wanted instead

    def apply(self, override: bool | None) -> None:
        recording = self.recording if override is None else override
        _api.stw_context_set_recording(self.handle, recording)
        self.override = override


class Scope:
    """Open blocks from the outermost in, each with its recording flag, and what they come to."""

    __slots__ = ("__weakref__", "blocks", "context", "override")

    def __init__(self, blocks: dict["Block", bool]) -> None:
        self.hold(blocks)
        _scopes.add(ref(self, _scopes.discard))

    def hold(self, blocks: dict["Block", bool]) -> None:
        context, override = None, None
        for block, recording in blocks.items():
            if block.context is None:
                override = recording
            elif block.context is not context:
                context, override = block.context, None
        self.blocks = blocks
        self.context: ContextState | None = context  # None is the thread's own
        self.override: bool | None = override

    def without(self, closed: "Block") -> dict["Block", bool]:
        return {block: flag for block, flag in self.blocks.items() if block is not closed}


_scopes: set[ref[Scope]] = set()
_OUTSIDE = Scope({})  # it has no block to close, so it never changes
active = ContextVar("strewn.scope", default=_OUTSIDE)


class Block:
    """Opens one block of a `Context`, or without one of `no_grad`."""

    __slots__ = ("_token", "context", "thread")

    def __init__(self, context: ContextState | None) -> None:
        self.context = context
        self.thread = get_ident()
        self._token = active.set(Scope({**active.get().blocks, self: False}))

    def close(self) -> None:
        """Blocks inside generators close in any order, and even in another task."""
        remaining = active.get().without(self)
        try:
            active.reset(self._token)
        except ValueError:  # The task that opened it must not stay inside for good.
            for reference in _scopes.copy():
                if (scope := reference()) and self in scope.blocks:
                    scope.hold(scope.without(self))
        if remaining != active.get().blocks:
            active.set(Scope(remaining))
        del self._token


def override_recording(recording: bool) -> None:
    """Until the innermost `no_grad` ends."""
    blocks = active.get().blocks
    innermost = next(block for block in reversed(blocks) if block.context is None)
    active.set(Scope({**blocks, innermost: recording}))
