"""The graph network on Cora, as examples/gcn trains it."""

import functools
import statistics
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness import programs
from harness.cases import Case, Check, Measurement, Settings
from harness.inputs import Array
from harness.peers import torch
from workloads.models.race import Run, data_path, race, reported
from workloads.models.torch_steps import optimizer_step, step_times

SEEDS = 10
EPOCHS = 200
HIDDEN = 16


class Sparse:
    """The ones of a matrix, scaled as the recipe says, with the ways to multiply by it."""

    def __init__(self, places: Array, symmetric: bool) -> None:
        self.rows, self.columns = torch.from_numpy(np.unique(places, axis=0).T.copy())
        sums = self.rows.bincount()
        self.offsets = torch.cat([torch.zeros(1, dtype=torch.long), sums.cumsum(0)])
        self.shape = (len(sums), int(self.columns.max()) + 1)
        self.values = (sums[self.rows] * sums[self.columns if symmetric else self.rows]).rsqrt()

    def by_csr(self, values: Any, dense: Any) -> Any:
        """`sparse.mm` on compressed rows."""
        with warnings.catch_warnings(action="ignore"):
            matrix = torch.sparse_csr_tensor(self.offsets, self.columns, values, self.shape)
        return torch.sparse.mm(matrix, dense)

    def by_bags(self, values: Any, dense: Any) -> Any:
        """A weighted bag for each row."""
        return torch.nn.functional.embedding_bag(
            self.columns, dense, self.offsets[:-1], mode="sum", per_sample_weights=values
        )

    def by_edges(self, values: Any, dense: Any) -> Any:
        """A message for each edge, as PyTorch Geometric does it."""
        messages = dense.index_select(0, self.columns) * values[:, None]
        places = self.rows[:, None].expand_as(messages)
        return dense.new_zeros(self.shape[0], dense.shape[1]).scatter_add_(0, places, messages)


def _in_pytorch(folder: Path, multiply: Callable[[Sparse, Any, Any], Any], whole: bool) -> Run:
    lines = (folder / "features.txt").read_text().splitlines()
    features = Sparse(
        np.array([(node, int(word)) for node, line in enumerate(lines) for word in line.split()]),
        False,
    )
    edges, loops = np.loadtxt(folder / "edges.txt", np.int64), np.arange(len(lines)).repeat(2)
    links = Sparse(np.concatenate([edges, edges[:, ::-1], loops.reshape(-1, 2)]), True)
    labels = torch.from_numpy(np.loadtxt(folder / "labels.txt", np.int64))
    split = np.loadtxt(folder / "split.txt", str)
    train, test = (torch.from_numpy(np.flatnonzero(split == part)) for part in ("train", "test"))
    functional = torch.nn.functional

    def run(seed: int) -> Run:
        torch.manual_seed(seed)
        first, second = (
            torch.nn.init.xavier_uniform_(torch.empty(shape)).requires_grad_()
            for shape in ((features.shape[1], HIDDEN), (HIDDEN, int(labels.max()) + 1))
        )
        groups = [{"params": [first], "weight_decay": 5e-4}, {"params": [second]}]

        def logits(training: bool) -> Any:
            projected = multiply(
                features, functional.dropout(features.values, 0.5, training), first
            )
            hidden = functional.dropout(
                multiply(links, links.values, projected).relu(), 0.5, training
            )
            return multiply(links, links.values, hidden @ second)

        step = optimizer_step(
            torch.optim.Adam(groups, 0.01, fused=True),
            lambda wanted: functional.cross_entropy(logits(True).index_select(0, train), wanted),
        )
        times = step_times(step, [(labels[train],)] * (EPOCHS if whole else 30))
        right = logits(False).argmax(1) == labels
        return Run(EPOCHS * statistics.median(times), 100 * right[test].float().mean().item())

    runs = [run(seed) for seed in range(SEEDS if whole else 1)]
    return Run(
        SEEDS * statistics.median(run.seconds for run in runs),
        statistics.mean(run.quality for run in runs),
    )


def _measure(settings: Settings) -> Measurement:
    folder = data_path(settings, "cora")
    ways = {
        "sparse.mm": Sparse.by_csr,
        "embedding_bag": Sparse.by_bags,
        "scatter_add_": Sparse.by_edges,
    }
    return race(
        settings,
        lambda: reported(programs.example(settings, "gcn", folder)),
        {name: functools.partial(_in_pytorch, folder, way) for name, way in ways.items()},
        Check("mean test accuracy", 0, "%", at_least=81, at_most=82),
    )


CASES = [Case("whole models", f"graph network, {SEEDS} seeds of {EPOCHS} epochs", _measure, goal=8)]
