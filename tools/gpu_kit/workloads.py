"""Training runs that must agree with the CPU's, and the benchmarks."""

import math
import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpu_kit.machine import ROOT, Kit, program
from gpu_kit.steps import FAILED, LEFT_OUT, PASSED, Outcome

# What the names of a part's cases start with. A case belongs to the first part that fits it, so
# the last part has all the rest.
BENCHMARKS = {
    "bench-small": "small:",
    "bench-steps": "step ",
    "bench-backward": "[^:]*backward:",
    "bench-forward": "",
}

THREADS = (1, 2, 4, 8, 16)
# The CPU's cases that show how it scales.
SCALING = (
    "^lookup backward: width (2|16), 1M ids",
    "^(bag sum|step Adagrad): 1Mx64, 2048",
    "^many tables: Adagrad step, bags of 1 to 20",
    "^hash grid: 3-D",
    "^search: 1Mx64 f32, dot",
)

# Rounding differs between devices, and training spreads the difference.
TOLERANCE = 0.05
TOPICS = 8


def _write_texts(path: Path, count: int) -> None:
    """Each text has a few words of its topic among many of no topic."""
    draw = random.Random(0)
    rows = ["text,label"]
    for topic in (draw.randrange(TOPICS) for _ in range(count)):
        words = [f"t{topic}w{draw.randrange(20)}" for _ in range(2)]
        words += [f"w{draw.randrange(500)}" for _ in range(10)]
        rows.append(f"{' '.join(words)},topic {topic}")
    path.write_text("\n".join(rows) + "\n")


def _compared(kit: Kit, folder: Path, name: str, *arguments: object) -> Outcome:
    """Compares the figure that an example's last line starts with, on the CPU and the device."""
    figures, output = [], ""
    for device in ("cpu", kit.device):
        command = program(f"examples/{name}/{name}"), *arguments, "--device", device
        finished = kit.run(*command, folder=folder)
        output += f"-- on {device}\n{finished.output}"
        figure = re.match(r"\d+\.\d+", finished.last_line)
        if finished.status != 0 or not figure:
            return Outcome(name, FAILED, f"on {device} it {finished.ending()}", output)
        figures.append(float(figure[0]))
    close = abs(figures[1] - figures[0]) <= TOLERANCE * figures[0]
    note = f"{figures[1]} on {kit.device}, {figures[0]} on the CPU"
    return Outcome(name, PASSED if close else FAILED, note, output)


def training(kit: Kit) -> Iterator[Outcome]:
    """Lookups, bags, the hash grid, products and two optimizers, on data that needs no file."""
    texts, buckets, steps = (1000, 2**10, 2) if kit.rehearsal else (20_000, 2**18, 250)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_texts(folder / "texts.csv", texts)
        yield _compared(kit, folder, "hello")
        recipe = "--model", "model.safetensors", "--hold-out", 5, "--buckets", buckets
        yield _compared(kit, folder, "text-classifier", "train", "texts.csv", *recipe)
        yield _compared(kit, folder, "nerf", "--steps", steps)


def _timed(kit: Kit, name: str, *arguments: object, prefix: tuple[str, ...] = ()) -> Outcome:
    """A missed target is reported, and only a case with no result fails."""
    rounds = ["--rounds", "1"] if kit.rehearsal else []
    finished = kit.run(*prefix, sys.executable, ROOT / "benchmarks/run.py", *rounds, *arguments)
    counts = re.search(r"^\d+ targets met.*; 0 cases failed, 0 skipped$", finished.output, re.M)
    if finished.status == 0 and counts:
        return Outcome(name, PASSED, counts[0], finished.output)
    return Outcome(name, FAILED, finished.ending(), finished.output)


def case_filter(part: str) -> str:
    """Selects the cases of one of the BENCHMARKS, for benchmarks/run.py."""
    earlier = list(BENCHMARKS.values())[: list(BENCHMARKS).index(part)]
    return "^" + "".join(f"(?!{start})" for start in earlier) + BENCHMARKS[part]


def benchmarks(part: str, kit: Kit) -> Iterator[Outcome]:
    """The device's cases, beside the peers. They are one step, which has all the part's time."""
    options = ["--verbose", "--rehearse"] if kit.rehearsal else ["--verbose"]
    kit = replace(kit, step_seconds=math.inf)
    yield _timed(kit, "benchmarks", "--device", kit.device, *options, case_filter(part))


def scaling(kit: Kit) -> Iterator[Outcome]:
    """Strewn alone on each number of THREADS, with a core for each thread."""
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    cases = SCALING[1:2] if kit.rehearsal else SCALING
    for count in THREADS:
        name = f"cores: {count}"
        if count > len(cores):
            yield Outcome(name, LEFT_OUT, f"the machine has {len(cores)}")
            continue
        pinned = "taskset", "--cpu-list", ",".join(cores[:count])
        outcome = _timed(kit, name, "--alone", "--quick", *cases, prefix=pinned)
        if outcome.verdict == PASSED and f" pass: {count} thread" not in outcome.output:
            outcome = replace(outcome, verdict=LEFT_OUT, note="the CPU quota allows fewer threads")
        yield outcome
