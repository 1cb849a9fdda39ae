"""Texts to vectors."""

from functools import partial
from typing import Self

from . import _api
from ._context import call, produce
from ._handles import EmbedderHandle
from ._tensor import Tensor
from ._texts import TextModel, Texts, for_texts
from ._values import FilePath, file_path, integer

__all__ = ["Embedder"]


class Embedder(TextModel):
    """A model2vec model, or a sentence-transformers model with an ONNX file.

    Texts are a list, or any other iterable, or one text. Any number of threads may use it at once.
    """

    __slots__ = ()
    _handle_type = EmbedderHandle

    @classmethod
    def load(cls, folder: FilePath) -> Self:
        """From a folder as the Hugging Face hub lays it out, or from one of its ONNX files."""
        return cls._open(_api.stw_embedder_load, file_path(folder))

    @property
    def width(self) -> int:
        return int(_api.stw_embedder_width(self._live()))

    def embed(self, texts: Texts) -> Tensor:
        """f32 [texts, width], with the pooling, normalisation and length limit of its folder."""
        return for_texts(partial(self._results, _api.stw_embedder_embed, 1), texts)[0]

    @property
    def table(self) -> Tensor:
        """A static model's own table. An encoder has none, nor the methods below."""
        return Tensor(produce(_api.stw_embedder_table, self._live()))

    def trainable(self) -> Self:
        """A copy to fine-tune: its vectors have gradients, and its table can go to an optimizer."""
        return self._open(_api.stw_embedder_trainable, self._live())

    def quantize(self, bits: int = 8) -> Self:
        """A copy whose table has 8 or 4 bits a value."""
        return self._open(_api.stw_embedder_quantize, self._live(), integer(bits, "bits"))

    def save(self, folder: FilePath) -> None:
        """Writes a new folder, or replaces the table in one whose other files are the same."""
        call(_api.stw_embedder_save, self._live(), file_path(folder))
