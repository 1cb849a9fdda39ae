"""However a column of ids or numbers is held, a model gets the same rows."""

import array
import copy
import pickle

import numpy as np
import pytest
import torch

import strewn as sw

USERS, ITEMS = [1, 1, 2, 3], [318, 7, 7, 50]


class Series:
    """As a data frame's column: it converts to an array, and its index is not its rows."""

    def __init__(self, values, dtype=None):
        self._values = np.array(values, dtype)

    def __array__(self, dtype=None, copy=None):
        return self._values


def items_of(items):
    return sw.Recommender.fit(USERS, items).items()


@pytest.mark.parametrize(
    "held",
    [
        tuple,
        iter,
        Series,
        sw.tensor,
        torch.tensor,
        lambda ids: array.array("H", ids),
        lambda ids: list(map(float, ids)),
        lambda ids: list(np.array(ids, "f")),
        lambda ids: np.array(ids[::-1])[::-1],
        lambda ids: sw.tensor(ids, dtype="f32"),
        lambda ids: Series(ids, object),
        *(lambda ids, at=at: np.array(ids, at) for at in ("i2", "i4", "u4", "u8", "f4", ">i8")),
    ],
)
def test_integers_are_the_same_ids_in_any_container(held):
    assert repr(items_of(held(ITEMS))) == "[318, 7, 50]"


def test_a_tensor_of_bytes_holds_integers_and_not_a_string():
    assert items_of(sw.tensor([65, 0, 66, 0], dtype="u8")) == [65, 0, 66]


@pytest.mark.parametrize(
    "held", [list, np.array, lambda ids: Series(ids, object), lambda ids: map(str.encode, ids)]
)
def test_strings_are_the_same_ids_in_any_container(held):
    assert items_of(held(["é", "007", "007", "a\0b"])) == ["é", "007", "a\0b"]


def test_integers_among_strings_are_their_digits():
    assert items_of(["a", 7, "7", 318.0]) == ["a", "7", "318"]


@pytest.mark.parametrize("held", [list, lambda ids: np.array(ids, "u8")])
def test_unsigned_ids_come_back_unsigned_from_every_copy(held, tmp_path):
    large = [2**64 - 1, 2**63, 2**63, 5]
    model = sw.Recommender.fit(held(large), held(large))
    model.save(tmp_path / "model")
    loaded = sw.Recommender.load(tmp_path / "model")
    for one in (model, loaded, copy.copy(model), pickle.loads(pickle.dumps(model))):
        assert one.users() == [2**64 - 1, 2**63, 5]
        assert sorted(one.quantize().recommend(2**63)) == [5, 2**64 - 1]
        assert one.has_items([-1, 5, str(2**63)]).tolist() == [False, True, True]


@pytest.mark.parametrize(
    "items",
    [
        [1, 2, None, 4],
        ["a", "b", None, "d"],
        ["a", "b", np.nan, "d"],
        ["a", "b", "", "d"],
        [1, 2, 3.5, 4],
        [1, 2, 2**64, 4],
        [1, 2, 2.0**53, 4],
        [1, 2, [3], 4],
        np.array([1, 2, np.inf, 4]),
        np.array([1, 2, 2**24 + 1, 4], "f4"),
        np.array([2**60, 2, np.nan, 4]),
        np.ma.array([1, 2, 3, 4], mask=[0, 0, 1, 0]),
    ],
)
def test_a_bad_id_is_refused_by_its_row_and_nothing_changes(items):
    model = sw.Recommender.fit(USERS, list("wxyz"))
    before = pickle.dumps(model)
    with pytest.raises(sw.ArgumentError, match=r"items\[2\] is") as raised:
        model.learn([9, 9, 9, 9], items)
    assert (raised.value.argument, raised.value.position) == ("items", 2)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "items", [{1, 2, 3, 4}, dict.fromkeys("abcd"), np.ones((4, 1)), np.arange(4).astype("M8[ns]")]
)
def test_what_is_no_column_is_refused(items):
    with pytest.raises(sw.Error, match=r"Recommender\.fit: items"):
        items_of(items)


@pytest.mark.parametrize(
    "held", [tuple, Series, sw.tensor, torch.tensor, lambda at: np.array(at, "u2")]
)
def test_ratings_are_the_same_in_any_container(held):
    plain, other = (sw.Recommender.fit(USERS, ITEMS, at([1, 5, 4, 2])) for at in (list, held))
    assert other.predict(USERS, ITEMS).tolist() == plain.predict(USERS, ITEMS).tolist()


@pytest.mark.parametrize("bad", [None, np.nan, np.inf, "4"])
@pytest.mark.parametrize("name", ["ratings", "weights"])
def test_a_bad_number_is_refused_by_its_row(name, bad):
    with pytest.raises(sw.ArgumentError) as raised:
        sw.Recommender.fit(USERS, ITEMS, **{name: [1, 5, bad, 2]})
    assert (raised.value.argument, raised.value.position) == (name, 2)
