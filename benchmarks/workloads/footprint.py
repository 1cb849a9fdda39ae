"""The library's size, the time to open a model, and what a warm step asks of the system."""

import os
import re
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import strewn as sw
from harness import inputs
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.inputs import SKEWED, UNIFORM
from harness.ours import in_strewn
from workloads.bag import SHAPES

LARGEST_LIBRARY_MB = 5
# The C and C++ runtimes and zlib, which every host has.
UNCOUNTED = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|z)\.so")

LONGEST_OPENING_MS = 5
MODEL_WIDTH = 64
MODEL_ROWS = (10**3, 10**6)
OPENINGS = 15

WARM_STEPS = 64
CLASSES = 45


def _size(settings: Settings) -> Measurement:
    library = Path(os.environ["STREWN_LIBRARY"])
    listing = subprocess.check_output(["ldd", library], text=True)
    linked = [Path(path) for path in re.findall(r"=> (/.*) \(0x", listing)]
    sizes = {}
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder, "stripped")
        for path in (library, *(path for path in linked if not UNCOUNTED.match(path.name))):
            subprocess.run(["strip", "-o", stripped, path], check=True)
            sizes[path.name] = stripped.stat().st_size / 1e6
    checks = [Check(name, size, "MB") for name, size in sizes.items()]
    total = Check("together", sum(sizes.values()), "MB", LARGEST_LIBRARY_MB)
    return Measurement(checks=[*checks, total])


def _opening(settings: Settings) -> Measurement:
    checks = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in MODEL_ROWS:
            path = Path(folder, f"{rows}.safetensors")
            sw.save(path, {"table": sw.full((rows, MODEL_WIDTH), 0.5)})
            opening = in_strewn(lambda file: sw.load(file, mapped=True), path)
            seconds = statistics.median(opening.time_samples(0, OPENINGS, 1))
            name = f"{inputs.count_name(rows)}×{MODEL_WIDTH} table"
            checks.append(Check(name, 1e3 * seconds, "ms", LONGEST_OPENING_MS))
    return Measurement(checks=checks)


def _page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def _warm_step(settings: Settings) -> Measurement:
    """A whole model's step. Page faults would show memory that the allocator's count misses."""
    bags = SHAPES[-1]
    parameters = table, weight, bias = [
        sw.random_normal(shape, 0, 0.1, requires_grad=True)
        for shape in ((bags.rows, bags.width), (CLASSES, bags.width), (CLASSES,))
    ]
    optimizer = sw.optim.Adagrad(parameters)

    def step(ids: sw.Tensor, offsets: sw.Tensor, labels: sw.Tensor) -> None:
        means = sw.embedding_bag(table, ids, offsets, "mean")
        sw.cross_entropy(sw.linear(means, weight, bias), labels).backward()
        optimizer.step()

    labels = inputs.ids(UNIFORM, CLASSES, bags.count)
    steps = in_strewn(step, bags.ids(SKEWED), bags.offsets(), labels)
    steps.time_samples(0, 1, inputs.SET_COUNT)
    blocks, faults = sw.memory_counters().system_allocations, _page_faults()
    steps.time_samples(0, 1, WARM_STEPS)
    blocks, faults = sw.memory_counters().system_allocations - blocks, _page_faults() - faults
    checks = [
        Check(f"blocks asked of the system in {WARM_STEPS} steps", blocks, at_most=0),
        Check("page faults a step, Python's included", faults / WARM_STEPS),
    ]
    return Measurement(checks=checks)


CASES = [
    Case("footprint", "stripped library and what it links", _size, passes=(DEFAULT,)),
    Case("footprint", "opening a mapped model", _opening, passes=(DEFAULT,)),
    Case("footprint", "warm training step", _warm_step, passes=(DEFAULT,)),
]
