"""Trains or loads the model that the bindings exchange, as bindings/vectors/README.md says."""

import itertools
import sys
from pathlib import Path

import strewn as sw

WIDTH = 8
CLASSES = 3
STEPS = 50

Weights = dict[str, sw.Tensor]


class Texts:
    """The lines' classes, and their words end to end."""

    def __init__(self, path: Path) -> None:
        lines = [line.split(" ") for line in path.read_text("utf-8").splitlines()]
        self.classes = [int(line[0]) for line in lines]
        self.words = [word for line in lines for word in line[1:]]
        self.offsets = [0, *itertools.accumulate(len(line) - 1 for line in lines[:-1])]


def scores(weights: Weights, ids: sw.Tensor, offsets: sw.Tensor | list[int]) -> sw.Tensor:
    bags = sw.embedding_bag(weights["table"], ids, offsets, mode="mean")
    return sw.linear(bags, weights["weight"], weights["bias"])


def train(texts: Texts, folder: Path) -> sw.Tensor:
    words = sw.KeyMap(str, texts.words)
    ids = words.find(texts.words)
    shapes = {"table": [words.row_count, WIDTH], "weight": [CLASSES, WIDTH], "bias": [CLASSES]}
    weights = {name: sw.random_normal(shape, requires_grad=True) for name, shape in shapes.items()}
    optimizer = sw.optim.Adagrad(list(weights.values()), 0.5)
    for _ in range(STEPS):
        sw.cross_entropy(scores(weights, ids, texts.offsets), texts.classes).backward()
        optimizer.step()

    archive = sw.Archive(weights)
    words.save(archive, "words.")
    archive.save(folder / "model.safetensors")
    graph = sw.capture(
        lambda ids, offsets: {"probabilities": sw.softmax(scores(weights, ids, offsets))},
        {"ids": ids, "offsets": texts.offsets},
        weights,
    )
    graph.set_key_map("words", words)
    graph.save(folder / "model.onnx")
    return sw.softmax(scores(weights, ids, texts.offsets))


def from_weights(texts: Texts, folder: Path) -> sw.Tensor:
    archive = sw.Archive.load(folder / "model.safetensors")
    ids = sw.KeyMap.load(archive, "words.").find(texts.words)
    return sw.softmax(scores(archive.tensors(), ids, texts.offsets))


def from_graph(texts: Texts, folder: Path) -> sw.Tensor:
    graph = sw.load_graph(folder / "model.onnx")
    ids = graph.key_map("words").find(texts.words)
    inputs = {"ids": ids, "offsets": sw.tensor(texts.offsets)}
    based = {name: indices + graph.index_base for name, indices in inputs.items()}
    return graph.run(based)["probabilities"]


def main(command: str, texts: str, folder: str) -> None:
    predict = {"train": train, "weights": from_weights, "graph": from_graph}[command]
    for row in predict(Texts(Path(texts)), Path(folder)).tolist():
        print(*row)


if __name__ == "__main__":
    main(*sys.argv[1:])
