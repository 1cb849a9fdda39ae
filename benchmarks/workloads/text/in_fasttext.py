"""fastText's own program, on texts that were split into words and shuffled for it."""

import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

from harness.cases import UnavailableError
from workloads.text.corpus import BANKING77, BUCKETS, WIDTH, WORDNET, Corpus, Files, Run

# As the example splits them: runs of letters and digits, and each other sign alone.
WORD = re.compile(r"[^\W_]+|\S")
# Of the schedules tried, the shortest that came within 0.2 points of its best accuracy.
SCHEDULES = {WORDNET: ("-epoch", 3, "-lr", 1), BANKING77: ("-epoch", 7, "-lr", 1.5)}
POLL_SECONDS = 0.005


def prepare(files: Files, folder: Path) -> list[str]:
    """Writes fastText's input, and gives the held-out labels in its spelling."""
    if not shutil.which("fasttext"):
        raise UnavailableError("the fasttext program is not installed")
    training, held_out = files.split()
    random.Random(0).shuffle(training)
    for name, rows in (("train.txt", training), ("test.txt", held_out)):
        lines = (
            f"__label__{label} {' '.join(WORD.findall(text.lower()))}\n" for text, label in rows
        )
        (folder / name).write_text("".join(lines), encoding="utf-8")
    return [f"__label__{label}" for _, label in held_out]


def train(corpus: Corpus, folder: Path, held_out_labels: list[str]) -> Run:
    """The time ends once the model is saved, before the word vectors are written out as text."""
    model, vectors = folder / "fasttext.bin", folder / "fasttext.vec"
    options = (
        *("-input", folder / "train.txt", "-output", model.with_suffix(""), "-verbose", 0),
        *("-dim", WIDTH, "-bucket", BUCKETS, "-wordNgrams", 2, *SCHEDULES[corpus]),
        *(("-minn", 3, "-maxn", 5) if corpus.char_grams else ()),
        *("-thread", len(os.sched_getaffinity(0))),
    )
    start = time.perf_counter()
    with subprocess.Popen(["fasttext", "supervised", *map(str, options)]) as process:
        while process.poll() is None and not vectors.exists():
            time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        process.terminate()
    if not vectors.exists():
        raise RuntimeError(f"fasttext ended with {process.returncode}")
    answers = subprocess.check_output(
        ["fasttext", "predict", model, folder / "test.txt"], text=True
    )
    model.unlink()
    vectors.unlink()
    right = sum(a == b for a, b in zip(answers.split(), held_out_labels, strict=True))
    return Run(seconds, 100 * right / len(held_out_labels))
