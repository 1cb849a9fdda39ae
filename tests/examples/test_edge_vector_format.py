"""The device on model files of the vector format. tests/compatibility has a released one."""

import random
import struct
from pathlib import Path

import pytest
from edge_device import (
    RARELY,
    ask,
    change_file,
    feedback,
    fields,
    numbers,
    refusal,
    texts,
    top,
    write_archive,
)

GENRES = ("folk", "jazz", "pop", "rock")
START = [0, 0, 0.5, 0, 0, 0, 0.25]  # most people like pop


def vector_of(genre, draw):
    noise = [draw.randint(-12, 12) / 64 for _ in START]
    return [value + (column == GENRES.index(genre)) for column, value in enumerate(noise)]


DRAW = random.Random(0)
SONGS = {f"{genre} {n:02}": vector_of(genre, DRAW) for genre in GENRES for n in range(50)}


def packed_row(values):
    """At 8 bits, in steps of 1/64 from -2, so that such values are exact."""
    return bytes(round(64 * (value + 2)) for value in values) + struct.pack("<ff", 1 / 64, -2)


@pytest.fixture(autouse=True)
def _songs(_in_empty_folder):
    vectors = "U8", [len(SONGS), len(START) + 8], b"".join(map(packed_row, SONGS.values()))
    tensors = {"vectors": vectors, "ids": texts(SONGS), "start": numbers("F32", START)}
    write_archive("model", tensors, {"strewn.quantized.vectors": f"8 {len(START)}"})


def test_a_new_user_gets_the_largest_dot_products_with_the_start():
    scores = {
        song: sum(a * b for a, b in zip(row, START, strict=True)) for song, row in SONGS.items()
    }
    best = sorted(SONGS, key=scores.get, reverse=True)[:100]
    assert ask("top 100") == [*(f"{song}\t{scores[song]:.4f}\t" for song in best), "ok"]


def test_a_new_item_scores_as_the_mean_of_similar_ones_and_can_be_liked():
    ask("add new pop | pop 01 | pop 02", "add Ünö|jazz 01", "add third | Ünö | jazz 02")
    scores = {song: float(score) for song, score, _ in fields(ask("top 100"))}
    assert scores["new pop"] == pytest.approx((scores["pop 01"] + scores["pop 02"]) / 2, abs=0.003)
    ask(*["like Ünö"] * 5)
    assert {song.split()[0] for song in top(51)} == {"jazz", "third"}


def test_a_restart_changes_nothing():
    commands = ["add new | jazz 01", *feedback(40, [*SONGS, *["new"] * 20])]
    ask(*commands[:20], options=RARELY)
    ask(*commands[20:], options=RARELY)
    ask(*commands, files=("model", "unbroken"), options=RARELY)
    assert Path("user").read_bytes() == Path("unbroken").read_bytes()


def test_the_checkpoint_of_another_model_is_refused():
    ask("like jazz 01")
    change_file("model", start=numbers("F32", [1, *START[1:]]))
    assert "checkpoint: it belongs to another model" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [
        {"ids": texts(["one"])},
        {"start": numbers("F32", START[1:])},
        {"start": numbers("F32", [float("nan")] * 7)},
    ],
)
def test_a_damaged_model_is_refused(change):
    change_file("model", **change)
    assert "model: its tensors do not fit together" in refusal("model", "user")


@pytest.mark.parametrize(
    "change",
    [{"taste": numbers("F32", [float("inf")] * 7)}, {"added.ids": ("U8", [1, 128], bytes(128))}],
)
def test_a_damaged_checkpoint_is_refused(change):
    ask("like jazz 01")
    change_file("user", **change)
    assert "checkpoint: the file is damaged" in refusal("model", "user")
