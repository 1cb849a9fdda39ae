"""Each PyTorch export as one file, run by Strewn and by ONNX Runtime."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import Case, Measurement, Settings
from harness.contest import Workload, contest
from harness.contestant import Contestant, rotating
from harness.inputs import Array, Sets
from harness.native import from_c
from harness.ours import tensors
from harness.peers import LazyModule, onnxruntime

models: Any = LazyModule("workloads.exports.models")

GROUP = "exports"
GOALS = {"bag classifier": 10, "DLRM": 1, "two towers": 1, "GCN": 1, "transformer": 1}
BATCHES = (1, 256)
# ONNX Runtime warns of each Loop that it cannot simplify.
ERRORS_ONLY = 3

Batch = dict[str, Array]


def _binding(session: Any, batch: Batch) -> Any:
    binding = session.io_binding()
    for name, array in batch.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output(models.Model.OUTPUT)
    return binding


def _in_session(path: Path, batches: list[Batch], threads: int) -> Iterator[Contestant]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = ERRORS_ONLY
    session = onnxruntime.InferenceSession(path, options)
    name = "ONNX Runtime" if threads > 1 else "ONNX Runtime on one thread"
    yield Contestant(name, rotating(session.run, [[models.Model.OUTPUT], Sets(tuple(batches))]))

    bindings = tuple(_binding(session, batch) for batch in batches)

    def first_outputs() -> Any:
        session.run_with_iobinding(bindings[0])
        return bindings[0].copy_outputs_to_cpu()

    stage = rotating(session.run_with_iobinding, [Sets(bindings)])
    yield Contestant(f"{name} with bound inputs", stage, first_outputs)


def _peers(path: Path, batches: list[Batch]) -> Iterator[Contestant]:
    """Small batches are often quicker without its thread pool."""
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        yield from _in_session(path, batches, threads)


def _serving(path: Path, batches: list[Batch]) -> Workload:
    graph = sw.load_graph(path)
    feeds = [{name: tensors(array) for name, array in batch.items()} for batch in batches]
    stage = rotating(graph.run, [Sets(tuple(feeds))])
    in_order = [Sets(tuple(feed[name] for feed in feeds)) for name in feeds[0]]
    return Workload(
        ours=Contestant("Strewn", stage, lambda: list(stage(0)().values())),
        peers=functools.partial(_peers, path, batches),
        fewest_bytes=0,
        from_c=from_c("run_graph", *in_order, graph=graph),
        shows_python=True,
    )


@contextlib.contextmanager
def exported(name: str, batch_size: int) -> Iterator[tuple[Path, list[Batch]]]:
    """A model's file, and its sets of inputs."""
    model, random = models.make(name, models.FULL), np.random.default_rng(batch_size)
    drawn = (model.draw(random, batch_size) for _ in range(inputs.SET_COUNT))
    batches = [{key: inputs.aligned(array) for key, array in batch.items()} for batch in drawn]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        models.export(model, path)
        yield path, batches


def _measure(name: str, batch_size: int, settings: Settings) -> Measurement:
    with exported(name, batch_size) as (path, batches):
        return contest(_serving, path, batches)(settings)


CASES = [
    Case(GROUP, f"{name}, batch {size}", functools.partial(_measure, name, size), goal)
    for name, goal in GOALS.items()
    for size in BATCHES
]
