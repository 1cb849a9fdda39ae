"""The MovieLens ratings, beside LIBMF with the fewest epochs that reach its usual quality."""

import contextlib
import functools
import io
import queue
import statistics
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import strewn as sw
from harness import timing
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.inputs import Array
from harness.peers import optional_module
from workloads.models import ratings
from workloads.models.race import Run

RMSE = 0.865
DEFAULT_RMSE = 0.85
MOST_EPOCHS = 20
MOST_FITS = 10
LONGEST_FIT = 1

# From a sweep for the least time.
LIBMF_FACTORS = (16, 24, 40)
LIBMF_SETTINGS = {"eta": 0.1, "lambda_p1": 0, "lambda_q1": 0, "lambda_p2": 0.04, "lambda_q2": 0.04}
# LIBMF has no biases, and needs far fewer epochs with the ratings' mean moved to here.
LIBMF_MEAN = 0.8


def _in_strewn(data: ratings.Ratings, epochs: int | None) -> Run:
    users, films, stars = data.training
    stars = stars + data.mean
    start = time.perf_counter()
    model = sw.Recommender.fit(users, films, stars, epochs=epochs)
    seconds = time.perf_counter() - start
    users, films, stars = data.test
    return Run(seconds, _rmse(model.predict(users, films).numpy() - data.mean, stars))


def _rmse(guesses: Array, stars: Array) -> float:
    return float(np.sqrt(np.mean((guesses - stars) ** 2)))


def _fit(model: Any, rows: Array) -> float:
    """Its seconds. LIBMF deadlocks if its workers finish one more epoch before it stops them."""
    times: queue.SimpleQueue[float] = queue.SimpleQueue()

    def fit() -> None:
        start = time.perf_counter()
        model.fit(rows)
        times.put(time.perf_counter() - start)

    for _ in range(MOST_FITS):
        threading.Thread(target=fit, daemon=True).start()
        with contextlib.suppress(queue.Empty):
            return times.get(timeout=LONGEST_FIT)
    raise TimeoutError(f"none of {MOST_FITS} fits of LIBMF ended within {LONGEST_FIT} s")


def _in_libmf(libmf: Any, data: ratings.Ratings, factors: int, threads: int, epochs: int) -> Run:
    users, films, stars = data.training
    rows = np.stack([users, films, stars + LIBMF_MEAN], 1, dtype=np.float32)
    sizes = {"k": factors, "nr_threads": threads, "nr_bins": 2 * threads + 2, "nr_iters": epochs}
    model = libmf.MF(quiet=True, copy_data=False, **sizes, **LIBMF_SETTINGS)
    seconds = _fit(model, rows)
    users, films, stars = data.test
    # It reads all the users, and then all the films.
    guesses = model.predict(np.stack([users, films]).T) - LIBMF_MEAN
    return Run(seconds, _rmse(guesses, stars))


def _median_run(train: Callable[[], Run], rounds: int) -> Run:
    timing.wait_for_idle_workers()
    runs = [train() for _ in range(rounds)]
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.quality for run in runs),
    )


def _shortest(train: Callable[[int], Run], rounds: int) -> tuple[int, Run]:
    """The fewest epochs whose median run is good enough, and that run."""
    for epochs in range(1, MOST_EPOCHS + 1):
        run = _median_run(functools.partial(train, epochs), rounds)
        if run.quality <= RMSE:
            return epochs, run
    raise RuntimeError(f"{MOST_EPOCHS} epochs end at an RMSE of {run.quality:.3f}")


def _by_default(settings: Settings) -> Measurement:
    data = ratings.Ratings(settings)
    ours = _median_run(functools.partial(_in_strewn, data, None), settings.rounds)
    return _race(settings, data, ours, Check("RMSE", ours.quality, at_most=DEFAULT_RMSE))


def _fewest_epochs(settings: Settings) -> Measurement:
    data = ratings.Ratings(settings)
    epochs, ours = _shortest(functools.partial(_in_strewn, data), settings.rounds)
    return _race(settings, data, ours, Check(f"RMSE after epoch {epochs}", ours.quality))


def _race(settings: Settings, data: ratings.Ratings, ours: Run, quality: Check) -> Measurement:
    checks = [quality]
    if settings.alone:
        return Measurement(ours.seconds, checks=checks)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        libmf = optional_module("libmf.mf")
    theirs = {}
    for threads in sorted({1, sw.num_threads()}):
        for factors in LIBMF_FACTORS:
            train = functools.partial(_in_libmf, libmf, data, factors, threads)
            epochs, run = _shortest(train, settings.rounds)
            theirs[f"LIBMF, {factors} factors, {epochs} epochs, threads: {threads}"] = run
    checks.append(Check("LIBMF's RMSE", min(theirs.values(), key=lambda run: run.seconds).quality))
    peers = {name: run.seconds for name, run in theirs.items()}
    return Measurement(ours.seconds, peers=peers, checks=checks)


CASES = [
    Case("ratings", name, measure, goal=1.5, passes=(DEFAULT, ONE_THREAD))
    for name, measure in (
        ("MovieLens, default settings", _by_default),
        (f"MovieLens, to an RMSE of {RMSE}", _fewest_epochs),
    )
]
