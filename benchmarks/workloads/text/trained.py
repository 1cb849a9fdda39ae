"""Text in, through other people's models: beside `tokenizers`, model2vec and fastText."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import strewn as sw
from harness import programs
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings, UnavailableError
from harness.outputs import TOLERANCE, MismatchError
from workloads.text.corpus import WORDNET

GROUP = "text in"
PROGRAM = Path(__file__).with_name("program.py")
BERT, GPT2, XLMR = (
    "google-bert/bert-base-uncased",
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
)
STATIC_WIDTH = 256
TOKENIZERS = ("tokenizers-0.23.3", "tokenizers-1.0.1")
MODEL2VEC = ("model2vec-0.9.0", "model2vec-0.13.0")


@dataclass(frozen=True)
class Race:
    """`model` gives the path, and may write into the folder that it is given."""

    name: str
    job: str
    model: Callable[[Settings, Path], Path]
    peers: tuple[str, ...]
    goal: float


def _hub_tokenizer(name: str, *_: object) -> Path:
    return programs.from_hub(name, "tokenizer.json")


def _from_data(name: str, settings: Settings, _: Path) -> Path:
    if not (settings.data / name).exists():
        raise UnavailableError(f"no {name} in the folder of --data")
    return settings.data / name


def _static_model(settings: Settings, folder: Path) -> Path:
    """A table of the size of potion-base-8M's, whose values do not matter to the time."""
    shutil.copyfile(_hub_tokenizer(BERT), folder / "tokenizer.json")
    rows = sw.Tokenizer.load(folder).vocabulary_size
    table = np.random.default_rng(0).standard_normal((rows, STATIC_WIDTH), np.float32)
    sw.save(folder / "model.safetensors", {"embeddings": table})
    (folder / "config.json").write_text('{"normalize": true}')
    return folder


def _run(race: Race, batch: int, settings: Settings) -> Measurement:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        texts = [text for part in WORDNET.find(settings, folder).split() for text, _ in part]
        (folder / "texts.json").write_text(json.dumps(texts))
        result = folder / "result.npy"
        job = (
            race.job,
            race.model(settings, folder),
            folder / "texts.json",
            batch,
            settings.rounds,
            result,
        )
        printed = subprocess.check_output([sys.executable, PROGRAM, "strewn", *map(str, job)])
        loading, seconds = map(float, printed.split())
        ours = np.load(result)
        measured = Measurement(seconds / len(texts), checks=[Check("loading", 1e3 * loading, "ms")])
        for peer in () if settings.alone else race.peers:
            printed = programs.run(
                settings, f"benchmarks/in-{peer}", peer.split("-")[0], *job
            ).encode()
            theirs = np.load(result)
            if theirs.shape != ours.shape or not np.allclose(ours, theirs, 0, TOLERANCE):
                raise MismatchError(f"{peer} gives another answer")
            name = peer.replace("fasttext-wheel", "fastText").replace("-", " ")
            measured.peers[name] = float(printed.split()[1]) / len(texts)
    return measured


RACES = [
    Race("WordPiece, BERT", "tokenize", partial(_hub_tokenizer, BERT), TOKENIZERS, 10),
    Race("BPE, GPT-2", "tokenize", partial(_hub_tokenizer, GPT2), TOKENIZERS, 3),
    Race("Unigram, XLM-R", "tokenize", partial(_hub_tokenizer, XLMR), TOKENIZERS, 3),
    Race(
        f"static embeddings, WordPiece, width {STATIC_WIDTH}", "embed", _static_model, MODEL2VEC, 10
    ),
    Race(
        "static embeddings, Unigram, width 64",
        "embed",
        partial(_from_data, "model2vec/test-model-vocab-quantized"),
        MODEL2VEC,
        10,
    ),
    Race(
        "language identification",
        "predict",
        partial(_from_data, "fasttext/lid.176.ftz"),
        ("fasttext-wheel-0.9.2",),
        2,
    ),
]

CASES = [
    Case(
        GROUP,
        f"{race.name}, batches of {batch}",
        partial(_run, race, batch),
        race.goal,
        passes=(DEFAULT, ONE_THREAD),
    )
    for race in RACES
    for batch in (256, 16384)
]
