"""The recommender's accuracy on default settings."""

import csv
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from model_data import data_file

import strewn as sw

ROOT = Path(__file__).parents[2]


@cache
def movielens():
    """Users, films and ratings, each user's oldest first."""
    path = data_file("movielens-latest-small/ratings.csv")
    users, films, stars, times = np.loadtxt(path, delimiter=",", skiprows=1).T
    order = np.lexsort((times, users))
    return users[order].astype(np.int64), films[order].astype(np.int64), stars[order]


def likes():
    users, films, stars = movielens()
    return users[stars >= 4], films[stars >= 4]


@cache
def video():
    return tuple(np.loadtxt(data_file("sasrec/Video.txt"), dtype=np.int64).T)


def rows(columns, chosen):
    return tuple(column[chosen] for column in columns)


def split(columns, seed=0):
    held_out = np.random.default_rng(seed).random(len(columns[0])) < 0.2
    return rows(columns, ~held_out), rows(columns, held_out)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_ratings_are_predicted_and_their_likes_ranked(seed):
    training, test = split(movielens(), seed)
    model = sw.Recommender.fit(*training)
    figures = model.evaluate(*test)
    errors = model.predict(*test[:2]).numpy() - test[2]
    assert figures.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert figures.rmse < 0.855
    assert figures.ndcg > 1.6 * figures.popular_ndcg


@pytest.mark.parametrize(("rank", "noise"), [(0, 1), (3, 0.1), (8, 0.7)])
@pytest.mark.parametrize("scale", [0.001, 1, 5000])
def test_the_penalty_follows_the_noise_and_not_the_scale(rank, noise, scale):
    random = np.random.default_rng(rank)
    users, items = np.divmod(random.choice(600 * 400, 50_000, replace=False), 400)
    left, right = random.normal(size=(600, rank)), random.normal(size=(400, rank))
    truth = (left[users] * right[items]).sum(1) / np.sqrt(max(rank, 1))
    ratings = scale * (10 + truth + random.normal(0, noise, len(truth)))
    training, test = split((users, items, ratings))
    assert sw.Recommender.fit(*training).evaluate(*test).rmse < 1.2 * noise * scale


@pytest.mark.parametrize(("events", "least"), [(likes, 0.245), (video, 0.079)])
@pytest.mark.parametrize("order", ["time", "item", "shuffled"])
def test_implicit_feedback_is_ranked_in_any_order(events, least, order):
    (users, items), test = split(events())
    places = {
        "time": slice(None),
        "item": np.lexsort((items, users)),
        "shuffled": np.random.default_rng(0).permutation(len(users)),
    }[order]
    assert sw.Recommender.fit(users[places], items[places]).evaluate(*test).ndcg > least


def test_the_next_item_is_found_better_when_events_come_in_order():
    users, items = video()
    last = np.append(users[1:] != users[:-1], True)
    training, test = rows((users, items), ~last), rows((users, items), last)
    in_order = sw.Recommender.fit(*training).evaluate(*test).ndcg
    backwards = sw.Recommender.fit(*rows(training, slice(None, None, -1))).evaluate(*test).ndcg
    assert in_order > max(0.048, 1.05 * backwards)


@pytest.mark.parametrize("events", [likes, video])
@pytest.mark.parametrize("bits", [None, 4])
def test_a_list_has_exactly_the_best_scores(events, bits):
    users, items = events()
    model = sw.Recommender.fit(users, items)
    model = model.quantize(bits) if bits else model
    for user in np.random.default_rng(0).choice(users, 20):
        unseen = np.setdiff1d(items, items[users == user])
        all_scores = model.predict(np.full(len(unseen), user), unseen).numpy()
        best, scores = model.recommend(user, 10, scores=True)
        np.testing.assert_allclose(scores, np.sort(all_scores)[::-1][:10], rtol=1e-5)
        assert model.recommend_for(items[users == user], 10) == best


@pytest.mark.parametrize("events", [likes, video, movielens])
def test_learning_a_fifth_more_is_nearly_as_good_as_fitting_it(events):
    training, test = split(events())
    users, items = training[:2]
    is_later = (users % 13 == 0) | (items % 13 == 0)
    model = sw.Recommender.fit(*rows(training, ~is_later))
    for places in np.array_split(np.flatnonzero(is_later), 200):
        model.learn(*rows(training, places))
    whole = sw.Recommender.fit(*rows(training, np.argsort(is_later, kind="stable")))
    learned, fitted = model.evaluate(*test), whole.evaluate(*test)
    assert 0.12 < is_later.mean() < 0.2  # a little more would start a fit
    assert learned.ndcg > 0.93 * fitted.ndcg
    assert not learned.rmse > fitted.rmse + 0.01


def test_a_model_without_its_users_answers_newcomers_as_before():
    model = sw.Recommender.fit(*likes())
    before = model.recommend_for([260, 1196])
    model.drop_users()
    assert (model.users(), model.recommend_for([260, 1196])) == ([], before)


@pytest.mark.parametrize("count", [1000, 3000, 10_000])
def test_thin_data_does_no_worse_than_the_popular_list(count):
    ours = popular = 0
    for seed in range(5):
        chosen = np.random.default_rng(seed).choice(len(likes()[0]), count, replace=False)
        training, test = split(rows(likes(), np.sort(chosen)))
        figures = sw.Recommender.fit(*training).evaluate(*test)
        ours, popular = ours + figures.ndcg, popular + figures.popular_ndcg
    assert ours > 0.85 * popular


def test_users_of_one_event_each_get_the_popular_list():
    items = np.random.default_rng(0).zipf(1.3, (2, 20_000)) % 2000
    users = np.arange(20_000)
    figures = sw.Recommender.fit(users, items[0]).evaluate(users, items[1])
    assert figures.ndcg > 0.98 * figures.popular_ndcg


def test_baskets_that_share_nothing_keep_scores_of_an_ordinary_size():
    model = sw.Recommender.fit([1, 1, 2, 2, 3, 3], ["tea", "milk", "wine", "chips", "pram", "soap"])
    items, scores = model.similar("tea", scores=True)
    assert items[0] == "milk"
    assert scores[0] < 100
    assert max(map(abs, scores[1:])) < 0.001


def test_among_fours_and_fives_a_four_is_a_like():
    users, items = ["ann", "bob", "bob", "cy", "cy"], ["tea", "tea", "sugar", "beer", "nuts"]
    assert sw.Recommender.fit(users, items, [4, 5, 4, 5, 5]).recommend("ann", 1) == ["sugar"]


@pytest.mark.parametrize(("rating", "weight"), [(1e6, 1), (-9999, 1), (0.5, 1e9)])
def test_one_wild_row_ruins_nothing(rating, weight):
    (users, films, stars), test = split(movielens())
    weights = np.ones(len(stars))
    stars[0], weights[0] = rating, weight
    figures = sw.Recommender.fit(users, films, stars, weights=weights).evaluate(*test)
    assert figures.rmse < 0.855
    assert figures.ndcg > 1.6 * figures.popular_ndcg


def test_the_unit_of_the_weights_and_noise_in_them_matter_little():
    training, test = split(likes())
    counts = np.random.default_rng(0).zipf(1.4, len(training[0]))
    plain, tiny, noisy = (
        sw.Recommender.fit(*training, weights=weights).evaluate(*test).ndcg
        for weights in (None, np.full(len(counts), 1e-9), np.minimum(counts, 10**5))
    )
    assert tiny == plain
    assert noisy > 0.9 * plain


def test_new_users_of_new_items_find_each_other_before_the_next_fit():
    model = sw.Recommender.fit(*movielens())
    random = np.random.default_rng(0)
    for user in range(10**6, 10**6 + 100):
        items = 10**6 + 2 * random.choice(20, 6, replace=False) + user % 2
        model.learn([user] * 6, items, [5] * 6)
    assert all(item > 10**6 and item % 2 == 1 for item in model.recommend(10**6 + 1, 5))


def test_a_clique_that_repeats_itself_does_not_take_over():
    training, test = split(likes())
    model = sw.Recommender.fit(*training)
    before = model.evaluate(*test).ndcg
    items = [*range(10**6, 10**6 + 30), *model.recommend(-1, 2)]
    for user in range(10**6, 10**6 + 250):
        model.learn([user] * len(items), items, weights=[1000] * len(items))
    assert model.evaluate(*test).ndcg > 0.5 * before


@pytest.mark.parametrize("events", [likes, video, movielens])
@pytest.mark.parametrize(("bits", "least_share"), [(8, 0.94), (4, 0.88)])
def test_a_quantised_model_is_smaller_and_nearly_as_good(events, bits, least_share, tmp_path):
    training, test = split(events())
    plain = sw.Recommender.fit(*training)
    plain.save(tmp_path / "plain")
    plain.quantize(bits).save(tmp_path / "small")
    sizes = [(tmp_path / name).stat().st_size for name in ("plain", "small")]
    before, after = plain.evaluate(*test), sw.Recommender.load(tmp_path / "small").evaluate(*test)
    assert sizes[1] < 0.7 * sizes[0]
    assert after.ndcg > least_share * before.ndcg
    assert not after.rmse > before.rmse + 0.005


def test_genres_rank_films_that_nobody_has_rated():
    with data_file("movielens-latest-small/movies.csv").open(encoding="utf-8") as file:
        genres = {int(row["movieId"]): row["genres"].split("|") for row in csv.DictReader(file)}
    users, films, stars = movielens()
    is_new = films % 5 == 0
    training, test = rows((users, films, stars), ~is_new), rows((users, films, stars), is_new)
    plain, informed = (sw.Recommender.fit(*training, item_features=it) for it in (None, genres))
    assert informed.evaluate(*test).rmse < plain.evaluate(*test).rmse - 0.01

    informed = sw.Recommender.fit(*rows(training, training[2] >= 4)[:2], item_features=genres)
    liked = rows(test, test[2] >= 4)
    chance = np.random.default_rng(0).choice(np.unique(test[1]), len(liked[0]))
    wins = informed.predict(*liked[:2]).numpy() > informed.predict(liked[0], chance).numpy()
    assert wins.mean() > 0.6


def test_the_manual_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {
        "users": ["bob", "eve", "eve", "bob"],
        "items": ["Heat", "Heat", "Casino", "Up"],
        "ratings": [5, 5, 5, 1],
        "new_users": ["ann"],
        "new_items": ["Heat"],
    }
    page = (ROOT / "docs/recommender.md").read_text(encoding="utf-8")
    for block in re.findall(r"^```python\n(.*?)^```", page, re.M | re.S):
        exec(block, names)
    assert capsys.readouterr().out.split() == ["['Casino']"] * 2
    assert sw.Recommender.load("shop.safetensors").users() == ["bob", "eve", "ann"]
