"""Texts to labels."""

from collections.abc import Iterable
from ctypes import byref
from typing import Any, NamedTuple, Self, overload

from . import _api
from ._columns import Column, Ids, id_column, id_lists, is_several, rows_of
from ._context import call, index_base, produce
from ._embedder import Embedder
from ._errors import ArgumentError, refusal
from ._handles import Handle, TensorHandle, TextClassifierHandle
from ._lists import to_list
from ._model import Fit, Functions, Model, Progress
from ._operands import index_operand
from ._tensor import Tensor
from ._texts import Texts, text_column
from ._values import integer, options, real

__all__ = ["ClassifierEvaluation", "TextClassifier", "hash_texts"]

_ITS_ANSWER, _ALL_LABELS = 0, -1


class ClassifierEvaluation(NamedTuple):
    texts: int
    unknown: int  # texts with a label that the model lacks, which count as wrong
    accuracy: float  # the share of texts whose answer is exactly their labels
    precision: float
    recall: float
    macro_f1: float


class TextClassifier(Model):
    """Learns to label texts in any script.

    Labels are strings or integers. A list of labels for each text makes a multi-label model. Any
    number of threads may use a model at once, also while it learns.
    """

    __slots__ = ("_labels",)
    _handle_type = TextClassifierHandle
    _functions = Functions(
        _api.stw_text_classifier_begin_fit,
        _api.stw_text_classifier_finish_fit,
        _api.stw_text_classifier_quantize,
        _api.stw_text_classifier_save,
        _api.stw_text_classifier_load,
        _api.stw_text_classifier_to_archive,
        _api.stw_text_classifier_from_archive,
    )
    _labels: list[Any]

    @classmethod
    def fit(
        cls,
        texts: Texts,
        labels: Column,
        *,
        embedder: Embedder | None = None,
        seed: int = 0,
        epochs: int | None = None,
        penalty: float | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Trains a new model. `epochs` and the L2 `penalty` are chosen from the data unless given.

        `embedder` has a static table to start from, which helps most with few texts. `progress` is
        called with the share of the work that is done.
        """
        fit = cls._begin(embedder, seed, epochs, penalty, progress)
        _add_texts(fit, texts, labels)
        return cls._finish(fit)

    @classmethod
    def fit_batches(
        cls,
        batches: Iterable[tuple[Texts, Column]],
        *,
        embedder: Embedder | None = None,
        seed: int = 0,
        epochs: int | None = None,
        penalty: float | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """`fit`, from pairs of texts and labels that are read once and need not fit in memory."""
        fit = cls._begin(embedder, seed, epochs, penalty, progress)
        fit.add_batches(_add_texts, batches, range(2, 3))
        return cls._finish(fit)

    @classmethod
    def _begin(
        cls,
        embedder: Embedder | None,
        seed: int,
        epochs: int | None,
        penalty: float | None,
        progress: Progress | None,
    ) -> Fit:
        if not isinstance(embedder, Embedder | None):
            kind = type(embedder).__name__
            raise refusal(ArgumentError, "embedder", f"is a {kind}, not an Embedder")
        settings = options(
            _api.TextClassifierOptions,
            integer(seed, "seed"),
            integer(epochs or 0, "epochs"),
            real(penalty or 0, "penalty"),
        )
        return Fit(cls._functions.begin_fit, progress, embedder and embedder._live(), settings)

    @property
    def is_multi_label(self) -> bool:
        return bool(_api.stw_text_classifier_is_multi_label(self._live()))

    @property
    def labels(self) -> list[Any]:
        """In the order in which it met them."""
        return list(self._current_labels())

    def _current_labels(self) -> list[Any]:
        """Labels are only ever added, so their count says whether the copy here is stale."""
        labels: list[Any] = getattr(self, "_labels", [])
        if len(labels) != _api.stw_text_classifier_label_count(self._live()):
            values, lengths = TensorHandle(), TensorHandle()
            call(_api.stw_text_classifier_labels, self._live(), byref(values), byref(lengths))
            labels = self._labels = self._ids("labels", values, lengths)
        return labels

    @overload
    def predict(self, texts: Texts) -> list[Any]: ...
    @overload
    def predict(
        self, texts: Texts, k: int, threshold: float | None = None
    ) -> tuple[list[list[Any]], Tensor]: ...
    @overload
    def predict(self, texts: Texts, *, threshold: float) -> tuple[list[list[Any]], Tensor]: ...
    def predict(
        self, texts: Texts, k: int | None = None, threshold: float | None = None
    ) -> list[Any] | tuple[list[list[Any]], Tensor]:
        """Each text's label, or for a multi-label model the list of those that apply.

        With `k` or `threshold`: each text's most probable labels, best first, and their
        probabilities [texts, k]. Labels below `threshold` are left out, with a probability of 0.
        """
        if k is None and threshold is None:
            places = self._predict(texts, _ITS_ANSWER, 0)[0]
            if self.is_multi_label:
                return self._label_lists(places)
            labels, base = self._current_labels(), index_base()
            return [labels[place - base] for place in to_list(places._live(), (places.size,))]
        count = _ALL_LABELS if k is None else integer(k, "k")
        places, probabilities = self._predict(texts, count, real(threshold or 0, "threshold"))
        return self._label_lists(places), probabilities

    def _predict(self, texts: Texts, k: int, threshold: float) -> list[Tensor]:
        given = text_column(texts, "texts")
        return self._results(_api.stw_text_classifier_predict, 2, *given, k, threshold)

    def _label_lists(self, places: Tensor) -> list[list[Any]]:
        labels, base = self._current_labels(), index_base()
        return [[labels[place - base] for place in row if place >= 0] for row in places.tolist()]

    def learn(self, texts: Texts, labels: Column) -> None:
        """Learns more texts, whose words and labels may be new."""
        call(_api.stw_text_classifier_learn, self._live(), *_examples(texts, *_labels(labels)))

    def evaluate(self, texts: Texts, labels: Column) -> ClassifierEvaluation:
        """Compares the model's answers with the labels."""
        given = _examples(texts, *_labels(labels))
        figures = Tensor(produce(_api.stw_text_classifier_evaluate, self._live(), *given)).tolist()
        return ClassifierEvaluation(int(figures[0]), int(figures[1]), *figures[2:6])

    def __repr__(self) -> str:
        if self._handle is None:
            return "TextClassifier(released)"
        kind = ", multi-label" if self.is_multi_label else ""
        return f"TextClassifier({len(self._current_labels())} labels{kind})"


def hash_texts(texts: Texts, buckets: int, *, char_grams: bool = False) -> tuple[Tensor, Tensor]:
    """The classifier's features, for a model of your own, as `embedding_bag` takes them.

    They are each text's words and pairs of words, and with `char_grams` its words' pieces.
    """
    given = *text_column(texts, "texts"), integer(buckets, "buckets"), bool(char_grams)
    ids, offsets = TensorHandle(), TensorHandle()
    call(_api.stw_hash_texts, *given, byref(ids), byref(offsets))
    return Tensor(ids), Tensor(offsets)


def _labels(labels: Column) -> tuple[Ids, Handle | None]:
    """The labels, and how many each text has, unless each has one."""
    rows = rows_of(labels, "labels")
    mixed = isinstance(rows, list) and not set(map(type, rows)) <= {str, int}
    if mixed and any(map(is_several, rows)):
        ids, counts = id_lists(rows, "labels")
        return ids, index_operand(counts, "labels")
    return id_column(rows, "labels"), None


def _examples(texts: Texts, labels: Ids, counts: Handle | None) -> tuple[Handle | None, ...]:
    return *text_column(texts, "texts"), *labels.tensors, counts


def _add_texts(fit: Fit, texts: Texts, labels: Column) -> None:
    ids, counts = _labels(labels)
    call(_api.stw_fit_add_texts, fit.handle, *_examples(texts, ids, counts))
    fit.note("labels", ids)
