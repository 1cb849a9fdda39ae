"""Texts as Python has them, to the two tensors that the library takes."""

from collections.abc import Callable, Iterable, Mapping, Set
from ctypes import byref
from typing import Any, Self

from . import _api
from ._context import call
from ._errors import ArgumentError, DtypeError, refusal
from ._handles import Handle, Resource, TensorHandle
from ._keys import byte_strings, to_strings
from ._library import Function
from ._tensor import Tensor
from ._values import U8, integers

Texts = str | bytes | Iterable[str | bytes]


class _Borrowed(TensorHandle):
    __slots__ = ("_bytes",)

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._bytes = data
        shape = integers(len(data) + 1, "texts")  # bytes always end with a zero
        call(_api.stw_tensor_borrow, U8, *shape, None, data, None, byref(self))


class TextModel(Resource):
    """What the objects that take texts share."""

    __slots__ = ()
    _handle_type: type[Handle]

    @classmethod
    def _open(cls, function: Function, *arguments: object) -> Self:
        model = cls.__new__(cls)
        model._handle = cls._handle_type()
        call(function, *arguments, byref(model._handle))
        return model

    def _results(self, function: Function, count: int, *arguments: object) -> list[Tensor]:
        outputs = [TensorHandle() for _ in range(count)]
        call(function, self._live(), *arguments, *map(byref, outputs))
        return [Tensor(output) for output in outputs]

    def _strings(self, function: Function) -> list[str]:
        data, lengths = self._results(function, 2)
        return list(to_strings(data._live(), lengths._live()))


def for_texts(run: Callable[..., list[Tensor]], texts: Texts, name: str = "texts") -> list[Tensor]:
    """`run(texts, lengths)`, whose last result has a row for each text."""
    items = _listed(texts, name)
    if joined := _joined(items):
        results = run(_Borrowed(joined), None)
        if len(results[-1]) == len(items):  # so no text has a zero of its own
            return results
    return run(*with_lengths(items, name))


def text_column(texts: Texts, name: str) -> tuple[Handle, Handle | None]:
    """The texts and their lengths, for a call that changes something and so cannot be repeated."""
    items = _listed(texts, name)
    return zero_terminated(items) or with_lengths(items, name)


def zero_terminated(items: list[Any]) -> tuple[Handle, None] | None:
    """The form without lengths, if all the items are strings that can take it."""
    joined = _joined(items)
    return (_Borrowed(joined), None) if joined and joined.count(0) == len(items) - 1 else None


def _joined(items: list[Any]) -> bytes:
    """Measuring each text would take Python longer than the library takes to tokenize it."""
    try:
        return "\0".join(items).encode()
    except (TypeError, UnicodeEncodeError):
        return b""


def with_lengths(texts: Texts, name: str) -> tuple[Handle, Handle]:
    items = _listed(texts, name)
    return byte_strings([_utf8(item, name, i) for i, item in enumerate(items)], [len(items)])


def _listed(texts: Texts, name: str) -> list[str | bytes]:
    if isinstance(texts, list):
        return texts
    if isinstance(texts, str | bytes):
        return [texts]
    # A table or a dict would give its column names, and a set has no order.
    if (
        not isinstance(texts, Iterable)
        or isinstance(texts, Mapping | Set)
        or hasattr(texts, "columns")
    ):
        raise refusal(
            ArgumentError, name, f"is a {type(texts).__name__}, not a text or a list of them"
        )
    return list(texts.tolist() if hasattr(texts, "tolist") else texts)


def _utf8(item: object, name: str, position: int) -> bytes:
    if isinstance(item, str):
        return item.encode(errors="surrogatepass")  # which the library then refuses
    if isinstance(item, bytes):
        return item
    error = refusal(
        DtypeError, name, f"holds {item!r:.80} at position {position}, which is no text"
    )
    error.position = position
    raise error
