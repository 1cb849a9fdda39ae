"""Plain values to and from C. ctypes alone would wrap large integers and cut text at a zero."""

import operator
import os
from collections.abc import Iterable, Mapping
from ctypes import Array, Structure, byref, c_int64, sizeof
from typing import Any, SupportsFloat, SupportsIndex

from . import _api
from ._errors import ArgumentError, AutogradError, DtypeError, refusal
from ._handles import TensorResource
from ._library import Function

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1

Integers = SupportsIndex | Iterable[SupportsIndex]
FilePath = str | bytes | os.PathLike[str]
DtypeLike = object  # "f32", "float32", numpy.float32, torch.float32 and so on

F32, F64, F16, BF16, I8, U8, I32, U32, I64, BOOL = range(1, 11)
FLOAT_DTYPES = (F32, F64, F16, BF16)
DTYPE_NAMES = dict(
    enumerate(("f32", "f64", "f16", "bf16", "i8", "u8", "i32", "u32", "i64", "bool"), 1)
)
LONG_DTYPE_NAMES = {
    code: name.replace("i", "int").replace("u", "uint").replace("f", "float")
    for code, name in DTYPE_NAMES.items()
}
_DTYPES = {name: code for names in (DTYPE_NAMES, LONG_DTYPE_NAMES) for code, name in names.items()}


def integer(value: SupportsIndex, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise refusal(ArgumentError, name, f"is {value!r}, not an integer") from None
    if not INT64_MIN <= number <= INT64_MAX:
        raise refusal(ArgumentError, name, "does not fit in 64 bits")
    return number


def integers(values: Integers, name: str) -> tuple[Array[c_int64], int]:
    """A C array and its length, from several integers or one."""
    is_several = isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0
    items: Any = values if is_several else (values,)
    numbers = [integer(item, name) for item in items]
    return (c_int64 * len(numbers))(*numbers), len(numbers)


def real(value: SupportsFloat, name: str) -> float:
    if isinstance(value, TensorResource) and _api.stw_tensor_requires_grad(value._live(name)):
        problem = "is a plain number, which would get no gradient: use a tensor operand, or item()"
        raise refusal(AutogradError, name, problem)
    try:
        return value.__float__()
    except (AttributeError, TypeError, OverflowError):
        raise refusal(ArgumentError, name, f"is {value!r}, not a number that f64 holds") from None


def exact_real(value: SupportsFloat, name: str, dtype: int) -> float:
    """A value for elements of `dtype`. It travels as f64, which must not round an integer."""
    number = real(value, name)
    if dtype == I64 and isinstance(value, SupportsIndex) and number != int(value):
        raise refusal(ArgumentError, name, f"is {value}, which would be rounded on its way as f64")
    return number


def choice(value: str, name: str, choices: Mapping[str, int]) -> int:
    try:
        return choices[value]
    except (KeyError, TypeError):
        listed = ", ".join(map(repr, choices))
        raise refusal(ArgumentError, name, f"is {value!r}, not one of {listed}") from None


def dtype_code(dtype: DtypeLike) -> int:
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.").removesuffix("_")
    if name not in _DTYPES:
        listed = ", ".join(DTYPE_NAMES.values())
        raise refusal(DtypeError, "dtype", f"is {name!r}, not one of {listed}")
    return _DTYPES[name]


def text(value: str, name: str) -> bytes:
    try:
        return _terminable(str.encode(value), name)
    except (TypeError, UnicodeEncodeError):
        raise refusal(ArgumentError, name, f"is {value!r}, not Unicode text") from None


def file_path(path: FilePath) -> bytes:
    try:
        return _terminable(os.fsencode(path), "path")
    except (TypeError, UnicodeEncodeError):
        raise refusal(ArgumentError, "path", f"is {path!r}, not a path") from None


def file_bytes(data: bytes | bytearray | memoryview) -> tuple[bytes, int]:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise refusal(ArgumentError, "data", f"is a {type(data).__name__}, not bytes")
    whole = bytes(data)
    return whole, len(whole)


def _terminable(encoded: bytes, name: str) -> bytes:
    if b"\0" in encoded:
        raise refusal(ArgumentError, name, "holds a zero byte")
    return encoded


def options(struct: type[Structure], *fields: float) -> Any:
    """A pointer to an option struct with these fields after its size."""
    return byref(struct(sizeof(struct), *fields))


def listed_names(name_at: Function, *arguments: object) -> list[str]:
    """The answers of a C function that gives a name for each index, and null past the last."""
    names: list[str] = []
    while (name := name_at(*arguments, len(names))) is not None:
        names.append(name.decode())
    return names
