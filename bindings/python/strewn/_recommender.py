"""Users to items."""

from collections.abc import Iterable, Mapping
from ctypes import byref
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

from . import _api
from ._columns import Column, Ids, id_column, id_lists, id_set, is_several, number_column
from ._context import call, produce
from ._errors import ArgumentError, refusal
from ._handles import Handle, RecommenderHandle, TensorHandle
from ._library import Function
from ._model import Fit, Functions, Model, Progress
from ._tensor import Tensor
from ._values import integer, options, real

__all__ = ["Recommender", "RecommenderEvaluation"]

Features = Mapping[Any, Column]

_SIDES = {"users": 0, "items": 1}


class RecommenderEvaluation(NamedTuple):
    """A figure that does not apply is NaN."""

    users: int  # how many the recall and the NDCG are the mean of
    rmse: float
    recall: float
    ndcg: float
    baseline_rmse: float  # of the mean rating
    popular_recall: float  # of the most popular items that the user lacks
    popular_ndcg: float


class Recommender(Model):
    """Learns from ratings, or from implicit feedback such as plays and purchases.

    Users and items are strings or integers. Any number of threads may use a model at once, also
    while it learns.
    """

    __slots__ = ()
    _handle_type = RecommenderHandle
    _functions = Functions(
        _api.stw_recommender_begin_fit,
        _api.stw_recommender_finish_fit,
        _api.stw_recommender_quantize,
        _api.stw_recommender_save,
        _api.stw_recommender_load,
        _api.stw_recommender_to_archive,
        _api.stw_recommender_from_archive,
    )

    @classmethod
    def fit(
        cls,
        users: Column,
        items: Column,
        ratings: Column | None = None,
        *,
        weights: Column | None = None,
        user_features: Features | None = None,
        item_features: Features | None = None,
        seed: int = 0,
        width: int | None = None,
        epochs: int | None = None,
        penalty: float | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Trains a new model on events. Without `ratings`, they are implicit feedback.

        `weights` says how much each event counts. Features map an id to a list such as
        `["genre: comedy"]`. `width`, `epochs` and the L2 `penalty` are chosen from the data unless
        given. `progress` is called with the share of the work that is done.
        """
        fit = cls._begin(seed, width, epochs, penalty, progress)
        _add_events(fit, users, items, ratings, weights)
        _add_features(fit, user_features, item_features)
        return cls._finish(fit)

    @classmethod
    def fit_batches(
        cls,
        batches: Iterable[tuple[Column | None, ...]],
        *,
        user_features: Features | None = None,
        item_features: Features | None = None,
        seed: int = 0,
        width: int | None = None,
        epochs: int | None = None,
        penalty: float | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """`fit`, from tuples of users, items, and optionally ratings and weights, read once."""
        fit = cls._begin(seed, width, epochs, penalty, progress)
        fit.add_batches(_add_events, batches, range(2, 5))
        _add_features(fit, user_features, item_features)
        return cls._finish(fit)

    @classmethod
    def _begin(
        cls,
        seed: int,
        width: int | None,
        epochs: int | None,
        penalty: float | None,
        progress: Progress | None,
    ) -> Fit:
        settings = options(
            _api.RecommenderOptions,
            integer(seed, "seed"),
            integer(width or 0, "width"),
            integer(epochs or 0, "epochs"),
            real(penalty or 0, "penalty"),
        )
        return Fit(cls._functions.begin_fit, progress, settings)

    @property
    def has_ratings(self) -> bool:
        return bool(_api.stw_recommender_has_ratings(self._live()))

    @property
    def user_count(self) -> int:
        return int(_api.stw_recommender_count(self._live(), _SIDES["users"]))

    @property
    def item_count(self) -> int:
        return int(_api.stw_recommender_count(self._live(), _SIDES["items"]))

    def users(self) -> list[Any]:
        """In the order in which it met them."""
        return self._all("users")

    def items(self) -> list[Any]:
        """In the order in which it met them."""
        return self._all("items")

    def _all(self, side: str) -> list[Any]:
        values, lengths = TensorHandle(), TensorHandle()
        call(_api.stw_recommender_ids, self._live(), _SIDES[side], byref(values), byref(lengths))
        return self._ids(side, values, lengths)

    def has_users(self, users: Column) -> Tensor:
        """A bool vector."""
        return self._contains("users", users)

    def has_items(self, items: Column) -> Tensor:
        """A bool vector."""
        return self._contains("items", items)

    def _contains(self, side: str, ids: Column) -> Tensor:
        given = _SIDES[side], *id_column(ids, side).tensors
        return Tensor(produce(_api.stw_recommender_contains, self._live(), *given))

    def predict(self, users: Column, items: Column) -> Tensor:
        """f32 [pairs]: each pair's rating, or for implicit feedback its score."""
        return Tensor(produce(_api.stw_recommender_predict, self._live(), *_pairs(users, items)))

    def recommend(
        self, user: Column, k: int = 10, *, candidates: Column | None = None, scores: bool = False
    ) -> Any:
        """The user's `k` best items, best first, without those that the user has.

        A stranger gets the popular ones, and a column of users gets a list for each. `candidates`
        has the items to choose among. With `scores`, the result is a pair: items and their scores.
        """
        given = *id_column(user, "users").tensors, *_candidates(candidates), integer(k, "k")
        return self._ranked(_api.stw_recommender_recommend, given, is_several(user), scores)

    def recommend_for(
        self,
        items: Column,
        k: int = 10,
        *,
        ratings: Column | None = None,
        weights: Column | None = None,
        candidates: Column | None = None,
        scores: bool = False,
    ) -> Any:
        """`recommend` for somebody new, who has these items. The model does not change."""
        had = id_set if ratings is None and weights is None else id_column
        given = *had(items, "items").tensors, *_numbers(ratings, weights), *_candidates(candidates)
        best, lengths, values = outputs = TensorHandle(), TensorHandle(), TensorHandle()
        function = _api.stw_recommender_recommend_for
        call(function, self._live(), *given, integer(k, "k"), *map(byref, outputs))
        found = self._ids("items", best, lengths)
        return (found, Tensor(values).tolist()) if scores else found

    def similar(self, item: Column, k: int = 10, *, scores: bool = False) -> Any:
        """The `k` other items that are most like it, in the forms of `recommend`."""
        given = *id_column(item, "items").tensors, integer(k, "k")
        return self._ranked(_api.stw_recommender_similar, given, is_several(item), scores)

    def _ranked(
        self, function: Function, given: Iterable[object], several: bool, scores: bool
    ) -> Any:
        best, lengths = TensorHandle(), TensorHandle()
        values, counts = (TensorHandle() if wanted else None for wanted in (scores, several))
        outputs = (None if at is None else byref(at) for at in (best, lengths, values, counts))
        call(function, self._live(), *given, *outputs)
        columns = [self._ids("items", best, lengths)]
        if values is not None:
            columns.append(Tensor(values).tolist())
        if counts is not None:
            ranges = list(pairwise(accumulate(Tensor(counts).tolist(), initial=0)))
            columns = [[column[start:end] for start, end in ranges] for column in columns]
        return tuple(columns) if scores else columns[0]

    def learn(
        self,
        users: Column,
        items: Column,
        ratings: Column | None = None,
        *,
        weights: Column | None = None,
    ) -> None:
        """Learns more events, whose users and items may be new."""
        given = *_pairs(users, items), *_numbers(ratings, weights)
        call(_api.stw_recommender_learn, self._live(), *given)

    def learn_user_features(self, features: Features) -> None:
        """Takes in users by their features, of which new ones count from the next fit."""
        self._learn_features("users", features)

    def learn_item_features(self, features: Features) -> None:
        """Takes in items by their features, of which new ones count from the next fit."""
        self._learn_features("items", features)

    def _learn_features(self, side: str, features: Features) -> None:
        owners, had = _feature_rows(features, "features")
        given = _SIDES[side], *owners.tensors, *had.tensors
        call(_api.stw_recommender_learn_features, self._live(), *given)

    def forget(self, users: Column) -> None:
        """Erases one user or several, from all later saves. Each call costs a fit."""
        call(_api.stw_recommender_forget, self._live(), *id_set(users, "users").tensors)

    def drop_users(self) -> None:
        """Erases all users and keeps what they taught, for a model that is given to others."""
        call(_api.stw_recommender_drop_users, self._live())

    def evaluate(
        self, users: Column, items: Column, ratings: Column | None = None, *, k: int = 10
    ) -> RecommenderEvaluation:
        """Measures the model on events that it has not learned, with recall and NDCG at `k`."""
        given = *_pairs(users, items), number_column(ratings, "ratings"), integer(k, "k")
        figures = Tensor(produce(_api.stw_recommender_evaluate, self._live(), *given)).tolist()
        return RecommenderEvaluation(int(figures[0]), *figures[1:7])

    def __repr__(self) -> str:
        if self._handle is None:
            return "Recommender(released)"
        kind = "ratings" if self.has_ratings else "implicit feedback"
        return f"Recommender({self.user_count} users, {self.item_count} items, {kind})"


def _pairs(users: Column, items: Column) -> tuple[Handle | None, ...]:
    return *id_column(users, "users").tensors, *id_column(items, "items").tensors


def _numbers(ratings: Column | None, weights: Column | None) -> tuple[Handle | None, ...]:
    return number_column(ratings, "ratings"), number_column(weights, "weights")


def _candidates(candidates: Column | None) -> tuple[Handle | None, Handle | None]:
    return (None, None) if candidates is None else id_set(candidates, "candidates").tensors


def _feature_rows(features: Features, name: str) -> tuple[Ids, Ids]:
    """A row for each feature of each id. A pandas Series serves as a mapping too."""
    if not hasattr(features, "items") or hasattr(features, "columns"):
        kind = type(features).__name__
        raise refusal(ArgumentError, name, f"is a {kind}, not a dict from ids to their features")
    entries = list(features.items())
    had, counts = id_lists((members for _, members in entries), name)
    owners = ([id] * count for (id, _), count in zip(entries, counts, strict=True))
    return id_lists(owners, name)[0], had


def _add_events(
    fit: Fit,
    users: Column,
    items: Column,
    ratings: Column | None = None,
    weights: Column | None = None,
) -> None:
    who, what = id_column(users, "users"), id_column(items, "items")
    given = *who.tensors, *what.tensors, *_numbers(ratings, weights)
    call(_api.stw_fit_add_events, fit.handle, *given)
    fit.note("users", who)
    fit.note("items", what)


def _add_features(fit: Fit, of_users: Features | None, of_items: Features | None) -> None:
    for side, name, features in (
        ("users", "user_features", of_users),
        ("items", "item_features", of_items),
    ):
        if features is not None:
            owners, had = _feature_rows(features, name)
            call(_api.stw_fit_add_features, fit.handle, _SIDES[side], *owners.tensors, *had.tensors)
