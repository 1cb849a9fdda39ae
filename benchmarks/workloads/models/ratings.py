"""Matrix factorisation of the MovieLens ratings. Strewn's step is in native/models.cpp."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.cases import Case, Check, Measurement, Settings
from harness.inputs import Array
from harness.jobs import ALGORITHMS
from harness.peers import torch
from harness.training import BATCH, Model, Recipe
from workloads.models.race import Run, captured_run, data_path, race
from workloads.models.torch_steps import epochs_time, optimizer_step

FACTORS = 32
EPOCHS = 20
RATE = 0.1
ACCUMULATOR = 0.1
PENALTY = 0.1


class Ratings:
    """The users, films and ratings less their mean, of which every fifth is held out."""

    def __init__(self, settings: Settings) -> None:
        path = data_path(settings, "movielens-latest-small/ratings.csv")
        users, films, stars = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1, 2)).T
        held_out = np.arange(len(stars)) % 5 == 4
        ids = [np.unique(column, return_inverse=True)[1] for column in (users, films)]
        self.mean = float(stars[~held_out].mean())
        columns = [*ids, (stars - self.mean).astype(np.float32)]
        self.training = [column[~held_out] for column in columns]
        self.test = [column[held_out] for column in columns]
        self.counts = [int(column.max()) + 1 for column in ids]

    def first_weights(self) -> list[Array]:
        """The factors of users and films, and then their biases."""
        random = np.random.default_rng(0)
        factors = [random.normal(0, 0.05, (count, FACTORS)) for count in self.counts]
        return [array.astype(np.float32) for array in (*factors, *map(np.zeros, self.counts))]

    def epochs(self, count: int) -> Iterator[list[Array]]:
        """The training columns, in a new order each time."""
        for epoch in range(count):
            order = np.random.default_rng(epoch).permutation(len(self.training[0]))
            yield [column[order] for column in self.training]

    def error(self, weights: list[Array]) -> float:
        """The root of the mean squared error on the held-out ratings."""
        users, films, stars = self.test
        guesses = (
            (weights[0][users] * weights[1][films]).sum(1) + weights[2][users] + weights[3][films]
        )
        return float(np.sqrt(np.mean((guesses - stars) ** 2)))


def model(ratings: Ratings) -> Model:
    """For native/models.cpp."""
    recipe = Recipe(ALGORITHMS["Adagrad"], learning_rate=RATE, initial_accumulator=ACCUMULATOR)
    return Model("ratings", ratings.first_weights(), recipe, ratings.epochs, constants=[PENALTY])


def _in_pytorch(ratings: Ratings, sparse: bool, whole: bool) -> Run:
    weights = [
        torch.from_numpy(at).view(len(at), -1).requires_grad_() for at in ratings.first_weights()
    ]
    optimizer = torch.optim.Adagrad(
        weights, RATE, initial_accumulator_value=ACCUMULATOR, fused=not sparse
    )
    look_up = (
        functools.partial(torch.nn.functional.embedding, sparse=True)
        if sparse
        else lambda ids, table: table.index_select(0, ids)
    )

    def loss_of(users: Any, films: Any, stars: Any) -> Any:
        user, film, user_bias, film_bias = map(look_up, (users, films) * 2, weights)
        guesses = (user * film).sum(1) + (user_bias + film_bias).view(-1)
        rows = torch.cat([user, film, user_bias, film_bias], 1).view(-1)
        errors = torch.nn.functional.mse_loss(guesses, stars, reduction="sum")
        return errors.add(rows @ rows, alpha=PENALTY)

    step = optimizer_step(optimizer, loss_of)
    seconds = epochs_time(step, ratings.epochs(EPOCHS if whole else 2), BATCH)
    return Run(
        EPOCHS * seconds,
        ratings.error([at.detach().numpy().squeeze() for at in weights]),
    )


def _measure(settings: Settings) -> Measurement:
    ratings = Ratings(settings)
    peers = {
        "sparse Adagrad": functools.partial(_in_pytorch, ratings, True),
        "fused dense Adagrad": functools.partial(_in_pytorch, ratings, False),
    }
    ours = functools.partial(captured_run, settings, model(ratings), EPOCHS, ratings.error)
    return race(settings, ours, peers, Check("RMSE", 0, at_most=0.86))


CASES = [Case("whole models", f"ratings, {EPOCHS} epochs", _measure, goal=10)]
