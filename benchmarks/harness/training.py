"""Small models that train in C++: see native/training.hpp."""

import ctypes
import enum
import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_double, c_int64
from dataclasses import dataclass

import numpy as np

import strewn as sw
from harness import jobs
from harness.contestant import Contestant
from harness.inputs import Array

BATCH = 256
SHUFFLES = 4
# Over a whole epoch, Adam magnifies differences in rounding past the tolerance.
COMPARED_ROWS = 32 * BATCH
# STW_SPARSE_DENSE
DENSE_RULE = 2


class Steps(enum.IntEnum):
    """How a model takes its steps."""

    EAGER = 0
    CAPTURED = 1
    HAND_FUSED = 2


class Recipe(ctypes.Structure):
    """The optimizer's settings."""

    _fields_ = (
        ("algorithm", c_int64),
        ("sparse_rule", c_int64),
        ("learning_rate", c_double),
        ("weight_decay", c_double),
        ("initial_accumulator", c_double),
    )


@dataclass(frozen=True)
class Model:
    """A loss of native/models.cpp. `epochs(n)` gives its columns in n orders."""

    name: str
    weights: list[Array]
    recipe: Recipe
    epochs: Callable[[int], Iterable[list[Array]]]
    constants: Sequence[float] = ()
    # Whether each batch has another size than the last, from 1 to twice the usual.
    varying: bool = False


class Training(Contestant):
    """A call is an epoch, and the outputs are the weights after the first steps of one."""

    def __init__(self, module: ctypes.CDLL, model: Model, steps: Steps, name: str = "") -> None:
        super().__init__(name, lambda call: lambda: self._after_first_steps(call))
        self._module, self._model = module, model
        self._random = np.random.default_rng(0)
        operands = [*model.weights, *(np.array(at, np.float32) for at in model.constants)]
        recipe, threads = ctypes.byref(model.recipe), sw.num_threads()
        self._handle = module.bench_training(
            model.name.encode(), steps, recipe, *jobs.described(operands), threads
        )
        if not self._handle:
            raise RuntimeError(f"{model.name} could not be set up")
        weakref.finalize(self, module.bench_training_release, self._handle)

    def epoch(self, columns: list[Array]) -> float:
        """Trains, and gives the seconds."""
        rows = len(columns[0])
        sizes = np.full(rows, BATCH)
        if self._model.varying:
            # Steps round a circle, none of which ends where it began.
            largest = 2 * BATCH - 1
            sizes = self._random.integers(1, largest, rows).cumsum() % largest + 1
        ends = sizes.cumsum()
        ends = np.append(ends[ends < rows], rows)
        arguments = (*jobs.described(columns), ends.ctypes.data, len(ends))
        return jobs.checked(self._module.bench_training_epoch(self._handle, *arguments))

    def weights(self) -> list[Array]:
        """As they are now."""
        arrays = [np.empty_like(weight) for weight in self._model.weights]
        self._module.bench_training_read(self._handle, *jobs.described(arrays))
        return arrays

    def time_samples(self, first: int, samples: int, calls: int) -> list[float]:
        numbers = range(first, first + samples * calls)
        times = [self.epoch(self._shuffles[number % SHUFFLES]) for number in numbers]
        return list(np.reshape(times, (samples, calls)).mean(1))

    @functools.cached_property
    def _shuffles(self) -> list[list[Array]]:
        return list(self._model.epochs(SHUFFLES))

    def _after_first_steps(self, call: int) -> list[Array]:
        self.epoch([column[:COMPARED_ROWS] for column in self._shuffles[call % SHUFFLES]])
        return self.weights()
