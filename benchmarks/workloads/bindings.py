"""Each binding's training step against C's, and its gather and scatter-add against its own."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import strewn as sw
from harness import inputs, remote
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings
from harness.inputs import COMPARED, SKEWED, Array, Sets, count_name
from harness.remote import Remote
from workloads.bag import SHAPES, Bags
from workloads.products import WITHIN_15_PER_CENT

BAGS = SHAPES[0]
ROWS, WIDTH, IDS = 2**19, 16, 100_000
# The step's target is close, and a program's turns cost little beside its start.
STEP_TURNS_A_ROUND = 6


@dataclass(frozen=True)
class Language:
    """Its name, its folder in bindings/, and how it gathers and scatters without Strewn."""

    name: str
    folder: str
    gather: str
    scatter_add: str


LANGUAGES = (
    Language("Go", "go", "Go loop", "Go loop"),
    Language("R", "r", "R x[i, ]", "R rowsum"),
    Language("Julia", "julia", "Julia x[:, i]", "Julia loop"),
    Language("JavaScript", "js", "JavaScript loop", "JavaScript loop"),
    Language("Python", "python", "NumPy take", "NumPy add.at"),
)


@contextlib.contextmanager
def _saved(ids: Sets, **operands: Array) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "operands.safetensors")
        sw.save(path, {"ids": np.stack(ids.members).astype(np.int32), **operands})
        yield path


def step_beside_c(program: str, bags: Bags, distribution: str, settings: Settings) -> Measurement:
    """The step of a program in the build's `bindings` folder, with that of C as its peer."""
    operands = _saved(
        bags.ids(distribution),
        table=bags.table(),
        offsets=bags.offsets().astype(np.int32),
        gradient=inputs.values(bags.count, bags.width, low=0.5),
    )
    with (
        operands as path,
        remote.started(settings.build / "bindings" / program, path) as binding,
        remote.started(settings.build / "benchmarks" / "bench-from-c", path) as in_c,
    ):
        contestants = Remote(program, binding, "step"), Remote("C", in_c, "step")
        ours, from_c = remote.medians(STEP_TURNS_A_ROUND * settings.rounds, *contestants)
    return Measurement(ours, peers={"Strewn from C": from_c})


def _indexing(language: Language, call: str, settings: Settings) -> Measurement:
    operands = _saved(
        inputs.ids(SKEWED, ROWS, IDS),
        table=inputs.values(ROWS, WIDTH),
        values=inputs.gradient(IDS, WIDTH),
    )
    calls = [call, f"{call}_own", *(["gather_read"] if call == "gather" else [])]
    bench = settings.build / "bindings" / language.folder / "bench"
    with operands as path, remote.started(bench, path) as program:
        contestants = [Remote(name, program, name) for name in calls]
        ours, own, *read = remote.medians(settings.rounds, *contestants)
    return Measurement(
        ours,
        peers={getattr(language, call): own},
        checks=[Check("as the language's own array", 1e3 * seconds, "ms") for seconds in read],
    )


CASES = [
    *(
        Case(
            "bindings",
            f"{language.name}, Adagrad step, {BAGS}, {distribution}",
            functools.partial(step_beside_c, f"{language.folder}/bench", BAGS, distribution),
            goal=WITHIN_15_PER_CENT,
            passes=(DEFAULT, ONE_THREAD),
        )
        for language in LANGUAGES
        for distribution in COMPARED
    ),
    *(
        Case(
            "bindings",
            f"{language.name}, {call.replace('_', '-')}, {count_name(IDS)} ids of width {WIDTH}",
            functools.partial(_indexing, language, call),
            passes=(DEFAULT, ONE_THREAD),
        )
        for call in ("gather", "scatter_add")
        for language in LANGUAGES
    ),
]
