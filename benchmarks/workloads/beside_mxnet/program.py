"""MXNet's side, which runs in an environment of its own. bindings/README.md has the protocol.

A call is named DIRECTION/OPERATOR/INDEX_TYPE. `check` also writes its results to results.npz,
beside the operands.
"""

import functools
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

mx = importlib.import_module("mxnet")


class Calls:
    """Results and gradients go to arrays made beforehand."""

    def __init__(self, path: Path) -> None:
        arrays = dict(np.load(path))
        self._ids = functools.cache(functools.partial(mx.nd.array, arrays.pop("ids")))
        self._gradient = mx.nd.array(arrays.pop("gradient"))
        self._out = mx.nd.empty(self._gradient.shape)
        self._inputs = [mx.nd.array(array) for array in arrays.values()]
        for array in self._inputs:
            array.attach_grad()

    def _forward(self, operator: str, ids: Any) -> Callable[..., Any]:
        table, *source = self._inputs
        function, *operands = {
            "take": (mx.nd.take, table, ids),
            "gather_nd": (mx.nd.gather_nd, table, ids.reshape(1, -1)),
            "Embedding": (mx.nd.Embedding, ids, table, *table.shape),
            "index_copy": (mx.nd.contrib.index_copy, table, ids, *source),
        }[operator]
        return functools.partial(function, *operands)

    def stage(self, name: str, number: int) -> Callable[[], list[Any]]:
        """Does the untimed part of a call, and gives the rest, which only queues its work."""
        direction, operator, index_type = name.split("/")
        sets = self._ids(dtype=index_type)
        forward = self._forward(operator, sets[number % len(sets)])
        if direction == "forward":
            return lambda: [forward(out=self._out)]
        with mx.autograd.record():
            out = forward()

        def backward() -> list[Any]:
            out.backward(self._gradient, retain_graph=True)
            return [array.grad for array in self._inputs]

        return backward


def main(path: Path) -> None:
    calls = Calls(path)
    for line in sys.stdin:
        verb, name, first, *count = line.split()
        if verb == "check":
            results = [result.asnumpy() for result in calls.stage(name, int(first))()]
            np.savez(path.with_name("results.npz"), *results)
            print(sum(np.square(result, dtype=np.float64).sum() for result in results), flush=True)
        else:
            staged = [calls.stage(name, int(first) + number) for number in range(int(*count))]
            mx.nd.waitall()
            start = time.perf_counter()
            for call in staged:
                call()
            mx.nd.waitall()
            print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main(Path(*sys.argv[1:]))
