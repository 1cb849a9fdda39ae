"""Training steps in PyTorch, eager and compiled."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from harness.contestant import Function
from harness.inputs import Array
from harness.peers import torch

# No pool of compiling processes stays behind, and no Python runs between the kernels.
COMPILER_OPTIONS = {"compile_threads": 1, "cpp_wrapper": True}


@dataclass(frozen=True)
class Adam:
    """Its settings."""

    rate: float
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8


# From `loss_of(weights, *batch)`, the weights and the settings, makes `step(*batch)`.
MakeStep = Callable[[Function, list[Any], Adam], Function]


def optimizer_step(optimizer: Any, loss_of: Function) -> Function:
    """The usual step on `loss_of(*batch)`."""

    def step(*batch: Any) -> None:
        loss_of(*batch).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def eager(loss_of: Function, weights: list[Any], adam: Adam) -> Function:
    """With the fused optimizer."""
    weights = [weight.requires_grad_() for weight in weights]
    optimizer = torch.optim.Adam(weights, adam.rate, adam.betas, adam.epsilon, fused=True)
    return optimizer_step(optimizer, lambda *batch: loss_of(weights, *batch))


def _compiled(function: Function) -> Any:
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, dynamic=False, options=COMPILER_OPTIONS)


def _compiled_loss(loss_of: Function, weights: list[Any], adam: Adam) -> Function:
    return eager(_compiled(loss_of), weights, adam)


def _compiled_step(loss_of: Function, weights: list[Any], adam: Adam) -> Function:
    """One graph from the batch to the update, which `backward` and `torch.optim` would break."""
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    count = torch.zeros(())
    first, second = adam.betas

    def step(*batch: Any) -> None:
        gradients = torch.func.grad(loss_of)(weights, *batch)
        count.add_(1)
        rate, scale = adam.rate / (1 - first**count), (1 - second**count).rsqrt()
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean.lerp_(gradient, 1 - first)
            square.lerp_(gradient * gradient, 1 - second)
            weight.sub_(rate * mean / (square.sqrt() * scale + adam.epsilon))

    compiled: Function = _compiled(step)
    return compiled


EAGER: dict[str, MakeStep] = {"": eager}
COMPILED: dict[str, MakeStep] = {
    ", loss compiled": _compiled_loss,
    ", whole step compiled": _compiled_step,
}


def step_times(step: Function, batches: Iterable[Iterable[Any]]) -> list[float]:
    """Trains, and gives the seconds of each step."""
    times = []
    for batch in batches:
        start = time.perf_counter()
        step(*batch)
        times.append(time.perf_counter() - start)
    return times


def epochs_time(step: Function, epochs: Iterable[list[Array]], batch: int) -> float:
    """Trains on each epoch's columns, and gives the seconds of the median one."""
    batches = (
        zip(*(torch.from_numpy(at).split(batch) for at in columns), strict=True)
        for columns in epochs
    )
    return statistics.median_low(sum(step_times(step, each)) for each in batches)
