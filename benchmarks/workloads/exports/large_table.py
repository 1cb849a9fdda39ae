"""The bag classifier over a table of 2 GiB: the time to open it, and what becomes resident."""

import os
import re
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.contestant import Contestant
from harness.inputs import UNIFORM, Array
from harness.ours import in_strewn
from harness.outputs import require_same
from harness.peers import LazyModule
from workloads.exports.serving import GROUP, models

onnx: Any = LazyModule("onnx")

ROWS, WIDTH = 1 << 23, 64
PIECE_ROWS = 1 << 16

OPENINGS = 15
LONGEST_OPENING_MS = 5
ROWS_TOUCHED = (100, 1000)
# Linux maps the 64 KiB around each page that faults. The rest is for the graph and a run's outputs.
MOST_BYTES_A_ROW = 64 << 10
MOST_OTHER_BYTES = 4 << 20


def _rows(ids: Array) -> Array:
    """The table repeats one piece, which is raised by a little more each time."""
    piece = inputs.values(PIECE_ROWS, WIDTH)
    rows: Array = piece[ids % PIECE_ROWS] + (ids // PIECE_ROWS / 64).astype(np.float32)[:, None]
    return rows


def _write(model: Any, path: Path) -> None:
    """ONNX keeps a table of this size as external data, which is put in place of a small one."""
    models.export(model, path)
    exported = onnx.load(path)
    (table,) = (tensor for tensor in exported.graph.initializer if tensor.name == "bag.weight")
    onnx.external_data_helper.set_external_data(table, "table.bin")
    table.ClearField("raw_data")
    table.dims[0] = ROWS
    path.write_bytes(exported.SerializeToString())
    with path.with_name("table.bin").open("wb") as file:
        for first in range(0, ROWS, PIECE_ROWS):
            file.write(_rows(np.arange(first, first + PIECE_ROWS)).data)
        file.flush()
        # As at a program's start, none of it is in the system's cache.
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _resident_bytes() -> Counter[str]:
    """By mapped file, so that pages which the system takes back from others hide no growth."""
    sizes: Counter[str] = Counter()
    mappings = Path("/proc/self/smaps").read_text()
    for file, kib in re.findall(r"(?ms)^\w+-\w+(?: \S+){4} *(.*?)$.*?^Rss: +(\d+)", mappings):
        sizes[file] += int(kib) << 10
    return sizes


def _residence(model: Any, path: Path, count: int) -> list[Check]:
    """Opens the model, and runs one bag of `count` rows from all over the table."""
    ids = inputs.ids(UNIFORM, ROWS, count).members[0]
    weight, bias = (parameter.detach().numpy() for parameter in model.head.parameters())
    expected = _rows(ids).mean(axis=0, keepdims=True, dtype=np.float64) @ weight.T + bias
    before, start = _resident_bytes(), time.perf_counter()
    graph = sw.load_graph(path, mapped=True)
    (scores,) = graph.run({"ids": ids, "offsets": [0]}).values()
    seconds, grown = time.perf_counter() - start, (_resident_bytes() - before).total()
    require_same(Contestant("NumPy", lambda _: lambda: expected), [scores.numpy()])
    most = MOST_OTHER_BYTES + count * MOST_BYTES_A_ROW
    return [
        Check(f"opening and running on {count} rows from the disk", 1e3 * seconds, "ms"),
        Check(f"resident after {count} rows", grown / 1e6, "MB", most / 1e6),
    ]


def _measure(settings: Settings) -> Measurement:
    model = models.make("bag classifier", models.Size(rows=8, width=WIDTH, hidden=0, length=2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        _write(model, path)
        opening = in_strewn(lambda file: sw.load_graph(file, mapped=True), path)
        seconds = statistics.median(opening.time_samples(0, OPENINGS, 1))
        checks = [check for count in ROWS_TOUCHED for check in _residence(model, path, count)]
    return Measurement(checks=[Check("opening", 1e3 * seconds, "ms", LONGEST_OPENING_MS), *checks])


CASES = [Case(GROUP, "bag classifier with a 2 GiB table", _measure, None, passes=(DEFAULT,))]
