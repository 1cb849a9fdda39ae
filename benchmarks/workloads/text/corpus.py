"""The labelled texts, and Strewn's runs on them through the example and the `strewn` command."""

import csv
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import strewn as sw
from harness import programs
from harness.cases import Settings, UnavailableError

BUCKETS = 1 << 18
WIDTH = 64
BATCH = 64
LEARNING_RATE = 0.2
WORDNET_HOLD_OUT = 10


@dataclass(frozen=True)
class Run:
    """One contestant's time, and its accuracy on the held-out texts in per cent."""

    seconds: float
    accuracy: float


@dataclass(frozen=True)
class Files:
    """CSV files of texts and labels. Without a test file, every tenth row is held out."""

    train: Path
    test: Path | None = None
    label_column: str = "label"

    def split(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The training and the held-out (text, label) pairs."""
        rows = self._read(self.train)
        if self.test:
            return rows, self._read(self.test)
        kept = [row for number, row in enumerate(rows, 1) if number % WORDNET_HOLD_OUT]
        return kept, rows[WORDNET_HOLD_OUT - 1 :: WORDNET_HOLD_OUT]

    def _read(self, path: Path) -> list[tuple[str, str]]:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [(row["text"], row[self.label_column]) for row in csv.DictReader(file)]


@dataclass(frozen=True)
class Corpus:
    """A data set and its recipe. `find` may write into the folder that it is given."""

    name: str
    find: Callable[[Settings, Path], Files]
    epochs: int
    char_grams: bool
    least_accuracy: float


def _classifier(settings: Settings, *arguments: object) -> str:
    return programs.example(settings, "text-classifier", *arguments)


def _wordnet(settings: Settings, folder: Path) -> Files:
    path = folder / "wordnet.csv"
    path.write_text(_classifier(settings, "wordnet"), encoding="utf-8")
    return Files(path)


def _banking77(settings: Settings, folder: Path) -> Files:
    train, test = (settings.data / "banking77" / f"{part}.csv" for part in ("train", "test"))
    if not (train.exists() and test.exists()):
        raise UnavailableError("no banking77/train.csv and test.csv in the folder of --data")
    return Files(train, test, "category")


WORDNET = Corpus("WordNet", _wordnet, epochs=3, char_grams=False, least_accuracy=75)
BANKING77 = Corpus("Banking77", _banking77, epochs=8, char_grams=True, least_accuracy=91)


def _reading(corpus: Corpus, files: Files) -> list[object]:
    held_out = ("--test", files.test) if files.test else ("--hold-out", WORDNET_HOLD_OUT)
    grams = ["--char-grams"] if corpus.char_grams else []
    return [files.train, "--label", files.label_column, *held_out, *grams]


def save_features(settings: Settings, corpus: Corpus, files: Files, path: Path) -> None:
    """The hashed texts that Strewn trains on."""
    _classifier(
        settings, "features", *_reading(corpus, files), "--buckets", BUCKETS, "--output", path
    )


def train_network(settings: Settings, corpus: Corpus, files: Files, model: Path) -> Run:
    """The training steps of the example's hand-built network."""
    recipe = (
        *("--width", WIDTH, "--buckets", BUCKETS, "--epochs", corpus.epochs),
        *("--batch", BATCH, "--learning-rate", LEARNING_RATE),
    )
    printed = _classifier(settings, "train", *_reading(corpus, files), *recipe, "--model", model)
    model.unlink()
    found = re.search(r"training steps: (\S+) s.*\((\d+) of (\d+) texts\)", printed, re.DOTALL)
    if not found:
        raise RuntimeError(f"text-classifier printed no time and accuracy: {printed!r}")
    steps, right, count = map(float, found.groups())
    return Run(steps, 100 * right / count)


def train_by_default(settings: Settings, files: Files, folder: Path) -> Run:
    """The whole process of `strewn train`, on a file of the training rows alone."""
    table, model = folder / "training.csv", folder / "model.safetensors"
    training, held_out = files.split()
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *training])
    columns = "--text", "text", "--label", "label"
    start = time.perf_counter()
    programs.run(settings, "tools/command/strewn", "train", table, *columns, "--output", model)
    seconds = time.perf_counter() - start
    evaluation = sw.TextClassifier.load(model).evaluate(*zip(*held_out, strict=True))
    model.unlink()
    return Run(seconds, 100 * evaluation.accuracy)
