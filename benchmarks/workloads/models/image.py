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
from workloads.models.race import Run, race, reported, step_times

PHOTOGRAPH = Path("/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png")
STEPS = 300
BATCH = 16_384
pictures: Any = LazyModule("matplotlib.image")


def _in_pytorch(encode: Callable[[Any, Any], Any], entries: int, whole: bool) -> Run:
    image = torch.from_numpy(pictures.imread(PHOTOGRAPH))
    centers = (torch.arange(len(image)) + 0.5) / len(image)
    points, colors = torch.cartesian_prod(centers, centers).flip(1), image.flatten(0, 1)
    torch.manual_seed(0)
    table = torch.empty(entries, FEATURES).uniform_(-1e-4, 1e-4).requires_grad_()
    linear, relu = torch.nn.Linear, functools.partial(torch.nn.ReLU, inplace=True)
    layers = torch.nn.Sequential(linear(32, 64), relu(), linear(64, 64), relu(), linear(64, 3))
    optimizer = torch.optim.Adam(
        [table, *layers.parameters()], 0.01, (0.9, 0.99), 1e-15, fused=True
    )

    def loss_of() -> Any:
        batch = torch.randint(len(points), (BATCH,))
        guesses = layers(encode(table, points.index_select(0, batch)))
        return torch.nn.functional.mse_loss(guesses, colors.index_select(0, batch))

    seconds = STEPS * statistics.median(
        step_times(optimizer, loss_of, [()] * (STEPS if whole else 10))
    )
    if not whole:
        return Run(seconds, 0)
    with torch.no_grad():
        fit = torch.cat([layers(encode(table, part)) for part in points.split(BATCH)])
    return Run(seconds, -10 * np.log10((fit.clamp(0, 1) - colors).square().mean().item()))


def _measure(settings: Settings) -> Measurement:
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
        name: functools.partial(_in_pytorch, encode, grid.entries)
        for name, encode in grid.formulations().items()
    }
    return race(settings, ours, peers, Check("PSNR", 0, "dB", at_least=36.5))


CASES = [Case("whole models", f"neural image, {STEPS} steps", _measure, goal=4)]
