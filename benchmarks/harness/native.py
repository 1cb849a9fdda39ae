"""The C++ side, benchmarks/native: calls timed without Python, and the streaming copy."""

import ctypes
from ctypes import c_char_p, c_double, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import UnavailableError
from harness.contestant import Contestant, arguments, set_count
from harness.ours import wait_for_device
from strewn._context import current
from strewn._handles import TensorHandle

# Several times any last-level cache that a few cores share.
COPY_BYTES = 256 << 20
COPY_PIECES = (1 << 10, 1 << 16, COPY_BYTES)
COPY_REPEATS = 5
OPERAND_COUNT = 3

_module: ctypes.CDLL


def load(path: Path) -> None:
    """Loads the module, which binds to the library that Python's binding has loaded."""
    global _module
    _module = ctypes.CDLL(str(path))
    _module.stw_error_message.restype = c_char_p
    _module.bench_streaming_copy.restype = _module.bench_time_calls.restype = c_double
    _module.bench_streaming_copy.argtypes = [c_void_p] * 2 + [c_int64] * 3
    _module.bench_time_calls.argtypes = [c_void_p] * 3 + [c_int64] * 3


def sibling(name: str) -> ctypes.CDLL:
    """Another module of the same build."""
    path = Path(_module._name).with_name(name)
    if not path.exists():
        raise UnavailableError(f"{path} was not built")
    return ctypes.CDLL(str(path))


def copy_rate(threads: int) -> float:
    """Bytes read plus bytes written in a second by the best copy: a slow one would flatter us."""
    source, target = (inputs.empty((COPY_BYTES,), np.uint8) for _ in range(2))
    source[:] = target[:] = 1
    buffers = (target.ctypes.data, source.ctypes.data, COPY_BYTES)
    seconds: float = min(
        _module.bench_streaming_copy(*buffers, piece, threads)
        for piece in COPY_PIECES * COPY_REPEATS
    )
    return 2 * COPY_BYTES / seconds


class _CalledFromC(Contestant):
    def __init__(self, name: str, operands: tuple[Any, ...], graph: sw.Graph | None) -> None:
        super().__init__("Strewn from C", stage=lambda _: self._first_call, wait=wait_for_device())
        self._function = _module[f"bench_{name}"]
        self._operands = operands, graph  # keeps the handles below alive
        self._context = current()  # for its device and stream
        self._sets = (c_void_p * (OPERAND_COUNT + 1) * set_count(operands))()
        for number, handles in enumerate(self._sets):
            for place, tensor in enumerate(arguments(operands, number)):
                handles[place] = tensor._live().value
            handles[OPERAND_COUNT] = graph._live().value if graph else None

    def _failure(self) -> RuntimeError:
        return RuntimeError(_module.stw_error_message(self._context).decode())

    def _first_call(self) -> sw.Tensor:
        out = TensorHandle()
        if self._function(self._context, self._sets, ctypes.byref(out)):
            raise self._failure()
        return sw.Tensor(out)

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        loop = (self._context, self._function, self._sets, len(self._sets))
        times = [
            _module.bench_time_calls(*loop, first + sample * calls, calls) / calls
            for sample in range(samples)
        ]
        if min(times) < 0:
            raise self._failure()
        return times


def from_c(name: str, *operands: Any, graph: sw.Graph | None = None) -> Contestant:
    """`bench_NAME` of native/timed_calls.cpp on tensors, or sets of them."""
    return _CalledFromC(name, operands, graph)
