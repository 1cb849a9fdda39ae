"""The GPU's cases, with their sizes and targets."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

import strewn as sw
from gpu import fields, layers, lookups, many_tables, peers, scatters, search, steps
from harness.cases import DEFAULT, NEVER_SLOWER, Case, Check, Measurement, Settings
from harness.contest import Workload, contest
from harness.inputs import COMPARED, count_name
from harness.verdicts import ENOUGH_BANDWIDTH
from workloads import bag, index_copy, lookup, order, small, step
from workloads.bag import Bags
from workloads.hash_grid import VOLUME
from workloads.many_tables import BAG_SIZES, TABLE_ROWS
from workloads.many_tables import step as step_on_tables
from workloads.search import MILLION, Search

# From this many bytes on, a call with wide rows should be bound by memory.
MANY_BYTES = 256e6
WIDE_ROW_BYTES = 256
REHEARSAL_DIVISOR = 500

GATHERS = ((64, 10**5), (64, 10**6), (128, 10**5), (128, 10**6))
GRADIENTS = ((2, 10**6), (16, 10**6), (128, 10**5), (128, 10**6))
LARGE_BAGS = Bags(10**6, 128, 65_536, 40)
LAYERS = ((256, 104, 64), (2048, 256, 256), (2**18, 32, 64), (8192, 1024, 1024))

Limit = Callable[[Measurement], list[Check]]
Scale = Callable[[int], int]


def bandwidth(measured: Measurement) -> list[Check]:
    """The target for the share of the copy rate, where enough bytes move."""
    if measured.copy_share is None or (measured.fewest_bytes or 0) < MANY_BYTES:
        return []
    return [Check("copy rate", 100 * measured.copy_share, "%", at_least=100 * ENOUGH_BANDWIDTH)]


def within(milliseconds: float, measured: Measurement) -> list[Check]:
    """A target for the time itself."""
    if measured.seconds is None:
        return []
    return [Check("time", 1e3 * measured.seconds, "ms", at_most=milliseconds)]


def _measure(
    build: Callable[[], Workload], rival: str, deterministic: bool, settings: Settings
) -> Measurement:
    if not settings.alone:
        peers.release_memory()
    sw.set_deterministic(deterministic)
    return contest(lambda: dataclasses.replace(build(), rival=rival))(settings)


def _case(
    group: str,
    name: str,
    build: Callable[..., Workload],
    *sizes: object,
    goal: float | None = NEVER_SLOWER,
    rival: str = "",
    deterministic: bool = True,
    limits: tuple[Limit, ...] = (),
) -> Case:
    run = functools.partial(_measure, functools.partial(build, *sizes), rival, deterministic)
    return Case(group, name, run, goal, passes=(DEFAULT,), limits=limits)


def _lookups(
    scale: Scale, shapes: tuple[tuple[int, int], ...]
) -> Iterator[tuple[str, tuple[object, ...]]]:
    for width, count in shapes:
        for ids in COMPARED:
            name = f"width {width}, {count_name(scale(count))} ids, {ids}"
            yield name, (scale(lookup.ROWS), width, scale(count), ids)


def _batches(scale: Scale, shapes: tuple[Bags, ...]) -> Iterator[tuple[str, Bags, str]]:
    for shape in shapes:
        bags = dataclasses.replace(shape, rows=scale(shape.rows), count=scale(shape.count))
        for ids in COMPARED:
            yield f"{bags}, {ids}", bags, ids


def _wide_rows(scale: Scale) -> Iterator[Case]:
    case = functools.partial(_case, limits=(bandwidth,))
    for name, sizes in _lookups(scale, GATHERS):
        yield case("gather", name, lookup.forward, *sizes, lookups.take_peers)
    wide = tuple(shape for shape in bag.SHAPES if 4 * shape.width >= WIDE_ROW_BYTES)
    for name, bags, ids in _batches(scale, (*wide, LARGE_BAGS)):
        yield case("bag sum", name, bag.equal_bags, bags, ids, "sum", lookups.bag_peers)
    for rows in (scale(index_copy.ROWS), scale(5 * index_copy.ROWS)):
        name = f"{_copied_rows(rows)}, forward"
        yield case("index_copy", name, index_copy.forward, rows, scatters.copy_peers)
    rows = scale(index_copy.ROWS)
    yield _case(
        "index_copy",
        f"{_copied_rows(rows)}, forward and backward",
        index_copy.both,
        rows,
        scatters.both_peers,
        limits=(functools.partial(within, 0.25), bandwidth),
    )


def _copied_rows(rows: int) -> str:
    return f"{count_name(rows // 2)} rows into {count_name(rows)}×{index_copy.WIDTH}"


def _gradients(scale: Scale) -> Iterator[Case]:
    limits = (functools.partial(within, 0.3),)
    for name, sizes in _lookups(scale, ((2, 10**6),)):
        yield _case(
            "lookup forward and backward", name, lookups.both, *sizes, goal=None, limits=limits
        )
    for group, goal, rival, deterministic in (
        ("deterministic backward", 2, "PyTorch embedding backward", True),
        ("atomic backward", NEVER_SLOWER, "PyTorch index_add_", False),
    ):
        case = functools.partial(_case, group, goal=goal, rival=rival, deterministic=deterministic)
        for name, sizes in _lookups(scale, GRADIENTS):
            yield case(name, lookup.backward, *sizes, lookups.backward_peers)
    for algorithm in step.ALGORITHMS:
        case = functools.partial(_case, f"step {algorithm.name}", goal=4, rival="PyTorch")
        for name, bags, ids in _batches(scale, bag.SHAPES):
            yield case(name, step.bag_step, bags, ids, algorithm, steps.step_peers)


def _whole_layers(scale: Scale) -> Iterator[Case]:
    rows = [scale(count) for count in TABLE_ROWS]
    for name, longest in BAG_SIZES.items():
        sizes = longest, "Adagrad", many_tables.step_peers, rows
        yield _case("step on 26 tables", name, step_on_tables, *sizes, goal=4)
    for order_of_sums, deterministic in (("deterministic", True), ("atomic", False)):
        yield _case(
            "hash grid forward and backward",
            f"3-D, 16 levels of 2^19, {count_name(scale(2**18))} points, {order_of_sums}",
            fields.both,
            *(3, VOLUME, scale(2**18)),
            deterministic=deterministic,
            limits=(functools.partial(within, 2),),
        )
    for queries, kind in ((1, "f32"), (64, "f32"), (1, "8-bit")):
        asked = Search(scale(MILLION), 64, queries, kind)
        yield _case("search", str(asked), search.by_dot_product, asked)


def _dense_layers(scale: Scale) -> Iterator[Case]:
    for rows, inputs, outputs in LAYERS:
        name = f"{scale(rows)} rows, {inputs} to {outputs}"
        yield _case("linear with relu", name, layers.forward, scale(rows), inputs, outputs)


def _small_calls(scale: Scale) -> Iterator[Case]:
    name = "minibatch take, 100 rows of 6000×784, 60 calls"
    yield _case("small", name, small.minibatches, lookups.take_peers, rival="CuPy")
    yield _case(
        "small", "smallest call, 4 rows of 4", small.smallest, lookups.take_peers, goal=None
    )
    for size in dict.fromkeys(scale(10**power) for power in range(2, 7)):
        name = f"permutation inverse, {count_name(size)} u32"
        yield _case("small", name, order.inverse, size, scatters.inverse_peers, rival="CuPy")


def cases(rehearsal: bool) -> list[Case]:
    """In the order of the table."""

    def scale(size: int) -> int:
        return max(size // REHEARSAL_DIVISOR, 4) if rehearsal else size

    return [
        *_wide_rows(scale),
        *_gradients(scale),
        *_whole_layers(scale),
        *_dense_layers(scale),
        *_small_calls(scale),
    ]
