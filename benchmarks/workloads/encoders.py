"""all-MiniLM-L6-v2 in f32 and in int8, each as one file that Strewn and ONNX Runtime run."""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import strewn as sw
from harness import inputs, programs
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.contest import Workload, contest
from harness.contestant import Contestant, Function
from harness.inputs import Array
from harness.outputs import TOLERANCE, as_array
from harness.peers import onnxruntime

GROUP = "encoders"
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = {"f32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
BATCHES = (1, 32)
# The tokens of a batch's longest text. Each set of inputs has its own length.
LENGTHS = {"queries": (6, 24), "passages": (64, 160)}
VOCABULARY = (1000, 30522)
# A last bit that differs moves some values to the next code, and each layer adds to that.
TOLERANCES = {"f32": TOLERANCE, "int8": 0.1}

Batch = dict[str, Array]

# Each runs in a process of its own, and prints how far the model raised its peak, in KiB.
MEMORY_PROGRAM = """
import re, sys, numpy, {module}
def peak():
    return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
before = peak()
model = {opening}
for path in sys.argv[2:]:
    inputs = dict(numpy.load(path))
    {run}
print(peak() - before)
"""
IN_STREWN = MEMORY_PROGRAM.format(
    module="strewn", opening="strewn.load_graph(sys.argv[1], mapped=True)", run="model.run(inputs)"
)
IN_ONNX_RUNTIME = MEMORY_PROGRAM.format(
    module="onnxruntime",
    opening="onnxruntime.InferenceSession(sys.argv[1])",
    run="model.run(None, inputs)",
)


def _path(form: str) -> str:
    return str(programs.from_hub(REPOSITORY, FILES[form]))


def _batches(texts: str, size: int) -> list[Batch]:
    """As from an embedder that groups texts by length: up to a quarter of each is padding."""
    random, batches = np.random.default_rng(size), []
    for longest in random.integers(*LENGTHS[texts], inputs.SET_COUNT, endpoint=True):
        lengths = random.integers(longest - longest // 4, longest, (size, 1), endpoint=True)
        mask = (np.arange(lengths.max()) < lengths).astype(np.int64)
        ids = random.integers(*VOCABULARY, mask.shape) * mask
        batches.append({"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * mask})
    return batches


def _contestant(name: str, run: Function, batches: list[Batch]) -> Contestant:
    """A call runs all the batches, so that every sample has the same lengths."""

    def run_all() -> None:
        for batch in batches:
            run(batch)

    def embeddings() -> list[Array]:
        return [as_array(run(batch)).mean(axis=1) for batch in batches[:2]]

    return Contestant(name, lambda _: run_all, embeddings)


def _session(path: str, threads: int, batches: list[Batch]) -> Contestant:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    return _contestant("ONNX Runtime", lambda batch: session.run(None, batch)[0], batches)


def _serving(form: str, texts: str, size: int) -> Workload:
    path, batches = _path(form), _batches(texts, size)[: inputs.SET_COUNT if size == 1 else 3]
    graph = sw.load_graph(path, mapped=True)
    return Workload(
        ours=_contestant("Strewn", lambda batch: graph.run(batch)["last_hidden_state"], batches),
        peers=lambda: [_session(path, len(os.sched_getaffinity(0)), batches)],
        tolerance=TOLERANCES[form],
    )


def _peak_megabytes(program: str, *arguments: str | Path) -> float:
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    return int(printed) * 1024 / 1e6


def _memory(form: str, size: int, _settings: Settings) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.npz") for number in range(inputs.SET_COUNT)]
        for file, batch in zip(files, _batches("passages", size), strict=True):
            np.savez(file, allow_pickle=False, **batch)
        ours = _peak_megabytes(IN_STREWN, _path(form), *files)
        theirs = _peak_megabytes(IN_ONNX_RUNTIME, _path(form), *files)
    return Measurement(
        checks=[Check("peak resident", ours, "MB", theirs), Check("ONNX Runtime's", theirs, "MB")]
    )


CASES = [
    *(
        Case(
            GROUP,
            f"MiniLM {form}, {texts}, batch {size}",
            contest(_serving, form, texts, size),
            passes=(DEFAULT, ONE_THREAD),
        )
        for form in FILES
        for texts in LENGTHS
        for size in BATCHES
    ),
    *(
        Case(
            GROUP,
            f"MiniLM {form}, memory, batch {size}",
            functools.partial(_memory, form, size),
            None,
            passes=(DEFAULT,),
        )
        for form in FILES
        for size in BATCHES
    ),
]
