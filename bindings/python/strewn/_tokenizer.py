"""Texts to ids."""

from typing import Self

from . import _api
from ._errors import ArgumentError, refusal
from ._handles import TokenizerHandle
from ._library import Function
from ._tensor import Tensor
from ._texts import TextModel, Texts, for_texts, with_lengths
from ._values import FilePath, file_bytes, file_path, integer, options

__all__ = ["Tokenizer"]

_AS_IN_FILE = -1


class Tokenizer(TextModel):
    """Gives the ids of the `tokenizers` package, for the same tokenizer.json.

    Texts are a list, or any other iterable, or one text. Any number of threads may use it at once.
    """

    __slots__ = ()
    _handle_type = TokenizerHandle

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """From a tokenizer.json, or from the folder that has it."""
        return cls._open(_api.stw_tokenizer_load, file_path(path))

    @classmethod
    def load_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        return cls._open(_api.stw_tokenizer_load_bytes, *file_bytes(data))

    @property
    def vocabulary_size(self) -> int:
        """The rows that a table for this tokenizer has."""
        return int(_api.stw_tokenizer_vocabulary_size(self._live()))

    def vocabulary(self) -> list[str]:
        """The token of each id."""
        return self._strings(_api.stw_tokenizer_vocabulary)

    def encode(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        special_tokens: bool = True,
        max_length: int | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The ids of all the texts, and where each text's start, as `embedding_bag` takes them.

        `pairs` has a second text for each. `max_length` replaces the file's limit; 0 means none.
        """
        ids, offsets = self._encode(
            _api.stw_tokenizer_encode, 2, texts, pairs, _settings(special_tokens, max_length)
        )
        return ids, offsets

    def encode_padded(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        special_tokens: bool = True,
        max_length: int | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As `encode`, for an encoder: the ids, attention mask and type ids, as matrices."""
        ids, mask, type_ids = self._encode(
            _api.stw_tokenizer_encode_padded, 3, texts, pairs, _settings(special_tokens, max_length)
        )
        return ids, mask, type_ids

    def _encode(
        self, function: Function, count: int, texts: Texts, pairs: Texts | None, settings: object
    ) -> list[Tensor]:
        if pairs is None:
            return for_texts(
                lambda *given: self._results(function, count, *given, None, None, settings), texts
            )
        both = *with_lengths(texts, "texts"), *with_lengths(pairs, "pairs")
        return self._results(function, count, *both, settings)


def _settings(special_tokens: bool, max_length: int | None) -> object:
    if max_length is not None and integer(max_length, "max_length") < 0:
        raise refusal(ArgumentError, "max_length", f"is {max_length}, which is negative")
    return options(
        _api.EncodeOptions, bool(special_tokens), _AS_IN_FILE if max_length is None else max_length
    )
