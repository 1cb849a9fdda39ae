"""The recommender's Python face. The library's own tests judge its accuracy."""

import math

import numpy as np
import pytest

import strewn as sw

# Two clubs of 20 users, each with 10 items. A user has all of the club's but two.
EVENTS = [
    (user, 100 + user // 20 * 10 + item)
    for user in range(40)
    for item in range(10)
    if item not in (user % 10, (user + 3) % 10)
]
USERS, ITEMS = map(list, zip(*EVENTS, strict=True))
RATINGS = [1 + item % 5 for item in ITEMS]
FIRST_CLUB, SECOND_CLUB = set(range(100, 110)), set(range(110, 120))


def fitted(ratings=None, **options):
    return sw.Recommender.fit(USERS, ITEMS, ratings, **options)


def stored(model):
    return model.to_archive().save_bytes()


def test_it_recommends_what_the_user_lacks():
    model = fitted()
    assert sorted(model.recommend(0, 2)) == [100, 103]
    assert len(model.recommend(0, 50)) == 12
    assert repr(model) == "Recommender(40 users, 20 items, implicit feedback)"
    assert (model.users(), model.items()) == (list(range(40)), list(dict.fromkeys(ITEMS)))


def test_string_ids_come_back_as_strings():
    model = sw.Recommender.fit([f"ü{user}" for user in USERS], [f"本{item}" for item in ITEMS])
    assert sorted(model.recommend("ü0", 2)) == ["本100", "本103"]


def test_a_column_of_users_gets_a_list_for_each():
    model = fitted()
    users, among = [0, 25, 999], [100, 101, 102, 115]
    alone = [model.recommend(user, 3, candidates=among, scores=True) for user in users]
    items, scores = model.recommend(np.array(users), 3, candidates=among, scores=True)
    assert list(map(len, items)) == [2, 3, 3]
    assert items == [found for found, _ in alone] == model.recommend(users, 3, candidates=among)
    assert scores == [pytest.approx(values, abs=1e-5) for _, values in alone]


def test_scores_are_the_predictions():
    model = fitted()
    items, scores = model.recommend(0, 5, scores=True)
    assert model.predict([0] * 5, items).tolist() == pytest.approx(scores, abs=1e-5)


def test_candidates_may_be_a_set_and_none_of_them_give_nothing():
    model = fitted()
    assert model.recommend(0, candidates={100, 101, 999}) == [100]
    assert model.recommend(0, candidates=[]) == []


def test_somebody_new_and_an_item_get_the_items_of_their_club():
    model = fitted()
    items, scores = model.recommend_for({110, 111, 112}, 4, scores=True)
    assert (set(items) < SECOND_CLUB - {110, 111, 112}, len(items), len(scores)) == (True, 4, 4)
    assert model.recommend_for([110], candidates=[110, 105]) == [105]
    assert model.recommend_for([100, 110], 1, weights=[0, 1])[0] in SECOND_CLUB
    first, second = model.similar([100, 110], 3)
    assert (set(first) < FIRST_CLUB, set(second) < SECOND_CLUB) == (True, True)
    assert model.similar(100, 3) == first
    with pytest.raises(sw.NotFoundError):
        model.similar(999)


def test_ratings_are_predicted_and_evaluated():
    model = fitted(RATINGS)
    guesses = model.predict([0, 1], [100, 104])
    assert (model.has_ratings, guesses.dtype) == (True, "f32")
    assert guesses.tolist() == pytest.approx([1, 5], abs=0.9)
    result = model.evaluate([0, 1], [100, 104], [1, 5])
    assert result.rmse == pytest.approx(np.sqrt(np.mean((guesses.numpy() - [1, 5]) ** 2)))
    assert result.baseline_rmse == pytest.approx(2)


def test_an_evaluation_of_implicit_feedback_has_no_rmse():
    result = fitted().evaluate([0, 0, 25], [100, 103, 115], k=2)
    assert (result.users, result.recall, math.isnan(result.rmse)) == (2, 1, True)


def test_users_are_learned_and_forgotten():
    model = fitted()
    model.learn([77, 77, 77], [110, 111, 500], weights=[1, 2, 1])
    model.learn(78, 100)
    assert model.recommend(77, 1)[0] in SECOND_CLUB
    assert model.has_items([500, 501]).tolist() == [True, False]
    model.forget(77)
    assert model.has_users([77, 78]).tolist() == [False, True]


def test_features_give_answers_before_any_event():
    clubs = {user: f"club {user // 20}" for user in range(40)} | {90: ["club 1"]}
    shelves = {item: {f"shelf {item // 10}", "any"} for item in ITEMS}
    model = fitted(user_features=clubs, item_features=shelves)
    assert set(model.recommend(90, 3)) < SECOND_CLUB
    model.learn_user_features({91: ["club 0"]})
    assert set(model.recommend(91, 3)) < FIRST_CLUB
    model.learn_item_features({500: ["shelf 10"], 501: ["shelf 11"]})
    assert model.recommend([0, 25], 1, candidates=[500, 501]) == [[500], [501]]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([["a"]], "is a list, not a dict"),
        ({100: ["a", "b"], 101: [None]}, r"item_features\[1\] is None"),
        ({100: {"genre": "comedy"}}, r"item_features\[0\] is a dict"),
    ],
)
def test_bad_features_are_refused(features, message):
    with pytest.raises(sw.ArgumentError, match=message):
        fitted(item_features=features)


def test_batches_give_the_same_model():
    columns = USERS, ITEMS, RATINGS, [1 + user % 2 for user in USERS]
    batches = ([column[at : at + 80] for column in columns] for at in range(0, 400, 80))
    assert stored(sw.Recommender.fit_batches(batches)) == stored(
        fitted(RATINGS, weights=columns[3])
    )


def test_an_error_names_its_batch():
    with pytest.raises(sw.ArgumentError, match=r"(?s)items\[1\] is None.*in batches\[1\]"):
        sw.Recommender.fit_batches([(USERS, ITEMS), ([1, 2], [100, None])])
    with pytest.raises(sw.ArgumentError, match="not a tuple of the columns"):
        sw.Recommender.fit_batches((USERS, ITEMS))


@pytest.mark.parametrize("option", [{"seed": 1}, {"width": 48}, {"epochs": 1}, {"penalty": 7.5}])
def test_each_option_reaches_the_fit(option):
    tastes = [1 + 4 * ((user + item) % 2) for user, item in EVENTS]
    models = fitted(tastes), fitted(tastes, **option)
    usual, changed = (model.predict(USERS, ITEMS).tolist() for model in models)
    assert changed != usual
