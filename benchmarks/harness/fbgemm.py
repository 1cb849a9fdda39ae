"""Contestants in FBGEMM's own package, on one table, below its Python modules."""

import ctypes
import functools
from collections.abc import Iterator
from ctypes import c_bool, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs, native
from harness.contestant import Contestant, Function, convert, rotating
from harness.inputs import Array, Sets
from harness.peers import optional_module, rest_openmp, torch

# FBGEMM's default distance, and none, which is quicker for a table in cache.
PREFETCHES = {"": 16, " without prefetch": 0}
# The values of its enumerations.
SUM = FLOAT32 = 0
FLOAT16 = 1
HOST = 3


class _SumBags(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("table", "offsets", "weights", "out")),
        *((name, c_int64) for name in ("bits", "rows", "width", "bags", "prefetch", "threads")),
    )


@functools.cache
def _kernels() -> Any:
    package = Path(optional_module("fbgemm_gpu").__file__).parent
    sw.backends()  # loads oneDNN now, before the next line lets PyTorch's copy disable it
    ctypes.CDLL(str(package / "fbgemm.so"), ctypes.RTLD_GLOBAL)
    function = native.sibling("libstrewn-fbgemm.so").bench_fbgemm_bags
    function.restype, function.argtypes = c_bool, [c_void_p] * 2
    return function


def sum_bags(
    table: Array, ids: Sets, offsets: Array, bits: int | None = None, weights: Array | None = None
) -> Iterator[Contestant]:
    """Its compiled kernels, which write to one output made beforehand.

    `offsets` ends with the number of ids. With `bits`, `table` is the bytes of quantised rows.
    """
    row = table.shape[1]
    width = {None: row, 8: row - 8, 4: 2 * (row - 4)}[bits]
    out = inputs.empty((offsets.size - 1, width), np.float32 if bits else table.dtype)
    arrays = table, offsets, weights, out
    pointers = [None if array is None else array.ctypes.data for array in arrays]
    sizes = bits or 8 * table.itemsize, len(table), width, len(out)
    kernels, addresses = _kernels(), convert(ids, lambda array: array.ctypes.data_as(c_void_p))

    def pool(call: object, address: c_void_p) -> Array | None:
        if not kernels(call, address):
            raise IndexError("FBGEMM refused an id")
        return arrays[-1]

    for suffix, prefetch in PREFETCHES.items():
        call = ctypes.pointer(_SumBags(*pointers, *sizes, prefetch, torch.get_num_threads()))
        stage = rotating(pool, [call, addresses])
        yield Contestant(f"FBGEMM kernel{suffix}", stage, rest=rest_openmp)


def fused_step(
    table: Array, accumulator: Array | None, learning_rate: float, epsilon: float
) -> Function:
    """A sum bag and its update, by Adagrad or with no accumulator by SGD, without autograd.

    Takes PyTorch tensors of the ids, the offsets with their end, and the incoming gradient.
    """
    optional_module("fbgemm_gpu")
    operators, (rows, width) = torch.ops.fbgemm, table.shape
    weights, unweighted = torch.from_numpy(table).view(-1), None
    place, start = torch.tensor([HOST], dtype=torch.int32), torch.tensor([0])
    columns, row_ends = torch.tensor([0, width], dtype=torch.int32), torch.tensor([0, rows])
    dtype, rate = FLOAT16 if table.dtype == np.float16 else FLOAT32, torch.tensor(learning_rate)
    forward = functools.partial(
        operators.split_embedding_codegen_forward_cpu.default,
        *(weights, start, columns, width, row_ends),
    )
    layout = weights, place, start, columns, width, row_ends, rows.bit_length()
    if accumulator is None:
        update, settings = operators.split_embedding_backward_codegen_sgd_cpu.default, [rate]
    else:
        update = operators.split_embedding_backward_codegen_adagrad_cpu.default
        settings = [torch.from_numpy(accumulator).view(-1), place, start, rate, epsilon]

    def step(ids: Any, offsets: Any, gradient: Any) -> None:
        forward(ids, offsets, SUM, unweighted, dtype)
        update(gradient, *layout, ids, offsets, SUM, unweighted, False, *settings, dtype)

    return step
