"""Five models as people write them in PyTorch, for the benchmarks and for the tests of ONNX import.

`MODELS[name](size)` makes one. Its `draw` gives a batch, by the names of the exported inputs.
"""

import itertools
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

Batch = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Size:
    rows: int  # of each table
    width: int
    hidden: int
    length: int  # of a bag or a history
    layers: int = 2  # of a transformer


SMALL = Size(rows=60, width=8, hidden=16, length=6)
FULL = Size(rows=200_000, width=64, hidden=256, length=32)


class Model(nn.Module):  # type: ignore[misc]
    # For each input in order, the names of the axes that vary.
    AXES: ClassVar[dict[str, dict[int, str]]]
    OUTPUT = "scores"

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        raise NotImplementedError

    def ids(self, rng: np.random.Generator, *shape: int) -> NDArray[np.int64]:
        return rng.integers(0, self.size.rows, shape)


def perceptron(*widths: int) -> nn.Sequential:
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def bag_offsets(rng: np.random.Generator, bags: int, ids: int) -> NDArray[np.int64]:
    """Bags of uneven lengths, of which none is empty."""
    return np.append(0, np.sort(rng.choice(np.arange(1, ids), bags - 1, replace=False)))


class BagClassifier(Model):
    AXES: ClassVar = {"ids": {0: "ids"}, "offsets": {0: "batch"}}
    CLASSES = 16

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.bag = nn.EmbeddingBag(size.rows, size.width, mode="mean")
        self.head = nn.Linear(size.width, self.CLASSES)

    def forward(self, ids: Tensor, offsets: Tensor) -> Tensor:
        return self.head(self.bag(ids, offsets))

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        count = batch * self.size.length
        return {"ids": self.ids(rng, count), "offsets": bag_offsets(rng, batch, count)}


class Dlrm(Model):
    AXES: ClassVar = {"dense": {0: "batch"}, "ids": {1: "ids"}, "offsets": {1: "batch"}}
    DENSE, TABLES, IDS_A_BAG = 13, 8, 4

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.bags = nn.ModuleList(
            nn.EmbeddingBag(size.rows, size.width, mode="sum") for _ in range(self.TABLES)
        )
        for bag in self.bags:
            nn.init.normal_(bag.weight, std=size.width**-0.5)
        self.pairs = torch.tril_indices(self.TABLES + 1, self.TABLES + 1, -1)
        self.bottom = perceptron(self.DENSE, size.hidden, size.width)
        self.top = perceptron(size.width + self.pairs.shape[1], size.hidden, size.hidden, 1)

    def forward(self, dense: Tensor, ids: Tensor, offsets: Tensor) -> Tensor:
        bottom = torch.relu(self.bottom(dense))
        pooled = [bag(ids[table], offsets[table]) for table, bag in enumerate(self.bags)]
        features = torch.stack([bottom, *pooled], dim=1)
        dots = torch.bmm(features, features.transpose(1, 2))[:, self.pairs[0], self.pairs[1]]
        return torch.sigmoid(self.top(torch.cat([bottom, dots], dim=1)))

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        count = batch * self.IDS_A_BAG
        return {
            "dense": rng.standard_normal((batch, self.DENSE), np.float32),
            "ids": self.ids(rng, self.TABLES, count),
            "offsets": np.stack([bag_offsets(rng, batch, count) for _ in self.bags]),
        }


class TwoTower(Model):
    AXES: ClassVar = {"users": {0: "batch"}, "history": {0: "batch"}, "items": {0: "batch"}}

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.users = nn.Embedding(size.rows, size.width)
        self.items = nn.Embedding(size.rows, size.width)
        self.user_tower = perceptron(2 * size.width, size.hidden, size.width)
        self.item_tower = perceptron(size.width, size.hidden, size.width)

    def forward(self, users: Tensor, history: Tensor, items: Tensor) -> Tensor:
        taste = torch.cat([self.users(users), self.items(history).mean(dim=1)], dim=1)
        user = functional.normalize(self.user_tower(taste), dim=1)
        item = functional.normalize(self.item_tower(self.items(items)), dim=1)
        return (user * item).sum(dim=1)

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        return {
            "users": self.ids(rng, batch),
            "history": self.ids(rng, batch, self.size.length),
            "items": self.ids(rng, batch),
        }


class Gcn(Model):
    """Two layers over the sampled neighbourhoods of a batch of nodes, by gather and scatter."""

    AXES: ClassVar = {"nodes": {0: "nodes"}, "edges": {1: "edges"}, "targets": {0: "batch"}}
    CLASSES, DEGREE = 16, 5

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.features = nn.Embedding(size.rows, size.width)
        self.first = nn.Linear(size.width, size.width)
        self.second = nn.Linear(size.width, self.CLASSES)

    def forward(self, nodes: Tensor, edges: Tensor, targets: Tensor) -> Tensor:
        source, target = edges[0], edges[1]
        features = self.features(nodes)
        ones = torch.ones_like(target, dtype=features.dtype)
        degree = torch.ones_like(nodes, dtype=features.dtype).scatter_add(0, target, ones)
        scale = degree.pow(-0.5)
        weights = (scale[source] * scale[target]).unsqueeze(1)

        def spread(values: Tensor) -> Tensor:
            messages = values[source] * weights
            places = target.unsqueeze(1).expand_as(messages)
            return (values / degree.unsqueeze(1)).scatter_add(0, places, messages)

        return spread(self.second(torch.relu(spread(self.first(features)))))[targets]

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        count = batch * self.size.length
        return {
            "nodes": self.ids(rng, count),
            "edges": rng.integers(0, count, (2, count * self.DEGREE)),
            "targets": np.arange(batch),
        }


class Transformer(Model):
    """Causal self-attention over a history, whose last place scores some candidates."""

    AXES: ClassVar = {"history": {0: "batch"}, "candidates": {0: "batch"}}
    HEADS, CANDIDATES = 2, 20

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.items = nn.Embedding(size.rows, size.width)
        self.places = nn.Embedding(size.length, size.width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                size.width, self.HEADS, size.hidden, 0.0, "gelu", batch_first=True
            )
            for _ in range(size.layers)
        )

    def forward(self, history: Tensor, candidates: Tensor) -> Tensor:
        length = self.size.length
        future = torch.full((length, length), -torch.inf).triu(1)
        state = self.items(history) + self.places(torch.arange(length))
        for layer in self.layers:
            state = layer(state, src_mask=future)
        return torch.bmm(self.items(candidates), state[:, -1].unsqueeze(2)).squeeze(2)

    def draw(self, rng: np.random.Generator, batch: int) -> Batch:
        return {
            "history": self.ids(rng, batch, self.size.length),
            "candidates": self.ids(rng, batch, self.CANDIDATES),
        }


MODELS: dict[str, type[Model]] = {
    "bag classifier": BagClassifier,
    "DLRM": Dlrm,
    "two towers": TwoTower,
    "GCN": Gcn,
    "transformer": Transformer,
}


def make(name: str, size: Size) -> Model:
    """The same weights every time."""
    torch.manual_seed(0)
    model = MODELS[name](size)
    # The exporters merge equal weights, such as fresh biases, which no trained model has.
    with torch.no_grad():
        for weight in model.parameters():
            if weight.ndim == 1:
                weight += torch.randn_like(weight) / 100
    model.eval()
    return model


def export(
    model: Model, path: Path, *, opset: int = 18, dynamo: bool = False, fold: bool = True
) -> None:
    """Without `fold`, each weight keeps the name and the layout that it has in PyTorch."""
    batch = tuple(map(torch.from_numpy, model.draw(np.random.default_rng(0), 3).values()))
    options = (
        {"dynamic_shapes": tuple(model.AXES.values()), "optimize": fold, "verbose": False}
        if dynamo
        else {
            "dynamic_axes": {**model.AXES, model.OUTPUT: {0: "batch"}},
            "do_constant_folding": fold,
        }
    )
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            batch,
            path,
            input_names=list(model.AXES),
            output_names=[model.OUTPUT],
            opset_version=opset,
            dynamo=dynamo,
            **options,
        )
