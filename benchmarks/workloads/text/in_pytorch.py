"""The same recipe in PyTorch, on the ids that Strewn hashed."""

import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness.inputs import Array
from harness.peers import rest_openmp, torch
from harness.timing import wait_for_idle_workers
from workloads.text.corpus import BATCH, BUCKETS, LEARNING_RATE, WIDTH, Run


def _shuffled_batches(bags: list[Array], labels: Array, seed: int) -> list[list[Any]]:
    order = np.random.default_rng(seed).permutation(len(bags))
    batches = []
    for start in range(0, order.size, BATCH):
        chosen = order[start : start + BATCH]
        members = [bags[text] for text in chosen]
        offsets = np.cumsum([0, *map(len, members)])
        arrays = (np.concatenate(members), offsets, labels[chosen])
        batches.append([torch.from_numpy(array) for array in arrays])
    return batches


def train(features: Path, epochs: int) -> Run:
    """The time is the median epoch's for each epoch, on batches that were made beforehand."""
    data = {name: tensor.numpy().astype(np.int64) for name, tensor in sw.load(features).items()}
    bags = np.split(data["train.ids"], data["train.offsets"][1:-1])
    torch.manual_seed(0)
    table = torch.empty(BUCKETS, WIDTH).uniform_(-1 / WIDTH, 1 / WIDTH).requires_grad_()
    weight, bias = torch.nn.Linear(WIDTH, int(data["train.labels"].max()) + 1).parameters()
    optimizer = torch.optim.Adagrad([table, weight, bias], LEARNING_RATE)
    functional = torch.nn.functional

    def logits(ids: Any, offsets: Any) -> Any:
        means = functional.embedding_bag(
            ids, table, offsets, mode="mean", sparse=True, include_last_offset=True
        )
        return functional.linear(means, weight, bias)

    times = []
    for epoch in range(epochs):
        batches = _shuffled_batches(bags, data["train.labels"], epoch)
        start = time.perf_counter()
        for ids, offsets, labels in batches:
            functional.cross_entropy(logits(ids, offsets), labels).backward()
            optimizer.step()
            optimizer.zero_grad()
        times.append(time.perf_counter() - start)

    scores = logits(torch.from_numpy(data["test.ids"]), torch.from_numpy(data["test.offsets"]))
    accuracy = 100 * np.mean(scores.argmax(1).numpy() == data["test.labels"])
    rest_openmp()
    wait_for_idle_workers()
    return Run(epochs * statistics.median(times), float(accuracy))
