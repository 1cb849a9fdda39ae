"""The program that runs on the device. Tests marked long look into its process, so they hold
neither under an emulator nor under sanitizers."""

import os
import random
import re
import time
from pathlib import Path

import pytest
from edge_device import (
    ask,
    converse,
    counts,
    device,
    fields,
    numbers,
    packed_row,
    started,
    texts,
    top,
    write_archive,
    write_model,
)

from support import split_archive, write

GENRES = ("folk", "jazz", "pop", "rock")
START = [0, 0, 0.5, 0, 0, 0, 0.25]  # most people like pop
RARELY = ("--save-every", "1000000")


def vector_of(genre, draw):
    noise = [draw.randint(-12, 12) / 64 for _ in START]
    return [value + (column == GENRES.index(genre)) for column, value in enumerate(noise)]


DRAW = random.Random(0)
SONGS = {f"{genre} {n:02}": vector_of(genre, DRAW) for genre in GENRES for n in range(50)}


def write_songs(start=START, **others):
    write_model(list(SONGS), [packed_row(row) for row in SONGS.values()], start, **others)


@pytest.fixture(autouse=True)
def _songs(_in_empty_folder):
    write_songs()


def genres_of(ids):
    return {song.split()[0] for song in ids}


def feedback(count, ids=tuple(SONGS)):
    draw = random.Random(1)
    return [f"{draw.choice(['like', 'dislike', 'skip'])} {draw.choice(ids)}" for _ in range(count)]


def test_the_demo_learns_its_listener():
    lines = device().stdout.splitlines()
    assert float(re.match(r"(\d+)% of 100 plays liked", lines[-1])[1]) >= 70
    assert {line.split("-")[0] for line in lines[-6:-1]} <= {"jazz", "tango"}


def test_a_new_user_gets_the_largest_dot_products_with_the_start():
    write_songs(titles=texts([song.upper() + " é" for song in SONGS]))
    scores = {
        song: sum(a * b for a, b in zip(row, START, strict=True)) for song, row in SONGS.items()
    }
    best = sorted(SONGS, key=scores.get, reverse=True)[:100]
    expected = [f"{song}\t{scores[song]:.4f}\t{song.upper()} é" for song in best]
    assert ask("top 100", "top") == [*expected, "ok", *expected[:10], "ok"]


def test_likes_bring_similar_items_and_the_list_follows_a_change_of_mood():
    assert genres_of(top()) == {"pop"}
    ask(*(f"like jazz {n:02}" for n in range(5)))
    assert genres_of(top()) == {"jazz"}
    ask(*(f"like rock {n:02}" for n in range(5)))
    assert genres_of(top()) == {"rock"}


def test_dislikes_drive_similar_items_away_and_skips_do_not():
    before = top(30)
    ask(*(f"skip {song}" for song in before[:10]))
    assert top(20) == before[10:]
    assert genres_of(top(40)) == {"pop"}
    ask(*(f"dislike {song}" for song in before[10:]))
    assert sum(song.startswith("pop") for song in top(20)) < 10


def test_each_item_is_listed_until_it_is_seen():
    ids = list(SONGS)
    ask(*(f"like {song}" for song in ids[3:] * 2), options=RARELY)
    assert sorted(top()) == ids[:3]
    ask(*(f"skip {song}" for song in ids[:3]))
    assert ask("top") == ["ok"]
    assert counts(ask("status"))["seen"] == 200


def test_a_new_item_scores_as_the_mean_of_similar_ones_and_can_be_liked():
    model = Path("model").read_bytes()
    ask("add new pop | pop 01 | pop 02", "add Ünö|jazz 01", "add third | Ünö | jazz 02")
    rows = fields(ask("top 100"))
    scores = {song: float(score) for song, score, _ in rows}
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert scores["new pop"] == pytest.approx((scores["pop 01"] + scores["pop 02"]) / 2, abs=0.003)
    ask(*["like Ünö"] * 5)
    assert genres_of(top(51)) == {"jazz", "third"}
    assert Path("model").read_bytes() == model


def test_added_items_have_a_limit():
    lines = ask(*(f"add {n} | pop 01" for n in range(10001)), "status", options=RARELY, status=1)
    assert lines[9999:10001] == ["ok", "error: 10000 items were added: train a new model"]
    assert counts(ask("status"))["added"] == 10000


def test_commands_as_people_type_them_give_the_clean_result():
    clean = ask("like jazz 01", "add x | pop 01 | pop 02", "top 3", files=("model", "clean"))
    typed = ["\ufeffLIKE  jazz 01 \r", "", " \t\r", " Add\tx|pop 01|  pop 02 | ", "Top 3\r"]
    assert ask(*typed) == clean
    assert Path("user").read_bytes() == Path("clean").read_bytes()


def test_a_bad_command_is_named_and_changes_nothing():
    problems = {
        "like jazz": 'no item has the id "jazz"',
        "like jazz 011": 'no item has the id "jazz 011"',
        "like %s%n": 'no item has the id "%s%n"',
        "skip": 'no item has the id ""',
        "love jazz 01": "the commands are top",
        "save elsewhere": "the commands are top",
        "add x": "write add ID | SIMILAR",
        "add | pop 01": "write add ID | SIMILAR",
        "add x" + " | pop 01" * 9: "with 1 to 8 similar items",
        "add x | pop 01 | y": 'no item has the id "y"',
        "add pop 02 | pop 01": "an item has that id already",
        "add a\tb | pop 01": "an id holds no tab",
        f"add {'x' * 129} | pop 01": "an id has at most 128 bytes",
        "like jazz 01\0": "a zero byte is not text",
        "like jazz 01" + " " * 5000 + "x": "a line has at most 2048 bytes",
    } | {f"top {k}": "from 1 to 100" for k in ("0", "101", "-1", "2.5", "ten", "9" * 30)}
    before = ask("top")
    lines = ask(*problems, "top", status=1)
    assert lines[len(problems) :] == before
    for line, message in zip(lines, problems.values(), strict=False):
        assert re.match(f"error: .*{re.escape(message)}", line)
    assert ask("top") == before


def test_killed_at_any_moment_it_goes_on_as_if_it_never_was():
    commands = feedback(3000)
    commands[::7] = [f"add new {n} | jazz 01" for n in range(len(commands[::7]))]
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
        converse(process, *feedback(8), last)
    assert counts(ask("status"))["feedback"] == kept


def test_feedback_that_could_not_be_saved_is_saved_later():
    with started() as process:
        converse(process, "status")
        os.remove("user")
        os.mkdir("user")
        process.stdin.write("like jazz 01\n")
        assert process.stdout.readline().startswith("error: done, but not saved: ")
        os.rmdir("user")
        converse(process, "like jazz 02")
    assert counts(ask("status"))["feedback"] == 2


def test_a_checkpoint_serves_one_process_at_a_time_under_any_name():
    os.symlink("user", "link")
    with started() as process:
        converse(process, "like jazz 01")
        for name in ("user", "link"):
            assert "checkpoint: another process is using it" in refusal("model", name)
        converse(process, "like jazz 02")
    assert counts(ask("like jazz 03", "status", files=("model", "link")))["feedback"] == 3
    assert sorted(os.listdir()) == ["link", "model", "user"]


def test_control_characters_break_no_answer():
    write_model(["a"], [packed_row(START)], START, titles=texts(["x\ty\nok\x1b[2J\x9bz"]))
    lines = ask("top", "like \x1b[2J", "add \x1b | a", status=1)
    assert fields(lines)[0][2] == "x y ok [2J z"
    assert lines[2] == 'error: no item has the id " [2J"'
    assert "control character" in lines[3]


def refusal(*files):
    """The message for files that cannot be used, which stay as they were."""
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = device(*files, input="like jazz 01\n", status=1)
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    return result.stderr


def test_wrong_files_and_arguments_are_named():
    ask("like jazz 01")
    write("cut", Path("user").read_bytes()[:-1])
    assert "cannot read absent" in refusal("absent", "user")
    assert "cannot write absent/user" in refusal("model", "absent/user")
    assert "model: the file holds no recommender" in refusal("user", "model")
    assert "checkpoint: the file is damaged, or of another kind" in refusal("model", "model")
    assert "cannot read cut" in refusal("model", "cut")
    assert "usage:" in refusal("model")
    assert "usage:" in refusal("model", "user", "--save-every", "0")
    write_songs(start=[1, *START[1:]])
    assert "checkpoint: it belongs to another model" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [
        {"ids": texts(["one"])},
        {"titles": numbers("I32", range(200))},
        {"start": numbers("F32", START[1:])},
        {"start": numbers("F32", [float("nan")] * 7)},
    ],
)
def test_a_damaged_model_is_refused(change):
    damage("model", change)
    assert "model: its tensors do not fit together" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [
        {"seen": numbers("I32", [200])},
        {"seen": numbers("I32", [-1])},
        {"seen": numbers("I32", [5, 5])},
        {"seen": numbers("I64", [])},
        {"added.seen": numbers("I32", [0])},
        {"added.ids": texts(["one"])},
        {"added.ids": ("U8", [0, 129], b"")},
        {"taste": numbers("F32", [float("inf")] * 7)},
        {"feedback_count": numbers("I64", [])},
    ],
)
def test_a_damaged_checkpoint_is_refused(change):
    ask("like jazz 01")
    damage("user", change)
    assert "checkpoint: the file is damaged" in refusal("model", "user")


def damage(name, change):
    header, data = split_archive(Path(name).read_bytes())
    metadata = header.pop("__metadata__")
    tensors = {
        key: (entry["dtype"], entry["shape"], data[slice(*entry["data_offsets"])])
        for key, entry in header.items()
    }
    write_archive(name, tensors | change, metadata)


def process_status(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return {line.split(":")[0]: line.split()[1] for line in lines if len(line.split()) > 1}


def permissions_of_model(process):
    maps = Path(f"/proc/{process.pid}/maps").read_text()
    return re.search(r" (\S+) \S+ \S+ \d+ +\S+/model\n", maps)[1]


def read_whole_model(process, ids):
    """Ranking reads every vector, and a page holds over 500 ids."""
    converse(process, "top", *(f"skip {one}" for one in ids[::500]))


def peak_beyond_the_mapping(process):
    """Of a process that has read the whole model. The mapping's own count of resident pages will
    not do: it falls, 2 MiB at a time, whenever the system moves or reclaims the file's pages."""
    return 1024 * int(process_status(process)["VmHWM"]) - os.path.getsize("model")


def work_done(process):
    """Clock ticks of CPU time, and how often the process was switched out."""
    ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return ticks, [count for name, count in process_status(process).items() if "switches" in name]


@pytest.mark.long
def test_a_million_items_need_little_memory_one_thread_and_no_cpu_when_idle(monkeypatch):
    # Meson has malloc fill each block, which would count pages that the program never touches.
    monkeypatch.delenv("MALLOC_PERTURB_", raising=False)
    draw = random.Random(3)
    rows = [packed_row([draw.uniform(-0.2, 0.2) for _ in range(64)]) for _ in range(1000)] * 1000
    rows[-2] = packed_row([1] * 64)
    ids = [f"{n:06}" for n in range(len(rows))]
    write_model(ids, rows, [0.1] * 64)
    with started(*RARELY) as process:
        assert converse(process, "top 1") == ["999998\t6.4000\t"]
        read_whole_model(process, ids)
        commands = [line for said in feedback(30, ids) for line in (said, "save", "top")]
        converse(process, "add new | 000001", *commands[:30])
        warm = counts(converse(process, "status"))["allocations"]
        assert counts(converse(process, *commands[30:], "status"))["allocations"] == warm

        assert permissions_of_model(process) == "r--s"
        assert peak_beyond_the_mapping(process) < 10_000_000
        assert process_status(process)["Threads"] == "1"

        while process_status(process)["State"] != "S":
            time.sleep(0.01)
        before = work_done(process)
        time.sleep(0.5)
        assert work_done(process) == before
    with started(*RARELY) as process:
        read_whole_model(process, ids)
        for first in range(0, 9990, 1110):
            converse(process, "top", *(f"add {n}+ | 000001" for n in range(first, first + 1110)))
        converse(process, "top", "save")
        assert peak_beyond_the_mapping(process) < 13_000_000
    with started(*RARELY) as process:
        read_whole_model(process, ids)
        converse(process, *(f"add last {n} | 9989+" for n in range(9)))
        assert counts(converse(process, "top", "save", "status"))["added"] == 10000
        assert peak_beyond_the_mapping(process) < 13_000_000
    os.remove("model")


def allocations(rounds):
    """Strewn's blocks, and the calls of malloc and its kin, which glibc's own profiler counts."""
    ids = [f"{n:04}" for n in range(2000)]  # so many that the list of seen items keeps growing
    write_model(ids, [packed_row(row) for row in SONGS.values()] * 10, START)
    commands = [line for said in feedback(rounds, ids) for line in (said, "top")]
    result = device(
        *("model", f"user {rounds}", *RARELY),
        input="\n".join(["add new | 0001", *commands, "status"]),
        env={**os.environ, "LD_PRELOAD": "libmemusage.so"},
    )
    calls = re.findall(r"alloc\|\S* +(\d+)", result.stderr)
    assert len(calls) == 3
    return counts(result.stdout.splitlines())["allocations"], sum(map(int, calls))


@pytest.mark.long
def test_once_warm_nothing_is_allocated_to_recommend_or_learn():
    assert allocations(600) == allocations(20)
