"""The width sweep: bags, lookups and steps at each width, in cache and beyond it."""

from collections.abc import Callable, Sequence

from harness.cases import AVX2, BEST_SIMD, Case, Mean
from harness.contest import Workload, contest
from workloads.widths import bags, lookups, steps
from workloads.widths.tables import FORMATS, PLACES, Table

# Powers of two and the usual sizes, with the widths on either side of a vector or a cache line.
# fmt: off
USUAL = (
    1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 20, 24, 31, 32, 33, 40, 47, 50, 63, 64, 65, 72, 80, 96,
    100, 113, 127, 128, 129, 136, 160, 191, 193, 200, 255, 256, 257, 300, 321, 384, 449, 511, 512,
)
# fmt: on
BAG_MEAN = 1.3

# A group's name, its workload, its table's format and other arguments, and its mean's target.
_SERIES: tuple[tuple[str, Callable[..., Workload], str, tuple[str, ...], float | None], ...] = (
    *((f"bag {name}", bags.sums, name, (), BAG_MEAN) for name in FORMATS),
    ("bag weighted f32", bags.weighted_sums, "f32", (), BAG_MEAN),
    *((f"lookup {name}", lookups.forward, name, (), None) for name in FORMATS),
    ("lookup backward f32", lookups.backward, "f32", (), None),
    *(
        (f"step {algorithm} {name}", steps.bag_step, name, (algorithm,), None)
        for name in ("f32", "f16")
        for algorithm in ("SGD", "Adagrad")
    ),
)


def cases(widths: Sequence[int] = USUAL) -> list[Case]:
    """Named as in "widths bag f16: in cache, width 65"."""
    return [
        Case(
            f"widths {series}",
            f"{place}, width {width}",
            contest(build, Table(format_name, place, width), *arguments),
            mean=Mean(f"widths {series}, {place}", mean),
            passes=(BEST_SIMD, AVX2),
        )
        for series, build, format_name, arguments, mean in _SERIES
        for place in PLACES
        for width in widths
    ]
