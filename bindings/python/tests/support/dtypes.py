"""Element types. Tests keep values wide, as f64 or i64 arrays that the real type holds exactly."""

import numpy as np
import torch

import strewn as sw

HALVES = ("f16", "bf16")
FLOATS = ("f32", "f64", *HALVES)
INDEX_TYPES = ("i32", "u32", "i64")
INTEGERS = ("i8", "u8", *INDEX_TYPES)
NUMERIC = FLOATS + INTEGERS
ALL = (*NUMERIC, "bool")

TORCH = {
    "f32": torch.float32,
    "f64": torch.float64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i32": torch.int32,
    "u32": torch.uint32,
    "i64": torch.int64,
    "bool": torch.bool,
}
NUMPY = {
    name: np.dtype(str(kind).removeprefix("torch."))
    for name, kind in TORCH.items()
    if name != "bf16"
}
BF16_DIGITS = 8


def wide(values):
    array = np.asarray(values)
    return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)


def rounded(values, dtype):
    """Wide `values` as `dtype` holds them: floats round once to nearest even, and integers wrap."""
    with np.errstate(over="ignore"):
        if dtype != "bf16":
            return wide(np.asarray(values).astype(NUMPY[dtype]))
        fraction, exponent = np.frexp(np.asarray(values, np.float64))
        nearest = np.ldexp(np.rint(np.ldexp(fraction, BF16_DIGITS)), exponent - BF16_DIGITS)
        return rounded(nearest, "f32")


def limits(dtype):
    """The least and the greatest value."""
    if dtype in FLOATS:
        return -np.inf, np.inf
    if dtype == "bool":
        return 0, 1
    return np.iinfo(NUMPY[dtype]).min, np.iinfo(NUMPY[dtype]).max


def sum_type(dtype):
    return dtype if dtype in FLOATS else "i64"


def in_torch(values, dtype):
    return torch.from_numpy(np.array(values, order="C")).to(TORCH[dtype])


def in_strewn(values, dtype, requires_grad=False):
    return sw.tensor(in_torch(values, dtype), requires_grad)
