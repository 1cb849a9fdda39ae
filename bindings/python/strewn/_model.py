"""What the ready-made models share: a fit that can be interrupted, and their files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import byref
from typing import Any, ClassVar, NamedTuple, Self

from . import _api
from ._archive import Archive
from ._columns import Ids, to_ids
from ._context import call
from ._errors import ArgumentError, Error, refusal
from ._handles import FitHandle, Handle
from ._library import Function
from ._texts import TextModel
from ._values import FilePath, file_path, integer

Progress = Callable[[float], object]

# Python handles Ctrl-C only between calls of the library.
_SECONDS_A_CALL = 0.1
# The metadata that lists the columns whose ids are integers, though stored as their digits.
_UNSIGNED = "unsigned ids"


class Functions(NamedTuple):
    begin_fit: Function
    finish_fit: Function
    quantize: Function
    save: Function
    load: Function
    to_archive: Function
    from_archive: Function


class Fit:
    def __init__(self, begin: Function, progress: Progress | None, *arguments: object) -> None:
        if progress is not None and not callable(progress):
            raise refusal(ArgumentError, "progress", f"is {progress!r:.80}, not a function")
        self.handle = FitHandle()
        self.unsigned: dict[str, bool] = {}
        self._progress = progress
        call(begin, *arguments, byref(self.handle))

    def note(self, column: str, ids: Ids) -> None:
        """A model keeps the type of the first ids that it is given."""
        if ids.rows:
            self.unsigned.setdefault(column, ids.unsigned)

    def add_batches(self, add: Callable[..., None], batches: Iterable[Any], sizes: range) -> None:
        """Calls `add(self, *batch)`, where a batch has one of `sizes` of columns."""
        if not isinstance(batches, Iterable):
            raise refusal(ArgumentError, "batches", f"is a {type(batches).__name__}, not iterable")
        for number, batch in enumerate(batches):
            with _in_batch(number):
                if not isinstance(batch, tuple | list) or len(batch) not in sizes:
                    problem = f"holds {batch!r:.80}, not a tuple of the columns that `fit` takes"
                    raise refusal(ArgumentError, "batches", problem)
                add(self, *batch)

    def train(self) -> None:
        done = 0.0
        while done < 1:
            call(_api.stw_fit_advance, self.handle, _SECONDS_A_CALL)
            done = _api.stw_fit_progress(self.handle)
            if self._progress is not None:
                self._progress(done)


@contextmanager
def _in_batch(number: int) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.add_note(f"in batches[{number}]")
        raise


class Model(TextModel):
    __slots__ = ("_unsigned",)
    _functions: ClassVar[Functions]
    _unsigned: frozenset[str]

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise refusal(ArgumentError, type(self).__name__, "is made by its `fit` or its `load`")

    @classmethod
    def _made(cls, unsigned: Iterable[str], function: Function, *arguments: object) -> Self:
        model = cls._open(function, *arguments)
        model._unsigned = frozenset(unsigned)
        return model

    @classmethod
    def _finish(cls, fit: Fit) -> Self:
        fit.train()
        unsigned = (column for column, is_unsigned in fit.unsigned.items() if is_unsigned)
        return cls._made(unsigned, cls._functions.finish_fit, fit.handle)

    def _ids(self, column: str, values: Handle, lengths: Handle) -> list[Any]:
        return to_ids(values, lengths, column in self._unsigned)

    def quantize(self, bits: int = 8) -> Self:
        """A smaller copy, with 8 or 4 bits a value. It can learn too."""
        arguments = self._live(), integer(bits, "bits")
        return self._made(self._unsigned, self._functions.quantize, *arguments)

    def save(self, path: FilePath) -> None:
        """Writes one safetensors file, atomically, with all that `learn` needs."""
        if self._unsigned:
            self.to_archive().save(path)
        else:
            call(self._functions.save, self._live(), file_path(path))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Maps the file, which `learn` never writes."""
        return cls._made(_unsigned_columns(Archive.map(path)), cls._functions.load, file_path(path))

    def to_archive(self) -> Archive:
        """What `save` writes: for bytes, or to store more beside the model."""
        archive = Archive.__new__(Archive)._open(self._functions.to_archive, self._live())
        if self._unsigned:
            archive.set_metadata(_UNSIGNED, " ".join(sorted(self._unsigned)))
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        if not isinstance(archive, Archive):
            kind = type(archive).__name__
            raise refusal(ArgumentError, "archive", f"is a {kind}, not an Archive")
        with archive._lock:
            unsigned = _unsigned_columns(archive)
            return cls._made(unsigned, cls._functions.from_archive, archive._live())

    def __reduce__(self) -> tuple[Function, tuple[type[Self], bytes]]:  # type: ignore[override]
        return _unpickled, (type(self), self.to_archive().save_bytes())

    def __copy__(self) -> Self:
        return self.from_archive(self.to_archive())

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()


def _unsigned_columns(archive: Archive) -> list[str]:
    return archive.metadata().get(_UNSIGNED, "").split()


def _unpickled(kind: type[Model], data: bytes) -> Model:
    return kind.from_archive(Archive.load_bytes(data))
