"""How much of a call's work stays in sequence on 16 threads, by counts of instructions."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import strewn as sw
from harness import inputs, instructions
from harness.cases import DEFAULT, Case, Check, Measurement, Settings
from harness.inputs import COMPARED, count_name
from harness.outputs import MismatchError
from workloads.bag import SHAPES, Bags
from workloads.lookup import ROWS

THREADS = 16
# The critical path is at most an eighth of the work on one thread.
SPEED_UP = 8
IDS = 10**6

Operands = dict[str, Any]


def _lookup(width: int, distribution: str) -> Operands:
    return {
        "table": inputs.values(ROWS, width),
        "ids": inputs.ids(distribution, ROWS, IDS).members[0],
        "gradient": inputs.gradient(IDS, width),
    }


def _bags(bags: Bags, distribution: str) -> Operands:
    return {
        "table": bags.table(),
        "ids": bags.ids(distribution).members[0],
        "offsets": bags.offsets(),
        "gradient": inputs.gradient(bags.count, bags.width),
    }


def _search(kind: str) -> Operands:
    table = sw.from_dlpack(inputs.values(10**6, 64))
    stored = sw.quantize_rows(table) if kind == "8-bit" else table
    return {"table": stored, "query": inputs.values(1, 64)}


def _measure(job: str, operands: Callable[[], Operands], settings: Settings) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "operands.safetensors")
        sw.save(path, operands())
        one, many = (instructions.count(settings, job, path, threads) for threads in (1, THREADS))
    if one.result != many.result:
        raise MismatchError(f"{THREADS} threads give other bits than one")
    counts = {
        "work on one thread": one.total,
        f"work on {THREADS} threads": many.total,
        "critical path": many.critical_path,
        "outside regions": many.serial,
    }
    for number, region in enumerate(many.regions, 1):
        name = f"region {number}, {len(region.tasks)} tasks on {region.workers} workers"
        counts[name] = region.longest_worker
    speed_up = one.total / many.critical_path
    return Measurement(
        checks=[
            Check("one thread's work / critical path", speed_up, "×", at_least=SPEED_UP),
            *(Check(name, count / 1e3, "k instructions") for name, count in counts.items()),
        ]
    )


def _case(job: str, sizes: str, operands: Callable[..., Operands], *arguments: object) -> Case:
    """`job` is named in native/critical_path.cpp, and reads `operands(*arguments)`."""
    run = functools.partial(_measure, job, functools.partial(operands, *arguments))
    return Case("many cores", f"{job}, {sizes}", run, goal=None, passes=(DEFAULT,))


CASES = [
    *(
        _case(
            "lookup backward", f"width {width}, {count_name(IDS)} ids, {ids}", _lookup, width, ids
        )
        for width in (2, 16)
        for ids in COMPARED
    ),
    *(
        _case(f"{algorithm} step", f"{bags}, {ids}", _bags, bags, ids)
        for algorithm, bags in (("Adagrad", SHAPES[0]), ("SGD", SHAPES[1]))
        for ids in COMPARED
    ),
    *(_case("search", f"1M×64 {kind}, 1 query", _search, kind) for kind in ("f32", "8-bit")),
]
