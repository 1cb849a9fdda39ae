"""The WebAssembly build in Node: serving beside onnxruntime-web, and a step beside C's."""

import functools
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs, remote
from harness.cases import DEFAULT, ONE_THREAD, Case, Measurement, Settings
from harness.inputs import COMPARED, SKEWED
from harness.peers import LazyModule, onnx_parser
from harness.remote import Remote
from workloads import bindings
from workloads.bag import SHAPES, Bags

onnx: Any = LazyModule("onnx")

ROWS, WIDTH, LENGTH, CLASSES = 200_000, 64, 32, 16
WITHIN_3_TIMES = 1 / 3

# With bags of one length, which ONNX Runtime runs far faster than the loop that PyTorch exports.
CLASSIFIER = f"""
<ir_version: 8, opset_import: ["": 17]>
classifier (int32[batch, length] ids) => (float[batch, {CLASSES}] scores) {{
    rows = Gather(table, ids)
    means = ReduceMean<axes = [1], keepdims = 0>(rows)
    scores = MatMul(means, weight)
}}
"""


def _write_operands(folder: Path, batch: int) -> None:
    model = onnx_parser.parse_model(CLASSIFIER)
    for name, shape in (("table", (ROWS, WIDTH)), ("weight", (WIDTH, CLASSES))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(inputs.values(*shape), name))
    onnx.save(model, folder / "model.onnx")
    ids = np.stack(inputs.ids(SKEWED, ROWS, batch, LENGTH).members)
    sw.save(folder / "ids.safetensors", {"ids": ids.astype(np.int32)})


def _serving(batch: int, settings: Settings) -> Measurement:
    """ONNX Runtime fixes its threads at its start, so each number of them has a process."""
    program = settings.build / "bindings" / "js" / "serve-wasm"
    threads = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        _write_operands(folder := Path(name), batch)
        with remote.started(program, folder) as first, remote.started(program, folder) as second:
            peers = [Remote("onnxruntime-web on one thread", first, "1")]
            if threads > 1:
                peers.append(Remote("onnxruntime-web", second, str(threads)))
            ours, *theirs = remote.medians(
                settings.rounds, Remote("Strewn", first, "strewn"), *peers
            )
    return Measurement(ours, peers={p.name: time for p, time in zip(peers, theirs, strict=True)})


def _step(bags: Bags, distribution: str, settings: Settings) -> Measurement:
    """Both programs inherit one core, which gives the native one a single thread."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        return bindings.step_beside_c("js/bench-wasm", bags, distribution, settings)
    finally:
        os.sched_setaffinity(0, cores)


CASES = [
    *(
        Case(
            "wasm",
            f"bag classifier, batch {batch}",
            functools.partial(_serving, batch),
            goal=1,
            passes=(DEFAULT, ONE_THREAD),
        )
        for batch in (1, 256)
    ),
    *(
        Case(
            "wasm",
            f"Adagrad step, {bags}, {distribution}",
            functools.partial(_step, bags, distribution),
            goal=WITHIN_3_TIMES,
            passes=(DEFAULT,),
        )
        for bags in SHAPES
        for distribution in COMPARED
    ),
]
