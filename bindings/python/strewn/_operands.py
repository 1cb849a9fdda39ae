"""Turns what callers pass for a tensor into a handle, without a copy where that is possible."""

import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Protocol

from . import _api, _dlpack, _raw
from ._context import device, placed_on, produce
from ._errors import ArgumentError, DtypeError, ExchangeError, refusal
from ._handles import Handle, TensorResource
from ._lists import from_list
from ._values import BOOL, F32, I64, INT64_MAX, LONG_DTYPE_NAMES


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class SupportsArray(Protocol):
    def __array__(self) -> object: ...


TensorLike = SupportsDLPack | SupportsArray | Sequence[Any] | float

_PLAIN = (list, tuple, range, int, float)
# Ids come in these types too, which Strewn lacks.
_WIDENED = {"int16": "int32", "uint16": "int32", "uint64": "int64"}


def is_plain(value: object) -> bool:
    """Whether `value` is Python numbers, which have no element type of their own."""
    return isinstance(value, _PLAIN) and not hasattr(value, "dtype")


def operand(value: TensorLike, name: str, dtype: int | None = None, empty: int = F32) -> Handle:
    """Python numbers become `dtype` if it is given, and lists with no numbers become `empty`."""
    if isinstance(value, TensorResource):
        return value._handle or value._live(name)
    if is_plain(value):
        return from_list(value, name, dtype, empty)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        return _from_numpy(value, name)
    if hasattr(value, "__dlpack__"):
        try:
            return _dlpack.share(value, name)
        except DtypeError:
            if type_name(value) not in _WIDENED:
                raise
    handle = _from_numpy(_as_numpy(value, name), name)
    # NumPy's scalars are numbers, which suit any device.
    return on_this_device(handle) if numpy and isinstance(value, numpy.generic) else handle


def type_name(array: object) -> str:
    """NumPy's name for the element type of any package's array."""
    return str(getattr(array, "dtype", "")).removeprefix("torch.")


def on_this_device(handle: Handle) -> Handle:
    """`handle` if it is on the context's device, and otherwise a copy that is."""
    there = _api.stw_tensor_device(handle).decode() == device()
    return handle if there else produce(_raw.stw_transfer, handle)


def float_operand(value: TensorLike, name: str) -> Handle:
    """An operand that only floating point suits, so that Python's integers become f32 too."""
    return operand(value, name, F32)


def index_operand(value: TensorLike, name: str) -> Handle:
    return operand(value, name, None, I64)


def optional_indices(value: TensorLike | None, name: str) -> Handle | None:
    return None if value is None else operand(value, name, None, I64)


def operand_like(value: TensorLike, name: str, partner: Handle) -> Handle:
    """An operand that must have the type of `partner`, which Python numbers therefore take."""
    if not is_plain(value):
        return operand(value, name)
    quantized = _api.stw_tensor_quantized_bits(partner)
    return from_list(value, name, F32 if quantized else _api.stw_tensor_dtype(partner))


def optional_like(value: TensorLike | None, name: str, partner: Handle) -> Handle | None:
    return None if value is None else operand_like(value, name, partner)


def operand_pair(
    first: TensorLike, first_name: str, second: TensorLike, second_name: str
) -> tuple[Handle, Handle]:
    """Two operands of one type. Python numbers take that of the other, or the wider of the two."""
    if not is_plain(first):
        left = operand(first, first_name)
        return left, operand_like(second, second_name, left)
    right = operand(second, second_name)
    if is_plain(second) and _api.stw_tensor_dtype(right) != F32:
        left = operand(first, first_name)
        return left, operand_like(second, second_name, left)
    return operand_like(first, first_name, right), right


def operands_alike(values: Iterable[TensorLike], name: str) -> list[Handle]:
    """`operand_pair` for any number of operands."""
    items = several(values, name)
    handles = [operand(item, name) for item in items]
    typed = (handle for handle, item in zip(handles, items, strict=True) if not is_plain(item))
    floating = (handle for handle in handles if _api.stw_tensor_dtype(handle) == F32)
    partner = next(chain(typed, floating), None)
    return [
        operand_like(item, name, partner) if partner and is_plain(item) else handle
        for handle, item in zip(handles, items, strict=True)
    ]


def float_pair(
    first: TensorLike, first_name: str, second: TensorLike, second_name: str
) -> tuple[Handle, Handle]:
    """`operand_pair`, where only floating point suits."""
    if is_plain(first) and is_plain(second):
        return float_operand(first, first_name), float_operand(second, second_name)
    return operand_pair(first, first_name, second, second_name)


def destination(value: TensorLike, name: str) -> Handle:
    """A tensor or array that a call writes to, and that must therefore not be copied."""
    return value._live(name) if isinstance(value, TensorResource) else _dlpack.share(value, name)


def several(values: Iterable[Any], name: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, TensorResource):
        raise refusal(ArgumentError, name, f"is a {type(values).__name__}, not a list")
    return list(values)


def tensor_handles(tensors: TensorResource | Iterable[TensorResource], name: str) -> list[Handle]:
    """For calls that need the tensors themselves, where a converted array would be lost."""
    items = [tensors] if isinstance(tensors, TensorResource) else several(tensors, name)
    for item in items:
        if not isinstance(item, TensorResource):
            raise refusal(ArgumentError, name, f"holds a {type(item).__name__}, not a Tensor")
    return [item._live(name) for item in items]


def _as_numpy(value: Any, name: str) -> Any:
    """NumPy's scalars, other packages' columns, and buffers such as `array.array`."""
    if not hasattr(value, "__array__"):
        try:
            value = memoryview(value)
        except TypeError:
            problem = f"is a {type(value).__name__}, not a tensor, an array or a list"
            raise refusal(ArgumentError, name, problem) from None
    import numpy

    return numpy.asarray(value)


def _from_numpy(array: Any, name: str) -> Handle:
    try:
        if array.flags.aligned:
            return _dlpack.share(array, name)
    except (ExchangeError, DtypeError):
        pass
    if array.dtype.name in _WIDENED:
        if array.size and (largest := int(array.max())) > INT64_MAX:
            raise refusal(DtypeError, name, f"has the number {largest}, which i64 cannot hold")
        return _dlpack.share(array.astype(_WIDENED[array.dtype.name]), name)
    if array.dtype.name not in LONG_DTYPE_NAMES.values():
        raise refusal(DtypeError, name, f"has type {array.dtype.name}, which Strewn lacks")
    # Unaligned, byte-swapped, or of a kind that an older NumPy does not lend: read-only or bool.
    packed = array.astype(array.dtype.newbyteorder("="), order="C")
    if packed.dtype.name == "bool":
        with placed_on("cpu"):
            return produce(_raw.stw_cast, _dlpack.share(packed.view("uint8"), name), BOOL)
    return _dlpack.share(packed, name)
