"""Entity embeddings of the Adult census. Strewn's step is in native/models.cpp."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.cases import Case, Check, Measurement, Settings
from harness.inputs import Array
from harness.jobs import ALGORITHMS
from harness.peers import torch
from harness.training import BATCH, DENSE_RULE, Model, Recipe
from workloads.models.race import Run, captured_run, data_path, race
from workloads.models.torch_steps import COMPILED, EAGER, Adam, MakeStep, epochs_time

WIDTH = 8
HIDDEN = 64
MOST_BINS = 64
EPOCHS = 6
RATE = 0.002
SAMPLING_WEIGHT = 2


def _levels(column: Array, training: int) -> Array:
    """A number for each value. Numbers fall into bins that hold equally many distinct ones."""
    if not column[0].isdigit():
        return np.asarray(np.unique(column, return_inverse=True)[1])
    numbers = column.astype(np.int64)
    seen = np.unique(numbers[:training])
    edges = seen[np.unique(np.arange(MOST_BINS) * len(seen) // MOST_BINS)]
    return np.searchsorted(edges[1:], numbers, "right")


class Census:
    """Each person's rows of one table, which all columns share, and their income class."""

    def __init__(self, settings: Settings) -> None:
        folder = data_path(settings, "adult")
        parts = [
            np.loadtxt(folder / f"adult-{part}.csv", str, delimiter=",")
            for part in ("train", "test")
        ]
        self._training = len(parts[0])
        *columns, incomes = np.char.strip(
            np.delete(np.concatenate(parts), SAMPLING_WEIGHT, 1).T, " ."
        )
        levels = np.stack([_levels(column, self._training) for column in columns], 1)
        counts = levels.max(0) + 1
        self._ids = levels + counts.cumsum() - counts
        self.rows = int(counts.sum())
        self._labels = (incomes == ">50K").astype(np.float32)[:, None]

    def first_weights(self) -> list[Array]:
        """The table, and the weight and the bias of each layer."""
        random = np.random.default_rng(0)
        arrays = [random.normal(0, 0.1, (self.rows, WIDTH))]
        for outputs, inputs in ((HIDDEN, self._ids.shape[1] * WIDTH), (1, HIDDEN)):
            arrays += [
                random.uniform(-1, 1, shape) / inputs**0.5
                for shape in ((outputs, inputs), (outputs,))
            ]
        return [array.astype(np.float32) for array in arrays]

    def epochs(self, count: int) -> Iterator[list[Array]]:
        """The training ids and labels, in a new order each time."""
        for epoch in range(count):
            order = np.random.default_rng(epoch).permutation(self._training)
            yield [self._ids[order], self._labels[order]]

    def error(self, weights: list[Array]) -> float:
        """The per cent of the test set that is wrong."""
        table, hidden_weight, hidden_bias, weight, bias = weights
        ids, labels = self._ids[self._training :], self._labels[self._training :]
        # Not through BLAS, whose threads would spin on into the next contestant's turn.
        sums = np.einsum("ni,hi->nh", table[ids].reshape(len(ids), -1), hidden_weight) + hidden_bias
        logits = (np.maximum(sums, 0) * weight).sum(1, keepdims=True) + bias
        return float(100 * np.mean((logits > 0) != labels))


def model(census: Census) -> Model:
    """For native/models.cpp."""
    recipe = Recipe(ALGORITHMS["Adam"], DENSE_RULE, RATE)
    return Model("entities", census.first_weights(), recipe, census.epochs)


def _in_pytorch(census: Census, by_embedding: bool, make_step: MakeStep, whole: bool) -> Run:
    weights = [torch.from_numpy(array) for array in census.first_weights()]
    functional = torch.nn.functional

    def loss_of(weights: list[Any], ids: Any, labels: Any) -> Any:
        table, hidden_weight, hidden_bias, weight, bias = weights
        rows = (
            functional.embedding(ids, table)
            if by_embedding
            else table.gather(0, ids.view(-1, 1).expand(-1, WIDTH))
        )
        hidden = functional.linear(rows.view(len(ids), -1), hidden_weight, hidden_bias).relu_()
        return functional.binary_cross_entropy_with_logits(
            functional.linear(hidden, weight, bias), labels
        )

    step = make_step(loss_of, weights, Adam(RATE))
    seconds = epochs_time(step, census.epochs(EPOCHS if whole else 2), BATCH)
    return Run(EPOCHS * seconds, census.error([at.detach().numpy() for at in weights]))


def _measure(steps: dict[str, MakeStep], settings: Settings) -> Measurement:
    census = Census(settings)
    peers = {
        lookup + way: functools.partial(_in_pytorch, census, lookup == "embedding", make_step)
        for lookup in ("embedding", "gather")
        for way, make_step in steps.items()
    }
    ours = functools.partial(captured_run, settings, model(census), EPOCHS, census.error)
    return race(settings, ours, peers, Check("test error", 0, "%", at_most=13.5))


CASES = [
    Case("whole models", name, functools.partial(_measure, steps), goal)
    for name, steps, goal in (
        (f"entity embeddings, {EPOCHS} epochs", EAGER, 10),
        ("entity embeddings, beside torch.compile", COMPILED, 2),
    )
]
