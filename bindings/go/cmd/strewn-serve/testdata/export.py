"""Writes the tests' models as PyTorch exports them, and what PyTorch makes of the classifier."""

import json
from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn

FOLDER = Path(__file__).parent


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bag = nn.EmbeddingBag(50, 4, mode="mean")
        self.hidden = nn.Linear(4, 6)
        self.head = nn.Linear(6, 3)

    def forward(self, ids: Tensor, offsets: Tensor) -> Tensor:
        return self.head(torch.relu(self.hidden(self.bag(ids, offsets))) * 2.5)


torch.manual_seed(1)
model = Classifier()
ids, offsets, targets = map(torch.tensor, ([7, 42, 3, 7, 49], [0, 2, 3], [2, 0, 1]))
torch.onnx.export(
    model,
    (ids, offsets),
    FOLDER / "model.onnx",
    input_names=["ids", "offsets"],
    output_names=["scores"],
    dynamic_axes={"ids": {0: "ids"}, "offsets": {0: "batch"}, "scores": {0: "batch"}},
    dynamo=False,
    do_constant_folding=False,
)

# The scores before each step of Adagrad, and the loss that it starts from.
optimizer = torch.optim.Adagrad(model.parameters(), lr=0.01)
steps = []
for _ in range(3):
    optimizer.zero_grad()
    scores = model(ids, offsets)
    loss = nn.functional.cross_entropy(scores, targets)
    steps.append({"scores": scores.tolist(), "loss": loss.item()})
    loss.backward()
    optimizer.step()
(FOLDER / "expected.json").write_text(json.dumps(steps) + "\n", "utf-8")


def export_layers(name: str, example: Tensor, **layers: nn.Module) -> None:
    torch.onnx.export(
        nn.Sequential(OrderedDict(layers)),
        (example,),
        FOLDER / name,
        input_names=["x"],
        output_names=["scores"],
        dynamic_axes={"x": {0: "batch"}, "scores": {0: "batch"}},
        training=torch.onnx.TrainingMode.TRAINING,
        dynamo=False,
        do_constant_folding=False,
    )


export_layers("normalized.onnx", torch.randn(4, 2), norm=nn.BatchNorm1d(2), drop=nn.Dropout())
export_layers(
    "words.onnx", torch.tensor([1]), table=nn.Embedding(3, 2), head=nn.Linear(2, 3, bias=False)
)
