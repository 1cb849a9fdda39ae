"""The neural image, as examples/neural-image fits it."""

import functools
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness import programs
from harness.cases import Case, Check, Measurement, Settings, UnavailableError
from harness.peers import LazyModule, torch
from workloads.hash_grid import FEATURES, IMAGE, TorchGrid
from workloads.models.race import Run, race, reported
from workloads.models.torch_steps import COMPILED, EAGER, Adam, MakeStep, step_times

PHOTOGRAPH = Path("/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png")
STEPS = 300
BATCH = 16_384
pictures: Any = LazyModule("matplotlib.image")


def _in_pytorch(
    encode: Callable[[Any, Any], Any], entries: int, make_step: MakeStep, whole: bool
) -> Run:
    image = torch.from_numpy(pictures.imread(PHOTOGRAPH))
    centers = (torch.arange(len(image)) + 0.5) / len(image)
    points, colors = torch.cartesian_prod(centers, centers).flip(1), image.flatten(0, 1)
    torch.manual_seed(0)
    layers = [torch.nn.Linear(*sizes) for sizes in ((32, 64), (64, 64), (64, 3))]
    weights = [
        torch.empty(entries, FEATURES).uniform_(-1e-4, 1e-4),
        *(weight.detach() for layer in layers for weight in layer.parameters()),
    ]
    functional = torch.nn.functional

    def colors_at(weights: list[Any], places: Any) -> Any:
        rows = encode(weights[0], places)
        for first in (1, 3):
            rows = functional.linear(rows, weights[first], weights[first + 1]).relu_()
        return functional.linear(rows, weights[5], weights[6])

    def loss_of(weights: list[Any], batch: Any) -> Any:
        guesses = colors_at(weights, points.index_select(0, batch))
        return functional.mse_loss(guesses, colors.index_select(0, batch))

    step = make_step(loss_of, weights, Adam(0.01, (0.9, 0.99), 1e-15))
    times = step_times(
        lambda: step(torch.randint(len(points), (BATCH,))), [()] * (STEPS if whole else 10)
    )
    seconds = STEPS * statistics.median(times)
    if not whole:
        return Run(seconds, 0)
    with torch.no_grad():
        fit = torch.cat([colors_at(weights, part) for part in points.split(BATCH)])
    return Run(seconds, -10 * np.log10((fit.clamp(0, 1) - colors).square().mean().item()))


def _measure(steps: dict[str, MakeStep], settings: Settings) -> Measurement:
    if not PHOTOGRAPH.exists():
        raise UnavailableError(
            "the package python3-imageio, which holds the photograph, is missing"
        )

    def ours() -> Run:
        with tempfile.NamedTemporaryFile() as picture:
            return reported(
                programs.example(settings, "neural-image", PHOTOGRAPH, "--output", picture.name)
            )

    grid = TorchGrid(2, IMAGE)
    peers = {
        name + way: functools.partial(_in_pytorch, encode, grid.entries, make_step)
        for name, encode in grid.formulations().items()
        for way, make_step in steps.items()
    }
    return race(settings, ours, peers, Check("PSNR", 0, "dB", at_least=36.5))


CASES = [
    Case("whole models", name, functools.partial(_measure, steps), goal)
    for name, steps, goal in (
        (f"neural image, {STEPS} steps", EAGER, 5),
        ("neural image, beside torch.compile", COMPILED, 2),
    )
]
