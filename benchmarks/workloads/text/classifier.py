"""A hand-built network's steps against PyTorch's, and `strewn train` against fastText."""

import functools
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.outputs import MismatchError
from workloads.text import corpus as ours
from workloads.text import in_fasttext, in_pytorch
from workloads.text.corpus import BANKING77, WORDNET, Corpus, Run

MOST_RUNS = 3
# Runs of one recipe from other random weights end this many points apart at the most.
SAME_ACCURACY = 1.5
# The accuracy that the default settings must reach, whatever fastText's is.
DEFAULT_ACCURACY = {WORDNET: 77, BANKING77: 91.5}


def _median(runs: Sequence[Run]) -> Run:
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.accuracy for run in runs),
    )


def _steps(corpus: Corpus, settings: Settings, folder: Path) -> Measurement:
    files = corpus.find(settings, folder)
    runs, peer = [], None
    for number in range(min(settings.rounds, MOST_RUNS)):
        runs.append(ours.train_network(settings, corpus, files, folder / "model"))
        if number == 0 and not settings.alone:
            ours.save_features(settings, corpus, files, folder / "features")
            peer = in_pytorch.train(folder / "features", corpus.epochs)
    our = _median(runs)
    accuracy = Check("held-out accuracy", our.accuracy, "%", at_least=corpus.least_accuracy)
    measured = Measurement(our.seconds, checks=[accuracy])
    if peer:
        if abs(peer.accuracy - our.accuracy) > SAME_ACCURACY:
            raise MismatchError(f"PyTorch reaches {peer.accuracy:.1f}%, Strewn {our.accuracy:.1f}%")
        measured.peers["PyTorch, sparse Adagrad"] = peer.seconds
        measured.checks.append(Check("PyTorch's accuracy", peer.accuracy, "%"))
    return measured


def _whole_run(corpus: Corpus, settings: Settings, folder: Path) -> Measurement:
    files = corpus.find(settings, folder)
    labels = None if settings.alone else in_fasttext.prepare(files, folder)
    our_runs, their_runs = [], []
    for _ in range(min(settings.rounds, MOST_RUNS)):
        our_runs.append(ours.train_by_default(settings, files, folder))
        if labels:
            their_runs.append(in_fasttext.train(corpus, folder, labels))
    our = _median(our_runs)
    accuracy = Check("held-out accuracy", our.accuracy, "%", at_least=DEFAULT_ACCURACY[corpus])
    if not their_runs:
        return Measurement(our.seconds, checks=[accuracy])
    their = _median(their_runs)
    checks = [
        replace(accuracy, at_least=max(DEFAULT_ACCURACY[corpus], their.accuracy)),
        Check("fastText's accuracy", their.accuracy, "%"),
    ]
    return Measurement(our.seconds, peers={"fastText": their.seconds}, checks=checks)


def _in_folder(
    measure: Callable[[Corpus, Settings, Path], Measurement], corpus: Corpus, settings: Settings
) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        return measure(corpus, settings, Path(folder))


CASES = [
    case
    for corpus in (WORDNET, BANKING77)
    for case in (
        Case(
            "text classifier",
            f"{corpus.name}, steps of {corpus.epochs} epochs",
            functools.partial(_in_folder, _steps, corpus),
            goal=8,
        ),
        Case(
            "text classifier",
            f"{corpus.name}, reading, training and saving",
            functools.partial(_in_folder, _whole_run, corpus),
            goal=5,
            passes=(DEFAULT, ONE_THREAD),
        ),
    )
]
