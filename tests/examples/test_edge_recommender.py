"""The program that runs on the device, with the model of its demo."""

import os
import random
import re
import time
from pathlib import Path

import pytest
from edge_device import (
    RARELY,
    ask,
    change_file,
    converse,
    counts,
    device,
    feedback,
    fields,
    numbers,
    refusal,
    started,
    texts,
    top,
)

from support import write

GENRES = "blues choral disco folk funk jazz metal opera reggae tango".split()  # noqa: SIM905
SONGS = [f"{genre}-{n:03}" for genre in GENRES for n in range(200)]


@pytest.fixture(scope="module")
def demo():
    return device().stdout.splitlines()


@pytest.fixture(autouse=True)
def _songs(_in_empty_folder, demo):
    write("model", Path(demo[0].removeprefix("The model is ")).read_bytes())


def genres_of(ids):
    return {song.split("-")[0] for song in ids}


def scores_of_the_best():
    return {song: float(score) for song, score, _ in fields(ask("top 100"))}


def test_the_demo_learns_its_listener(demo):
    assert float(re.match(r"(\d+)% of 100 plays liked", demo[-1])[1]) >= 70
    assert genres_of(demo[-6:-1]) <= {"jazz", "tango"}


def test_a_new_user_gets_the_popular_items_with_their_titles():
    change_file("model", titles=texts([song.upper() + " é" for song in SONGS]))
    lines = ask("top 100", "top")
    assert lines[100:] == ["ok", *lines[:10], "ok"]
    assert all(title == song.upper() + " é" for song, _, title in fields(lines))
    assert lines[0].startswith("disco-000\t1.0000\t")
    assert {f"{genre}-000" for genre in GENRES} <= set(top(20))


def test_likes_bring_similar_items_and_the_list_follows_a_change_of_mood():
    ask(*(f"like jazz-{n:03}" for n in range(5)))
    assert genres_of(top()) == {"jazz"}
    ask(*(f"like metal-{n:03}" for n in range(5)))
    assert genres_of(top(1)) == {"metal"}
    ask(*(f"like metal-{n:03}" for n in range(5, 20)))
    assert genres_of(top()) == {"metal"}


@pytest.mark.parametrize("likes", [[], ["like jazz-001", "like disco-001"]])
def test_dislikes_drive_similar_items_away_and_skips_do_not(likes):
    others = SONGS[SONGS.index("disco-020") :][:15]
    ask(*likes)
    listed = top()
    assert listed[0] == "disco-000"
    ask(*(f"skip {song}" for song in others))
    assert top() == listed
    ask(*(f"dislike {song}" for song in others))
    assert "disco" not in genres_of(top(5))


def test_each_item_is_listed_until_it_is_seen():
    ask("add new | jazz-001", *(f"like {song}" for song in SONGS[3:] * 2), options=RARELY)
    assert sorted(top()) == [*SONGS[:3], "new"]
    ask(*(f"skip {song}" for song in top()))
    assert ask("top") == ["ok"]
    assert counts(ask("status"))["seen"] == 2001


def test_a_new_item_scores_as_the_mean_of_similar_ones():
    ask("like jazz-001", "like folk-001", "dislike jazz-002")
    first, *_, second, third = top(50)
    padding = [f"add {n} | metal-001" for n in range(100)]
    ask(f"add one | {first} | {second}", *padding, f"add two | one | {third}", options=RARELY)
    scores = scores_of_the_best()
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert scores["one"] == pytest.approx((scores[first] + scores[second]) / 2, abs=1e-4)
    assert scores["two"] == pytest.approx((scores["one"] + scores[third]) / 2, abs=1e-4)


def test_a_like_of_a_new_item_counts_for_its_similar_ones_and_theirs_for_it():
    model = Path("model").read_bytes()
    ask("add Ünö|jazz-001", "add third | Ünö | jazz-002", "add sequel | metal-001", "like third")
    assert genres_of(top(20)) == {"jazz", "Ünö"}
    ask(*["like metal-001"] * 5)
    assert "sequel" in top(2)
    ask(*["like metal-001"] * 20)
    assert "Ünö" not in top()
    assert Path("model").read_bytes() == model


def test_added_items_have_a_limit():
    lines = ask(*(f"add {n} | folk-001" for n in range(10001)), "status", options=RARELY, status=1)
    assert lines[9999:10001] == ["ok", "error: 10000 items were added: train a new model"]
    assert counts(ask("status"))["added"] == 10000


def test_commands_as_people_type_them_give_the_clean_result():
    clean = ask("like jazz-001", "add x | folk-001 | folk-002", "top 3", files=("model", "clean"))
    typed = ["\ufeffLIKE  jazz-001 \r", "", " \t\r", " Add\tx|folk-001|  folk-002 | ", "Top 3\r"]
    assert ask(*typed) == clean
    assert Path("user").read_bytes() == Path("clean").read_bytes()


def test_a_bad_command_is_named_and_changes_nothing():
    problems = {
        "like jazz": 'no item has the id "jazz"',
        "like jazz-0011": 'no item has the id "jazz-0011"',
        "like %s%n": 'no item has the id "%s%n"',
        "skip": 'no item has the id ""',
        "love jazz-001": "the commands are top",
        "save elsewhere": "the commands are top",
        "add x": "write add ID | SIMILAR",
        "add | folk-001": "write add ID | SIMILAR",
        "add x" + " | folk-001" * 9: "with 1 to 8 similar items",
        "add x | folk-001 | y": 'no item has the id "y"',
        "add folk-002 | folk-001": "an item has that id already",
        "add a\tb | folk-001": "an id holds no tab",
        f"add {'x' * 129} | folk-001": "an id has at most 128 bytes",
        "like jazz-001\0": "a zero byte is not text",
        "like jazz-001" + " " * 5000 + "x": "a line has at most 2048 bytes",
    } | {f"top {k}": "from 1 to 100" for k in ("0", "101", "-1", "2.5", "ten", "9" * 30)}
    before = ask("top")
    lines = ask(*problems, "top", status=1)
    assert lines[len(problems) :] == before
    for line, message in zip(lines, problems.values(), strict=False):
        assert re.match(f"error: .*{re.escape(message)}", line)
    assert ask("top") == before


def test_killed_at_any_moment_it_goes_on_as_if_it_never_was():
    commands = feedback(3000, SONGS)
    commands[::7] = [f"add new {n} | jazz-001" for n in range(len(commands[::7]))]
    draw, done = random.Random(2), 0
    for _ in range(20):
        with started() as process:
            process.stdin.write("".join(f"{line}\n" for line in commands[done : done + 140]))
            answers = [process.stdout.readline() for _ in range(draw.randrange(4))]
            time.sleep(draw.random() / 200)
            process.kill()
            answers += process.stdout.readlines()
        assert set(answers) <= {"ok\n"}
        state = counts(ask("status"))
        assert state["feedback"] + state["added"] - done - len(answers) in (0, 1)
        done = state["feedback"] + state["added"]
    ask(*commands[:done], files=("model", "unbroken"), options=RARELY)
    assert Path("user").read_bytes() == Path("unbroken").read_bytes()


@pytest.mark.parametrize(("last", "kept"), [("status", 6), ("save", 8)])
def test_rarer_checkpoints_lose_only_what_came_after_the_last(last, kept):
    with started("--save-every", "3") as process:
        converse(process, *feedback(8, SONGS), last)
    assert counts(ask("status"))["feedback"] == kept


def test_feedback_that_could_not_be_saved_is_saved_later():
    with started() as process:
        converse(process, "status")
        os.remove("user")
        os.mkdir("user")
        process.stdin.write("like jazz-001\n")
        assert process.stdout.readline().startswith("error: done, but not saved: ")
        os.rmdir("user")
        converse(process, "like jazz-002")
    assert counts(ask("status"))["feedback"] == 2


def test_a_checkpoint_serves_one_process_at_a_time_under_any_name():
    os.symlink("user", "link")
    with started() as process:
        converse(process, "like jazz-001")
        for name in ("user", "link"):
            assert "checkpoint: another process is using it" in refusal("model", name)
        converse(process, "like jazz-002")
    assert counts(ask("like jazz-003", "status", files=("model", "link")))["feedback"] == 3
    assert sorted(os.listdir()) == ["link", "model", "user"]


def test_control_characters_break_no_answer():
    change_file("model", titles=texts(["x\ty\nok\x1b[2J\x9bz"] * len(SONGS)))
    lines = ask("top 1", "like \x1b[2J", "add \x1b | jazz-001", status=1)
    assert fields(lines)[0][2] == "x y ok [2J z"
    assert lines[2] == 'error: no item has the id " [2J"'
    assert "control character" in lines[3]


def test_wrong_files_and_arguments_are_named():
    ask("like jazz-001")
    write("cut", Path("user").read_bytes()[:-1])
    assert "cannot read absent" in refusal("absent", "user")
    assert "cannot write absent/user" in refusal("model", "absent/user")
    assert "model: the file holds no recommender" in refusal("user", "model")
    assert "checkpoint: the file is damaged, or of another kind" in refusal("model", "model")
    assert "cannot read cut" in refusal("model", "cut")
    assert "usage:" in refusal("model")
    assert "usage:" in refusal("model", "user", "--save-every", "0")
    change_file("model", fingerprint=numbers("I64", [1]))
    assert "checkpoint: it belongs to another model" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [
        {"ids": texts(["one"])},
        {"titles": numbers("I32", range(2000))},
    ],
)
def test_a_damaged_model_is_refused(change):
    change_file("model", **change)
    assert "model: its tensors do not fit together" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [
        {"seen": numbers("I32", [2000])},
        {"seen": numbers("I32", [-1])},
        {"seen": numbers("I32", [5, 5])},
        {"seen": numbers("I64", [])},
        {"added.seen": numbers("I32", [1])},
        {"added.ids": texts(["one"])},
        {"added.ids": ("U8", [1, 129], bytes(129))},
        {"recent": numbers("I32", [2001, 0])},
        {"recent": numbers("I32", [5, 2])},
        {"recent": numbers("I32", [5])},
        {"recent": numbers("I32", [5, 0] * 33)},
        {"added.similar": numbers("I32", [2000] * 8)},
        {"added.similar": numbers("I32", [-1] * 8)},
        {"added.similar": numbers("I32", [])},
        {"feedback_count": numbers("I64", [])},
    ],
)
def test_a_damaged_checkpoint_is_refused(change):
    ask("add new | jazz-001")
    change_file("user", **change)
    assert "checkpoint: the file is damaged" in refusal("model", "user")
