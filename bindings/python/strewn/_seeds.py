"""The seeds of threads, contexts and child processes that were given none."""

import os
import sys
import threading
from hashlib import blake2b
from itertools import count
from weakref import WeakKeyDictionary

from ._locks import new_lock

_numbering = new_lock()


def derive(*parts: int | str) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


class SeedSequence:
    """Gives out seeds that differ from each other, and that depend only on `root` and the order."""

    def __init__(self, root: int, owner: object = None) -> None:
        self.root = root
        self.owner = owner  # the `Context` that was seeded, if it serves only inside that one
        self.forks = 0
        self._contexts, self._threads = count(), count()
        # Those that run already must not shift the numbers of the threads to come.
        self._numbers = WeakKeyDictionary(zip(threading.enumerate(), count(-1, -1)))

    def for_context(self) -> int:
        return derive(self.root, "context", next(self._contexts))

    def for_this_thread(self) -> int:
        """Threads are numbered in the order of their start, whichever calls Strewn first."""
        own = threading.current_thread()
        with _numbering:
            if own not in self._numbers:
                for thread in (*threading.enumerate(), own):
                    if thread not in self._numbers:
                        self._numbers[thread] = next(self._threads)
            return derive(self.root, "thread", self._numbers[own])


def for_this_process() -> int:
    """0, but in a worker that `multiprocessing` spawns, which imports the package afresh."""
    multiprocessing = sys.modules.get("multiprocessing")
    name = multiprocessing.current_process().name if multiprocessing else "MainProcess"
    if name == "MainProcess":
        return 0
    return derive(name if name[-1:].isdigit() else os.getpid())
