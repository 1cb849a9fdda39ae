"""What the whole process shares: threads, memory, instruction sets and backend modules."""

import os
from typing import NamedTuple

from . import _api
from ._context import call
from ._dlpack import free_abandoned
from ._values import FilePath, file_path, integer, listed_names, text

__all__ = [
    "MemoryCounters",
    "backends",
    "load_backend",
    "memory_counters",
    "memory_limit",
    "num_threads",
    "reset_peak_memory",
    "set_memory_limit",
    "set_num_threads",
    "set_simd_target",
    "simd_target",
    "simd_targets",
    "trim_memory",
]


class MemoryCounters(NamedTuple):
    """Host memory in whole blocks. Borrowed and mapped memory is not counted."""

    live_bytes: int
    peak_bytes: int
    cached_bytes: int
    live_tensors: int
    system_allocations: int


def set_num_threads(n: int) -> None:
    """One budget for Strewn and its providers. 0 restores the default."""
    call(_api.stw_set_num_threads, integer(n, "n"))


def num_threads() -> int:
    return int(_api.stw_num_threads())


def memory_counters() -> MemoryCounters:
    free_abandoned()
    return MemoryCounters(*map(_api.stw_memory_count, range(len(MemoryCounters._fields))))


def reset_peak_memory() -> None:
    _api.stw_memory_reset_peak()


def set_memory_limit(limit: int) -> None:
    """Caps live and cached bytes together. 0 removes the limit."""
    call(_api.stw_memory_set_limit, integer(limit, "limit"))


def memory_limit() -> int:
    return int(_api.stw_memory_limit())


def trim_memory() -> None:
    """Returns all cached memory to the system."""
    free_abandoned()
    _api.stw_memory_trim()


def simd_targets() -> list[str]:
    """The instruction sets that both this build and this CPU have, best first."""
    return listed_names(_api.stw_simd_target_name)


def simd_target() -> str:
    return str(_api.stw_simd_target(), "utf-8")


def set_simd_target(name: str | None) -> None:
    """None restores the best. Call it only while no other thread runs an operator."""
    call(_api.stw_set_simd_target, None if name is None else text(name, "name"))


def backends() -> list[str]:
    """The backends that are built in, loaded or beside the library, "cpu" first."""
    return listed_names(_api.stw_backend_name)


def load_backend(path: FilePath) -> None:
    call(_api.stw_backend_load, os.path.abspath(file_path(path)))
