"""Models that fastText trained."""

from functools import partial
from typing import Self

from . import _api
from ._context import index_base
from ._handles import FastTextHandle
from ._library import Function
from ._tensor import Tensor
from ._texts import TextModel, Texts, for_texts
from ._values import FilePath, file_bytes, file_path, integer, real

__all__ = ["FastText"]


class FastText(TextModel):
    """A classifier or word vectors, from fastText's .bin or .ftz file.

    Texts are a list, or any other iterable, or one text. Any number of threads may use it at once.
    """

    __slots__ = ("_labels",)
    _handle_type = FastTextHandle
    _labels: tuple[str, ...]

    @classmethod
    def _open(cls, function: Function, *arguments: object) -> Self:
        model = super()._open(function, *arguments)
        model._labels = tuple(model._strings(_api.stw_fasttext_labels))
        return model

    @classmethod
    def load(cls, path: FilePath) -> Self:
        return cls._open(_api.stw_fasttext_load, file_path(path))

    @classmethod
    def load_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        return cls._open(_api.stw_fasttext_load_bytes, *file_bytes(data))

    @property
    def width(self) -> int:
        return int(_api.stw_fasttext_width(self._live()))

    @property
    def labels(self) -> list[str]:
        return list(self._labels)

    def words(self) -> list[str]:
        return self._strings(_api.stw_fasttext_words)

    def predict(
        self, texts: Texts, k: int = 1, threshold: float = 0.0
    ) -> tuple[list[list[str]], Tensor]:
        """Each text's `k` most probable labels, or all for -1, and their probabilities [texts, k].

        Labels below `threshold` are left out, and their probabilities are 0.
        """
        settings = integer(k, "k"), real(threshold, "threshold")
        places, probabilities = for_texts(
            lambda *given: self._results(_api.stw_fasttext_predict, 2, *given, *settings), texts
        )
        names = ("",) * index_base() + self._labels
        rows = places.tolist()
        return [[names[place] for place in row if place >= 0] for row in rows], probabilities

    def word_vectors(self, words: Texts) -> Tensor:
        """f32 [words, width]. A word that the model lacks gets the mean of its subwords."""
        return for_texts(partial(self._results, _api.stw_fasttext_word_vectors, 1), words, "words")[
            0
        ]

    def embed(self, texts: Texts) -> Tensor:
        """f32 [texts, width]: fastText's sentence vectors."""
        return for_texts(partial(self._results, _api.stw_fasttext_embed, 1), texts)[0]
