"""`train`, `evaluate`, `predict` and `recommend` with users and items."""

import pytest
from samples import (
    answers,
    column,
    done,
    error_of,
    figures,
    films,
    genre,
    plays,
    ratings,
    table,
    trained,
    write,
)

import strewn as sw

PLAYS = table(plays(), "user,item")
RATINGS = table(ratings(), "userId,movieId,rating")


def genres(*words):
    return [genre(item) for item in column("item", "recommend", *words)]


@pytest.mark.parametrize(
    ("content", "flags", "kind"),
    [
        (PLAYS, [], 'implicit feedback, with user in "user", item in "item"'),
        (RATINGS, [], 'ratings, with user in "userId", item in "movieId", rating in "rating"'),
        (RATINGS, ["--implicit"], 'implicit feedback, with user in "userId", item in "movieId"\n'),
        (RATINGS, ["--liked", 4], "implicit feedback"),
    ],
    ids=["plays", "ratings", "implicit", "liked"],
)
def test_it_says_what_it_trains(content, flags, kind):
    notes = done("train", write("t.csv", content), "-o", "m.safetensors", *flags).stderr
    assert f"training a recommender from {kind}" in notes
    assert f"is a recommender from {kind.split(',')[0]} with 90 users and 60 items" in notes


def test_its_lists_are_the_librarys(recommender):
    users, items = zip(*plays(), strict=True)
    expected = sw.Recommender.fit(users, [str(item) for item in items]).recommend("u1", 5)
    rows = answers("recommend", recommender, "u1", "-k", 5)
    assert [(row["rank"], row["item"]) for row in rows] == list(enumerate(expected, 1))
    assert {genre(item) for item in expected} == {1}


def test_users_come_from_a_table_or_from_the_model(recommender):
    everyone = answers("recommend", recommender, "--all", "-k", 1000)
    assert len(everyone) == 90 * 50
    assert not {(row["user"], int(row["item"])) for row in everyone} & set(plays())
    asked = answers("recommend", recommender, "--users", "-", "-k", 1000, input="user\nu0\nu1\n")
    assert asked == everyone[:100]


def test_a_stranger_gets_a_list_and_a_note(recommender):
    result = done("recommend", recommender, "nobody")
    assert len(result.stdout.splitlines()) == 11
    assert 'the model lacks the user "nobody"; a stranger gets the popular items' in result.stderr


def test_a_new_users_items_and_similar_items(recommender):
    assert genres(recommender, "--has", 2, 5, 8, "-k", 5) == [2] * 5
    assert genres(recommender, "--similar", 0, 1, "-k", 3) == [0, 0, 0, 1, 1, 1]
    assert 'lacks the item "99"' in error_of("recommend", recommender, "--similar", 99)
    assert "no items are left" in error_of("recommend", recommender, "--has", 99)


def test_candidates_and_titles(recommender):
    flags = ("--candidates", write("c.csv", "id\n0\n3\n99\n"), "--titles", write("f.csv", films()))
    titles = column("title", "recommend", recommender, "u1", *flags)
    assert sorted(titles) == ["Film 0, The", "Film 3, The"]


def test_ratings_are_predicted(rater):
    source = write("pairs.csv", "user,item,when\nu0,3,a\nu0,4,b\n")
    high, low = answers("predict", rater, source, "--keep", "when")
    assert (high["when"], high["user"], high["item"]) == ("a", "u0", "3")
    assert (high["rating"], low["rating"]) == pytest.approx((4.5, 1.5), abs=0.6)


def test_held_out_figures_stand_beside_their_baselines():
    found = figures("train", write("t.csv", RATINGS), "--hold-out", 0.2, "-k", 5)
    assert 450 < found["events"] < 630
    assert found["rmse"] < 0.7
    assert found["baseline_rmse"] == pytest.approx(2**0.5, abs=0.1)
    assert found["ndcg@5"] > 1.5 * found["baseline_ndcg@5"]


def test_a_low_rating_is_no_liking():
    model = trained(RATINGS, "--liked", 4)
    rated = {str(film) for user, film, _ in ratings() if user == "u2"}
    assert genres(model, "u2", "-k", 3) == [2] * 3
    assert not rated & set(column("item", "recommend", model, "u2", "-k", 60))
    test = write("test.csv", "user,item,rating\nu0,3,5\nu0,4,1\n")
    assert "pass --liked" in error_of("evaluate", model, test)
    assert figures("evaluate", model, test, "--liked", 4)["events"] == 1


def test_weights_count():
    mixed = [("x", film, 20 if genre(film) else 0) for film in (0, 3, 6, 9, 12, 1, 4, 7)]
    model = trained(table([(*row, 1) for row in plays()] + mixed, "user,item,plays"))
    assert genres(model, "x", "-k", 3) == [1] * 3


def test_an_item_with_features_needs_no_events():
    flags = ("--item-features", write("films.csv", films(range(63))))
    notes = done("train", write("t.csv", PLAYS), "-o", "m.safetensors", *flags).stderr
    assert 'features of 63 items in "genres"; nearly every row differs in "title"' in notes
    new = write("new.csv", films(range(60, 63)))
    assert genres("m.safetensors", "u0", "u1", "u2", "--candidates", new, "-k", 1) == [0, 1, 2]

    later = write("later.csv", films(range(63, 66)))
    done("train", "--from", "m.safetensors", "--item-features", later, "-o", "n.safetensors")
    assert genres("n.safetensors", "u0", "u1", "u2", "--candidates", later, "-k", 1) == [0, 1, 2]


def test_a_user_with_features_needs_no_events():
    users = table([(f"u{user}", f"club {user % 3}", "x") for user in range(93)], "id,club,other")
    flags = ("--user-features", write("users.csv", users), "--user-feature-columns", "club")
    assert genres(trained(PLAYS, *flags), "u90", "u91", "u92", "-k", 1) == [0, 1, 2]


def test_spellings_of_a_feature_are_one():
    clean = trained(PLAYS, "--item-features", write("f.csv", films())).read_bytes()
    spelt = films().replace("Comedy|", "COMEDY. | ", 1)
    assert trained(PLAYS, "--item-features", write("f.csv", spelt)).read_bytes() == clean


def test_features_of_other_ids_are_refused():
    flags = ("--item-features", write("f.csv", films(range(100, 160))), "-o", "m.safetensors")
    assert "describes none of the items" in error_of("train", write("t.csv", PLAYS), *flags)


def test_a_model_goes_on_to_a_new_user(recommender):
    model = trained("user,item\nann,2\nann,5\nann,8\n", "--from", recommender)
    assert genres(model, "ann", "-k", 3) == [2] * 3


def test_a_row_that_the_library_refuses_is_named_by_its_line():
    sw.Recommender.fit([1, 1, 2], [1, 2, 2]).save("integers.safetensors")
    source = write("t.csv", "user,item\n\n1,1\nann,2\n")
    message = error_of("train", source, "--from", "integers.safetensors", "-o", "m.safetensors")
    assert message.startswith("t.csv, line 4: the user is")
