"""Locks that a forked child finds free, though the thread that held them is not there."""

import os
from threading import RLock
from typing import Any
from weakref import WeakSet

_locks: WeakSet[Any] = WeakSet()


def new_lock() -> RLock:
    lock = RLock()
    _locks.add(lock)
    return lock


def _free_orphans() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_orphans)
