import csv
import random
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from edge_device import RARELY, ask, fields, top
from edge_device import refusal as device_refusal

from support import DATA, example, refusal, split_archive, table, write

MOVIELENS = DATA / "movielens-latest-small"
HEADER = ("user", "item", "rating", "timestamp")
SMALL = ("--width", 16, "--epochs", 10)


def rows():
    """Each user likes one genre in six, and dislikes a few films of the others."""
    draw = random.Random(0)
    films = [
        (user, f"{genre}-{film}", rating)
        for user in range(100, 160)
        for genre, count, rating in ((user % 6, 12, 4.5), (draw.randrange(6), 2, 1.0))
        for film in draw.sample(range(20), count)
    ]
    times = draw.sample(range(10**9, 10**9 + 10**8), len(films))
    return [(*film, time) for film, time in zip(films, times, strict=True)]


ROWS = rows()


def train(content, *options):
    """What the trainer prints."""
    path = write("ratings.csv", content)
    return example("edge-trainer", path, "--model", "model", *SMALL, *options).stdout


def model_of(content, *options):
    train(content, *options, "--held-out", 1)
    return Path("model").read_bytes()


def hit_rates(output):
    """Quantised, in f32, and of the most popular."""
    return [float(rate) for rate in re.findall(r"([\d.]+)%", output.splitlines()[-1])]


@pytest.mark.long
@pytest.mark.skipif(not MOVIELENS.is_dir(), reason="STREWN_TEST_DATA has no MovieLens")
def test_movielens_beats_the_most_popular_and_loses_under_a_point_at_8_bits():
    options = ("--model", "model", "--titles", MOVIELENS / "movies.csv")
    output = example("edge-trainer", MOVIELENS / "ratings.csv", *options).stdout
    packed, exact, popular = hit_rates(output)
    assert packed > popular + 5
    assert abs(exact - packed) < 1
    with open(MOVIELENS / "ratings.csv") as file:
        ratings = sorted(csv.reader(file.readlines()[1:]), key=lambda row: int(row[3]))
    assert popular == pytest.approx(most_popular_hit_rate(ratings, 4), abs=0.006)
    star_wars = fields(ask("like 260", "like 1196", "top"))
    assert any("Return of the Jedi" in title for _, _, title in star_wars)


def most_popular_hit_rate(ratings, least):
    """Of rows in order of time, worked out apart from the trainer."""
    seen = {user: set() for user in sorted({row[0] for row in ratings})[4::5]}
    likes = dict.fromkeys(sorted({row[1] for row in ratings}), 0)
    for user, item, rating, _ in ratings:
        likes[item] += user not in seen and float(rating) >= least
    order, hits = sorted(likes, key=likes.get, reverse=True), []
    for user, item, rating, _ in (row for row in ratings if row[0] in seen):
        if float(rating) >= least and item not in seen[user]:
            unseen = (other for other in order if other not in seen[user])
            hits.append(item in [next(unseen) for _ in range(10)])
        seen[user].add(item)
    return 100 * sum(hits) / len(hits)


@pytest.mark.parametrize("bits", [8, 4])
def test_the_device_finds_a_genre_in_the_model(bits):
    packed, exact, popular = hit_rates(train(table(ROWS, HEADER), "--bits", bits))
    ordered = sorted(ROWS, key=lambda row: row[3])
    assert popular == pytest.approx(most_popular_hit_rate(ordered, 4), abs=0.006)
    assert min(packed, exact) > 3 * popular
    ask("like 2-0", "like 2-1", "like 2-2")
    assert {film[0] for film in top(5)} == {"2"}


def test_held_out_users_leave_no_trace_in_the_model():
    swapped = [(user, item, 5.5 - r if user % 5 == 4 else r, time) for user, item, r, time in ROWS]
    first = train(table(ROWS, HEADER), "--liked", 3), Path("model").read_bytes()
    second = train(table(swapped, HEADER), "--liked", 3), Path("model").read_bytes()
    assert hit_rates(first[0]) != hit_rates(second[0])
    assert first[1] == second[1]


def test_a_width_above_the_librarys_limit_is_cut_to_it():
    def model_with(width):
        source = write("ratings.csv", table(ROWS, HEADER))
        example("edge-trainer", source, "--model", "model", "--width", width, "--held-out", 1)
        return Path("model").read_bytes()

    assert model_with(1024) == model_with(256) != model_with(8)


def test_the_model_names_no_user():
    header, data = split_archive(model_of(table(ROWS, HEADER)))
    assert not any(data[slice(*header["histories.ids"]["data_offsets"])])
    assert not any(data[slice(*header["users.ids.bytes"]["data_offsets"])])


def test_an_item_that_nobody_liked_can_still_be_listed():
    train(table([*ROWS, (100, "flop", 1.0, 10**9)], HEADER))
    ask(*(f"skip {item}" for item in {row[1] for row in ROWS}), options=RARELY)
    assert top() == ["flop"]


def test_a_checkpoint_suits_any_model_of_the_same_items_and_no_other():
    train(table(ROWS, HEADER))
    ask("like 2-0", "like 2-1", "like 2-2")
    train(table(ROWS, HEADER), "--seed", 1, "--bits", 4)
    assert {film[0] for film in top(5)} == {"2"}
    train(table(ROWS, HEADER).replace("5-19", "5-20"))
    assert "it belongs to another model" in device_refusal("model", "user")


def test_tables_as_people_save_them_give_the_clean_model():
    def dated(time):
        return datetime.fromtimestamp(time, UTC).strftime("%Y/%m/%d %H:%M:%S")

    def zoned(place):
        zone = timezone(timedelta(minutes=30 * (place % 41 - 20)))
        return datetime.fromtimestamp(10**9 + place / 2, zone).isoformat()

    clean = model_of(table(ROWS, HEADER))
    in_order = sorted(ROWS, key=lambda row: row[3])
    for content, *options in [
        ["\ufeff" + table(ROWS, ("userId", "movieId", "Rating", "TIME"), lineterminator="\r\n")],
        ["Our ratings\n\n" + table(ROWS, HEADER, delimiter=";").replace(".", ",") + ";;;\n\n"],
        [table([row[::-1] for row in ROWS[::-1]], HEADER[::-1], delimiter="\t")],
        [table(ROWS, HEADER).replace(",", " , ")],
        [table([(*row[:3], dated(row[3])) for row in ROWS], (*HEADER[:3], "date"))],
        [table([(*row[:3], zoned(n)) for n, row in enumerate(in_order)][::-1], HEADER)],
        [table([row[:3] for row in in_order], HEADER[:3])],
        [table(ROWS, "abcd"), *["--user", "a", "--item", "b", "--rating", "c", "--time", "d"]],
    ]:
        assert model_of(content, *options) == clean, content[:100]


def test_ids_that_a_data_frame_made_floats_are_whole_numbers():
    numbered = [(user, int(item.replace("-", "")), *rest) for user, item, *rest in ROWS]
    floats = [(float(user), float(item), *rest) for user, item, *rest in numbered]
    assert model_of(table(floats, HEADER)) == model_of(table(numbered, HEADER))


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize(
    "mangled",
    ["9.78044E+12", "9,78E+12", "1e+16", "9.78e+12", "9007199254740992.0", "1-Mar", "#N/A", "NaN"],
)
def test_ids_that_a_spreadsheet_rewrote_are_refused(column, mangled):
    row = f"{mangled};7" if column == "user" else f"7;{mangled}"
    source = write("ratings.csv", f"user;item\n12e45;9007199254740991.0\n{row}\n")
    assert f'line 3: the {column} "{mangled}"' in refusal("edge-trainer", source)


@pytest.mark.parametrize("gap", ["NA", "NULL", "nan", "None"])
def test_a_missing_id_among_numbers_is_refused_and_among_words_is_a_name(gap):
    for column, row in {"user": f"{gap},7", "item": f"7,{gap}"}.items():
        source = write("ratings.csv", f"user,item\n1,2\n{row}\n")
        assert f'line 3: the {column} "{gap}"' in refusal("edge-trainer", source)
    renamed = [(user, gap if item == "0-0" else item, *rest) for user, item, *rest in ROWS]
    assert "48 users'" in train(table(renamed, HEADER))


def test_round_ids_as_r_writes_them_are_whole_numbers():
    def model_with(names):
        rows = [(user, names.get(item, item), *rest) for user, item, *rest in ROWS]
        return model_of(table(rows, HEADER))

    plain = model_with({"0-0": "100000", "0-1": "12000000"})
    assert model_with({"0-0": "1e+05", "0-1": "1.2e+07"}) == plain


def test_without_ratings_every_row_is_a_like():
    assert "48 users' 672 ratings" in train(table([row[:2] for row in ROWS], HEADER[:2]))
    assert "48 users' 672 ratings" in train(table([(*row[:2], 0.1) for row in ROWS], HEADER[:3]))


def test_titles_are_put_on_one_line_and_cut_between_characters():
    titles = [("0-0", 'A "film",\n\tof sorts'), ("0-1", "x" + "é" * 50), ("unrated", "?")]
    train(table(ROWS, HEADER), "--titles", write("titles.csv", table(titles, ("id", "Title"))))
    likes = [f"like 0-{film}" for film in range(2, 12)]
    shown = {film: title for film, _, title in fields(ask(*likes, "top 100")) if title}
    assert shown == {"0-0": 'A "film", of sorts', "0-1": "x" + "é" * 39}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "ratings.csv is empty"),
        ("user,item\n", [], "ratings.csv has no ratings"),
        ("who,what\n1,2\n", [], 'no column is named "user"; the columns are "who", "what"'),
        ("user,what\n1,2\n", [], 'no column is named "item"'),
        ("user,item\n1,2\n", ["--liked", 3], 'no column is named "rating"'),
        ("user,item\n1,2\n,3\n", [], "line 3: the user is missing"),
        (f"user,item\n1,{'x' * 129}\n", [], "has over 128 bytes"),
        ("user,item,rating\n1,2,nan\n", [], 'line 2: "nan" is not a rating'),
        ('user,item,rating\n1,2,"1,200"\n', [], '"1,200" is not a rating, as 4.5 or 1200'),
        *(
            (f"user,item,date\n1,2,{date}\n", [], f'"{date}" is not a number, or a date as')
            for date in ("01/02/2026", "01-02-26", "2026-02-30", "2026-01-02 1:00 PM")
        ),
        ("user,item\n1,2\n", [], "too few likes"),
        (table(ROWS, HEADER), ["--liked", 6], "too few likes"),
        (table(ROWS, HEADER), ["--liked", "good"], "--liked takes a number"),
        (table(ROWS, HEADER), ["--bits", 5], "--bits is 8 or 4"),
        (table(ROWS, HEADER), ["--titles", "ratings.csv"], 'no column is named "title"'),
        (table(ROWS, HEADER), ["--model", "./ratings.csv"], "the model would overwrite"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named_and_writes_nothing(content, options, message):
    assert message in refusal("edge-trainer", write("ratings.csv", content), *options)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"ratings.csv": content}
