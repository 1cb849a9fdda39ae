"""What the jobs do to files: a ready-made model's, and those that they read."""

import os
import pty
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, finished, sections, strewn
from samples import column, embedder, error_of, films, plays, table, tickets, trained, write

import strewn as sw


@pytest.mark.parametrize("bits", [8, 4])
def test_quantize_gives_what_training_with_bits_does(bits, classifier, recommender):
    for model, content in [
        (classifier, table(tickets())),
        (recommender, table(plays(), "user,item")),
    ]:
        strewn("quantize", model, "small.safetensors", "--bits", bits)
        assert f"{bits}-bit" in strewn("inspect", "small.safetensors")
        assert (
            Path("small.safetensors").read_bytes() == trained(content, "--bits", bits).read_bytes()
        )


def test_quantize_keeps_what_lies_beside_a_model(recommender):
    archive = sw.Archive.load(recommender)
    archive.set_tensor("prices", np.ones((1000, 16), np.float32))
    archive.save("more.safetensors")
    strewn("quantize", "more.safetensors", "small.safetensors")
    assert np.asarray(sw.load("small.safetensors")["prices"]).sum() == 16000
    assert len(column("item", "recommend", "small.safetensors", "u0")) == 10
    assert "chooses its own tables" in error_of(
        "quantize", recommender, "x.safetensors", "--table", "a"
    )


def test_inspect_says_what_a_model_is(rater):
    expected = [["a recommender from ratings with 90 users and 60 items"]]
    assert sections(strewn("inspect", rater))["Model"] == expected


def test_a_model_of_another_kind_is_named(classifier, recommender):
    assert "is a text classifier with 3 labels" in error_of("recommend", classifier, "u0")
    assert "which takes no --query" in error_of("predict", recommender, "-q", "pin")
    source = write("t.csv", table(tickets()))
    assert "cannot use t.csv as the model" in error_of("evaluate", source, classifier)
    assert "must end in .safetensors" in error_of("train", source, "-o", "other.csv")


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("train t.csv", "t.csv"),
        ("train -", "t.csv"),
        ("train e.csv --test t.csv", "t.csv"),
        ("train t.csv --from c", "c"),
        ("train t.csv --embedder embedder", "embedder/model.safetensors"),
        ("train e.csv --item-features f.csv", "f.csv"),
        ("predict c t.csv", "t.csv"),
        ("predict c t.csv", "c"),
        ("recommend r --users e.csv", "e.csv"),
        ("recommend r u0 --candidates f.csv", "f.csv"),
        ("recommend r u0 --titles f.csv", "f.csv"),
        ("embed embedder t.csv", "embedder/tokenizer.json"),
    ],
)
def test_an_output_that_is_an_input_is_refused(words, victim, classifier, recommender):
    embedder()
    shutil.copy(classifier, "c")
    shutil.copy(recommender, "r")
    write("e.csv", table(plays(), "user,item"))
    write("f.csv", films())
    with open(write("t.csv", table(tickets()))) as texts:
        os.symlink(victim, "out.safetensors")
        before = Path(victim).read_bytes()
        assert "cannot be undone" in error_of(*words.split(), "-o", "out.safetensors", stdin=texts)
    assert Path(victim).read_bytes() == before


def test_standard_output_is_no_input_either(classifier):
    with open(write("t.csv", "text\npin\n"), "a") as file:
        assert "cannot be undone" in finished("predict", classifier, "t.csv", stdout=file).stderr
    assert Path("t.csv").read_text() == "text\npin\n"


@contextmanager
def started(*words, **options):
    def take_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    words = [PROGRAM, *map(str, words)]
    with subprocess.Popen(words, preexec_fn=take_interrupts, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_terminal_sees_progress_and_ctrl_c_keeps_the_old_model():
    source, old = write("t.csv", table(tickets(9000))), write("old.safetensors", "earlier")
    screen, terminal = pty.openpty()
    with started("train", source, "-o", old, "--epochs", 5000, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"training [" not in shown:
            shown += os.read(screen, 1024)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    os.close(screen)
    assert Path(old).read_text() == "earlier"
    assert sorted(os.listdir()) == ["old.safetensors", "t.csv"]


def test_ctrl_c_leaves_no_part_of_a_table(classifier):
    with started("predict", classifier, "-", "-o", "out.csv", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"text\n" + b"pin and chip\n" * 100_000)
        process.stdin.flush()
        assert len(os.listdir()) == 1
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert os.listdir() == []
