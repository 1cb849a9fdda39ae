"""Keys as Python has them, to and from the two tensors that the library takes."""

import sys
from array import array
from collections.abc import Iterable
from itertools import accumulate, chain, pairwise
from typing import Any

from . import _api
from ._context import produce
from ._errors import ArgumentError, DtypeError, ShapeError, refusal
from ._handles import Handle, TensorResource
from ._lists import MAX_NDIM, nested, to_bytes, to_list
from ._operands import TensorLike, index_operand, type_name
from ._tensor import shape_of
from ._values import I64, INT64_MIN, U8, integers

Keys = TensorLike | str | bytes | Iterable[Any]

_UNSIGNED_END = 2**64


def integer_keys(keys: Any) -> Handle:
    """Unsigned 64-bit ids become the signed ones with the same bits."""
    if isinstance(keys, TensorResource):
        return keys._live("keys")
    numpy = sys.modules.get("numpy")
    if numpy and not isinstance(keys, numpy.ndarray) and _needs_numpy(keys):
        keys = numpy.asarray(keys)
    if numpy and isinstance(keys, numpy.ndarray):
        if keys.dtype.kind in "iu":
            return index_operand(keys.astype(numpy.int64, copy=False), "keys")
    elif hasattr(keys, "__dlpack__"):
        return index_operand(keys, "keys")
    shape, items = _flattened(keys)
    return _integer_tensor(shape, map(_signed, items))


def _needs_numpy(keys: object) -> bool:
    shareable = hasattr(keys, "__dlpack__") and type_name(keys) != "uint64"
    return hasattr(keys, "__array__") and not shareable


def string_keys(keys: Any) -> tuple[Handle, Handle]:
    """The bytes, where text is UTF-8, and the lengths."""
    shape, items = _flattened(keys)
    return byte_strings(list(map(_encoded, items)), shape)


def byte_strings(encoded: list[bytes], shape: list[int]) -> tuple[Handle, Handle]:
    joined = b"".join(encoded)
    data = produce(_api.stw_tensor_create, U8, *integers(len(joined), "keys"), joined)
    return data, _integer_tensor(shape, map(len, encoded))


def to_strings(data: Handle, lengths: Handle) -> Any:
    """Nested lists in the shape of `lengths`. Bytes that are no UTF-8 become lone surrogates."""
    joined = to_bytes(data)
    offsets = accumulate(to_list(lengths, (_api.stw_tensor_size(lengths),)), initial=0)
    texts = [joined[start:end].decode(errors="surrogateescape") for start, end in pairwise(offsets)]
    return nested(texts, shape_of(lengths))


def _integer_tensor(shape: list[int], numbers: Iterable[int]) -> Handle:
    packed = array("q", numbers)
    return produce(_api.stw_tensor_create, I64, *integers(shape, "keys"), packed.buffer_info()[0])


def _is_several(item: object) -> bool:
    plain = isinstance(item, str | bytes) or getattr(item, "ndim", 1) == 0
    return isinstance(item, Iterable) and not plain


def _flattened(keys: Any) -> tuple[list[int], list[Any]]:
    if hasattr(keys, "tolist") and hasattr(keys, "flat"):
        return list(keys.shape), keys.ravel().tolist()
    shape: list[int] = []
    level = [keys]
    while level and _is_several(level[0]):
        lists = [list(item) for item in level if _is_several(item)]
        if len(lists) < len(level) or len(set(map(len, lists))) > 1:
            raise refusal(
                ShapeError, "keys", f"has lists of unequal length along axis {len(shape)}"
            )
        shape.append(len(lists[0]))
        if len(shape) > MAX_NDIM:
            raise refusal(ShapeError, "keys", f"has more than {MAX_NDIM} axes")
        level = list(chain.from_iterable(lists))
    return shape, level


def _signed(key: Any) -> int:
    if isinstance(key, bool) or not hasattr(key, "__index__"):
        raise refusal(DtypeError, "keys", f"holds {key!r}, and the map's keys are integers")
    number: int = key.__index__()
    if not INT64_MIN <= number < _UNSIGNED_END:
        raise refusal(DtypeError, "keys", f"holds {number}, which does not fit in 64 bits")
    return number if number < -INT64_MIN else number - _UNSIGNED_END


def _encoded(key: Any) -> bytes:
    if isinstance(key, bytes):
        return key
    if not isinstance(key, str):
        raise refusal(DtypeError, "keys", f"holds {key!r}, and the map's keys are strings")
    try:
        return key.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise refusal(ArgumentError, "keys", f"holds {key!r}, which is not Unicode text") from None
