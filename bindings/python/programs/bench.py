"""Times calls for the benchmarks, as benchmarks/bindings/README.md says."""

import functools
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import strewn as sw

Array = NDArray[Any]


class Calls:
    def __init__(self, path: str) -> None:
        self.tensors: dict[str, sw.Tensor] = sw.load(path)
        self.arrays = {name: np.from_dlpack(tensor) for name, tensor in self.tensors.items()}
        self.table = self.tensors["table"]

    @functools.cached_property
    def optimizer(self) -> sw.optim.Adagrad:
        self.table.requires_grad = True
        return sw.optim.Adagrad([self.table], 0.01)

    def step(self, ids: Array) -> sw.Tensor:
        optimizer = self.optimizer
        bags = sw.embedding_bag(self.table, ids, self.tensors["offsets"])
        bags.backward(self.tensors["gradient"])
        optimizer.step()
        return bags

    def gather(self, ids: Array) -> sw.Tensor:
        return sw.take(self.table, ids)

    def gather_read(self, ids: Array) -> Array:
        return np.from_dlpack(self.gather(ids))  # type: ignore[arg-type]

    def gather_own(self, ids: Array) -> Array:
        return self.arrays["table"].take(ids, axis=0)

    def scatter_add(self, ids: Array) -> sw.Tensor:
        return sw.index_add(sw.full(self.table.shape, 0), ids, self.tensors["values"], inplace=True)

    def scatter_add_own(self, ids: Array) -> Array:
        sums = np.zeros(self.table.shape, np.float32)
        np.add.at(sums, ids, self.arrays["values"])
        return sums


def main(path: str) -> None:
    calls = Calls(path)
    sets = list(calls.arrays["ids"])
    for line in sys.stdin:
        verb, name, first, *count = line.split()
        call = getattr(calls, name)
        if verb == "check":
            result = np.asarray(call(sets[int(first) % len(sets)]), np.float64)
            print(np.square(result).sum(), flush=True)
        else:
            start = time.perf_counter()
            for number in range(int(first), int(first) + int(*count)):
                call(sets[number % len(sets)])
            print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
