"""References to the library's objects.

A handle releases its reference when Python drops it, and never earlier. A call in progress holds
its arguments, so an object that another thread releases meanwhile stays valid to the call's end.
"""

from collections.abc import Sequence
from ctypes import Array, c_void_p
from typing import ClassVar, NoReturn, Self

from . import _api
from ._errors import ArgumentError, refusal
from ._library import Function

_NOT_PICKLED = "only tensors can be pickled or copied; use Graph.save_bytes, or an Archive"


class Handle(c_void_p):
    __slots__ = ()
    _release: ClassVar[Function]  # on the class, since globals are gone when Python exits

    def __del__(self) -> None:
        type(self)._release(self)

    def __reduce__(self) -> NoReturn:
        # ctypes would copy the address, and each copy would release the one reference.
        raise ArgumentError(_NOT_PICKLED)


class ContextHandle(Handle):
    __slots__ = ()
    _release = _api.stw_context_release


class TensorHandle(Handle):
    __slots__ = ()
    _release = _api.stw_tensor_release


class GraphHandle(Handle):
    __slots__ = ()
    _release = _api.stw_graph_release


class OptimizerHandle(Handle):
    __slots__ = ()
    _release = _api.stw_optimizer_release


class ArchiveHandle(Handle):
    __slots__ = ()
    _release = _api.stw_archive_release


class KeyMapHandle(Handle):
    __slots__ = ()
    _release = _api.stw_key_map_release


class TokenizerHandle(Handle):
    __slots__ = ()
    _release = _api.stw_tokenizer_release


class EmbedderHandle(Handle):
    __slots__ = ()
    _release = _api.stw_embedder_release


class FastTextHandle(Handle):
    __slots__ = ()
    _release = _api.stw_fasttext_release


class FitHandle(Handle):
    __slots__ = ()
    _release = _api.stw_fit_release


class TextClassifierHandle(Handle):
    __slots__ = ()
    _release = _api.stw_text_classifier_release


class RecommenderHandle(Handle):
    __slots__ = ()
    _release = _api.stw_recommender_release


class Resource:
    """An object of the library. It is released when it is dropped, or at the end of a `with`."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle | None

    def release(self) -> None:
        """Lets go now. Any later use raises ArgumentError."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __reduce__(self) -> NoReturn:
        # Also for `copy.copy`, whose result would change together with the original.
        raise ArgumentError(_NOT_PICKLED)

    def _live(self, name: str = "") -> Handle:
        handle = self._handle
        if handle is None:
            raise refusal(ArgumentError, name or type(self).__name__.lower(), "was released")
        return handle


class TensorResource(Resource):
    """What argument conversion, which Tensor builds on, knows of a Tensor."""

    __slots__ = ()


def handle_array(handles: Sequence[Handle | None]) -> Array[c_void_p]:
    """A C array of handles, which keeps them alive."""
    array = (c_void_p * len(handles))(*(handle and handle.value for handle in handles))
    vars(array)["owners"] = handles
    return array
