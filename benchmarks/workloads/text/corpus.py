"""The labelled texts, and Strewn's runs on them through the example's program."""

import csv
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Schedule:
    """How to train. The defaults are those of the recipe that PyTorch follows too."""

    epochs: int
    batch: int = BATCH
    learning_rate: float = LEARNING_RATE
    buckets: int = BUCKETS


def _reading(corpus: Corpus, files: Files) -> list[object]:
    held_out = ("--test", files.test) if files.test else ("--hold-out", WORDNET_HOLD_OUT)
    grams = ["--char-grams"] if corpus.char_grams else []
    return [files.train, "--label", files.label_column, *held_out, *grams]


def save_features(settings: Settings, corpus: Corpus, files: Files, path: Path) -> None:
    """The hashed texts that Strewn trains on."""
    _classifier(
        settings, "features", *_reading(corpus, files), "--buckets", BUCKETS, "--output", path
    )


def train(
    settings: Settings, corpus: Corpus, files: Files, schedule: Schedule, model: Path
) -> tuple[Run, Run]:
    """One run, timed twice: its training steps, and the whole process."""
    recipe = (
        *("--width", WIDTH, "--buckets", schedule.buckets, "--epochs", schedule.epochs),
        *("--batch", schedule.batch, "--learning-rate", schedule.learning_rate),
    )
    arguments = (*_reading(corpus, files), *recipe, "--model", model)
    start = time.perf_counter()
    printed = _classifier(settings, "train", *arguments)
    whole = time.perf_counter() - start
    model.unlink()
    found = re.search(r"training steps: (\S+) s.*\((\d+) of (\d+) texts\)", printed, re.DOTALL)
    if not found:
        raise RuntimeError(f"text-classifier printed no time and accuracy: {printed!r}")
    steps, right, count = map(float, found.groups())
    accuracy = 100 * right / count
    return Run(steps, accuracy), Run(whole, accuracy)
