"""Training runs that must agree with the CPU's, and the benchmarks."""

import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gpu_kit.machine import ROOT, Kit, program
from gpu_kit.steps import FAILED, PASSED, Outcome

# Filters that share out the benchmarks' cases.
BENCHMARKS = {
    "bench-forward": "^(gather|bag sum|index_copy|search):",
    "bench-backward": "^[^:]*backward:",
    "bench-steps": "^step ",
    "bench-small": "^small:",
}

# The CPU's cases that show how it scales.
SCALING = (
    "^lookup backward: width (2|16), 1M ids",
    "^(bag sum|step Adagrad): 1Mx64, 2048",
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


def benchmarks(part: str, kit: Kit) -> Iterator[Outcome]:
    """The device's cases, beside the peers."""
    options = ["--verbose", "--rehearse"] if kit.rehearsal else ["--verbose"]
    yield _timed(kit, "benchmarks", "--device", kit.device, *options, BENCHMARKS[part])


def scaling(kit: Kit) -> Iterator[Outcome]:
    """Strewn alone on 1, 2, 4 and more of the machine's cores."""
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    for count in (1 << power for power in range(len(cores).bit_length())):
        pinned = "taskset", "--cpu-list", ",".join(cores[:count])
        cases = SCALING[1:2] if kit.rehearsal else SCALING
        yield _timed(kit, f"cores: {count}", "--alone", "--quick", *cases, prefix=pinned)
