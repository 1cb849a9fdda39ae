"""Epochs of captured steps, beside hand-fused loops and beside version 0.1's eager calls."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

import numpy as np

from harness import jobs, timing
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.inputs import Array
from harness.jobs import ALGORITHMS
from harness.outputs import outputs_of, require_same
from harness.training import Model, Recipe, Steps, Training
from workloads.models import entities, ratings

BPR_FACTORS = 64
FM_FACTORS = 16
NCF_FACTORS, NCF_HIDDEN = 32, 64
WITHIN_1_4 = 0.715


def _factors(rows: int, width: int) -> Array:
    return np.random.default_rng(rows).normal(0, 0.05, (rows, width)).astype(np.float32)


def _ratings(settings: Settings) -> Model:
    return ratings.model(ratings.Ratings(settings))


def _entities(settings: Settings) -> Model:
    return entities.model(entities.Census(settings))


def _bpr(settings: Settings) -> Model:
    """A user likes the films that they rated above the mean."""
    data = ratings.Ratings(settings)
    user_count, film_count = data.counts

    def epochs(count: int) -> Iterator[list[Array]]:
        random = np.random.default_rng(0)
        for users, films, stars in data.epochs(count):
            liked = stars > 0
            yield [users[liked], films[liked], random.integers(film_count, size=liked.sum())]

    weights = [_factors(user_count, BPR_FACTORS), _factors(film_count, BPR_FACTORS)]
    recipe = Recipe(ALGORITHMS["SGD"], learning_rate=0.05, weight_decay=0.01)
    return Model("bpr", [*weights, np.zeros(film_count, np.float32)], recipe, epochs)


def _factorisation_machine(settings: Settings) -> Model:
    census = entities.Census(settings)

    def epochs(count: int) -> Iterator[list[Array]]:
        return ([ids, labels.ravel()] for ids, labels in census.epochs(count))

    linear = [np.zeros(size, np.float32) for size in (census.rows, 1)]
    recipe = Recipe(ALGORITHMS["Adagrad"], learning_rate=0.02, initial_accumulator=0.1)
    return Model("fm", [_factors(census.rows, FM_FACTORS), *linear], recipe, epochs, [0.5])


def _neural_filter(settings: Settings) -> Model:
    """Predicts whether a rating is above the mean."""
    data = ratings.Ratings(settings)

    def epochs(count: int) -> Iterator[list[Array]]:
        for users, films, stars in data.epochs(count):
            yield [users, films, (stars > 0).astype(np.float32)[:, None]]

    weights = [_factors(count, NCF_FACTORS) for count in data.counts]
    for outputs, inputs in ((NCF_HIDDEN, 2 * NCF_FACTORS), (1, NCF_HIDDEN)):
        weights += [_factors(outputs, inputs), np.zeros(outputs, np.float32)]
    recipe = Recipe(ALGORITHMS["Adagrad"], learning_rate=0.01, initial_accumulator=0.1)
    return Model("ncf", weights, recipe, epochs)


def _varying(make: Callable[[Settings], Model], settings: Settings) -> Model:
    return dataclasses.replace(make(settings), varying=True)


def _hand_fused(settings: Settings, model: Model) -> Training:
    return Training(jobs.on_this_library(settings), model, Steps.HAND_FUSED, "a hand-fused loop")


def _released(settings: Settings, model: Model) -> Training:
    return Training(jobs.on_version_0_1(settings), model, Steps.EAGER, "version 0.1, eager")


def _measure(
    make: Callable[[Settings], Model],
    rival: Callable[[Settings, Model], Training],
    settings: Settings,
) -> Measurement:
    """The rival loads no other library, so it also runs under --alone."""
    model, module = make(settings), jobs.on_this_library(settings)
    captured = Training(module, model, Steps.CAPTURED)
    others = [Training(module, model, Steps.EAGER, "eager"), rival(settings, model)]
    expected = outputs_of(captured)
    for other in others:
        require_same(other, expected)
    timing.wait_for_idle_workers()
    ours, eager, theirs = runners = [timing.Runner(each) for each in (captured, *others)]
    timing.race(runners, [], settings.rounds)
    return Measurement(
        ours.median,
        from_c=True,
        peers={theirs.contestant.name: theirs.median},
        checks=[Check("eager", 1e3 * eager.median, "ms")],
    )


def _case(
    name: str,
    make: Callable[[Settings], Model],
    rival: Callable[[Settings, Model], Training],
    goal: float | None = None,
) -> Case:
    run = functools.partial(_measure, make, rival)
    return Case("captured steps", name, run, goal, passes=(DEFAULT, ONE_THREAD))


CASES = [
    _case("ratings, beside version 0.1", _ratings, _released, 3),
    _case("entity embeddings, beside version 0.1", _entities, _released),
    _case("ratings", _ratings, _hand_fused),
    *(
        _case(name + batches, vary, _hand_fused, WITHIN_1_4)
        for name, make in (
            ("entity embeddings", _entities),
            ("neural collaborative filtering", _neural_filter),
            ("BPR", _bpr),
            ("factorisation machine", _factorisation_machine),
        )
        for batches, vary in (("", make), (", varying batches", functools.partial(_varying, make)))
    ),
]
