"""Python numbers and nested lists, to and from tensors, with no need of NumPy."""

import math
from array import array
from ctypes import create_string_buffer
from itertools import chain
from typing import Any

from . import _api, _raw
from ._context import call, produce
from ._errors import ArgumentError, DtypeError, ShapeError, refusal
from ._handles import Handle, TensorResource, handle_array
from ._values import BOOL, DTYPE_NAMES, F32, F64, FLOAT_DTYPES, I8, I32, I64, U8, U32, integers

MAX_NDIM = 8
SEQUENCES = frozenset((list, tuple, range))
NUMBERS = frozenset((bool, int, float))

_TYPECODES = {F32: "f", F64: "d", I8: "b", U8: "B", I32: "i", U32: "I", I64: "q", BOOL: "B"}


def from_list(data: object, name: str, dtype: int | None, empty_dtype: int = F32) -> Handle:
    """A tensor of `dtype`, or else of the first of bool, i64 and f32 that suits every number."""
    shape, numbers, kinds, has_gradients = _flatten(data, name)
    if dtype is None:
        dtype = F32 if float in kinds else I64 if int in kinds else BOOL if kinds else empty_dtype
    if has_gradients and dtype in FLOAT_DTYPES:
        return _stacked(data, name, dtype)
    packed_dtype = dtype if dtype in _TYPECODES else F64
    try:
        if dtype not in FLOAT_DTYPES and (float in kinds or dtype == BOOL):
            numbers = [_whole(number, dtype) for number in numbers]
        packed = array(_TYPECODES[packed_dtype], numbers)
    except OverflowError:
        problem = f"has a number that {DTYPE_NAMES[dtype]} cannot hold"
        raise refusal(DtypeError, name, problem) from None
    address = packed.buffer_info()[0]
    handle = produce(_api.stw_tensor_create, packed_dtype, *integers(shape, name), address)
    return handle if packed_dtype == dtype else produce(_raw.stw_cast, handle, dtype)


def _stacked(data: object, name: str, dtype: int) -> Handle:
    """The same tensor by operators, which pass gradients on to the tensors in the lists."""
    if isinstance(data, TensorResource):
        return produce(_raw.stw_cast, data._live(name), dtype)
    if not isinstance(data, list | tuple) or not data:
        return from_list(data, name, dtype)
    parts = handle_array([_stacked(item, name, dtype) for item in data])
    return produce(_raw.stw_stack, parts, len(parts), 0)


def _whole(number: float, dtype: int) -> int:
    if number % 1 != 0 or (dtype == BOOL and number not in (0, 1)):
        raise OverflowError
    return int(number)


def _flatten(data: object, name: str) -> tuple[list[int], list[Any], set[type], bool]:
    """The shape of nested lists, their numbers in row-major order, those numbers' types, and
    whether any came from a tensor that requires gradients.
    """
    if type(data) in NUMBERS:
        return [], [data], {type(data)}, False
    shape: list[int] = []
    level: list[Any] = [data]
    has_gradients = False
    while True:
        kinds = set(map(type, level))
        if not kinds <= NUMBERS | SEQUENCES:
            has_gradients = has_gradients or any(map(_requires_grad, level))
            level = [_builtin(item, name) for item in level]
            kinds = set(map(type, level))
        if kinds <= NUMBERS:
            return shape, level, kinds, has_gradients
        if not kinds <= SEQUENCES or len(set(map(len, level))) > 1:
            raise refusal(ShapeError, name, f"has lists of unequal length along axis {len(shape)}")
        if len(shape) == MAX_NDIM:
            raise refusal(ShapeError, name, f"has more than {MAX_NDIM} axes")
        shape.append(len(level[0]))
        level = list(chain.from_iterable(level))


def _requires_grad(item: object) -> bool:
    return isinstance(item, TensorResource) and bool(_api.stw_tensor_requires_grad(item._live()))


def _builtin(item: Any, name: str) -> Any:
    plain = item.tolist() if hasattr(item, "tolist") else item
    for kind in (bool, int, float):
        if isinstance(plain, kind):
            return kind(plain)
    if isinstance(plain, list | tuple | range):
        return list(plain)
    raise refusal(ArgumentError, name, f"holds a {type(item).__name__}, not a number")


def to_list(handle: Handle, shape: tuple[int, ...]) -> Any:
    """Nested lists of the elements; one number for a shape of no axes."""
    dtype = _api.stw_tensor_dtype(handle)
    wide = F64 if dtype in FLOAT_DTYPES else I64
    packed = array(_TYPECODES[wide], [0]) * math.prod(shape)
    call(_api.stw_tensor_read, handle, wide, packed.buffer_info()[0], len(packed))
    return nested(list(map(bool, packed)) if dtype == BOOL else packed.tolist(), shape)


def to_bytes(handle: Handle) -> bytes:
    """The elements of a u8 tensor."""
    buffer = create_string_buffer(_api.stw_tensor_size(handle))
    call(_api.stw_tensor_read, handle, U8, buffer, len(buffer))
    return buffer.raw


def nested(level: list[Any], shape: tuple[int, ...]) -> Any:
    """Items in row-major order, as lists of lists."""
    for axis in reversed(range(len(shape))):
        extent = shape[axis]
        level = [level[i * extent : (i + 1) * extent] for i in range(math.prod(shape[:axis]))]
    return level[0]
