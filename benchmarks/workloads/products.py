"""Matrix products: each provider by shape, and large ones against the libraries called directly."""

import functools

from harness import programs
from harness.cases import DEFAULT, ONE_THREAD, Case, Check, Measurement, Settings

WITHIN_15_PER_CENT = 0.87
# Rows, columns, depth, type, and which operands are transposed.
Product = tuple[int, int, int, str, str]
LARGE: list[Product] = [
    (512, 512, 512, "f32", "nn"),
    (1024, 1024, 1024, "f32", "nn"),
    (2048, 2048, 2048, "f32", "nn"),
    (4096, 512, 1024, "f32", "nt"),
    (512, 1024, 4096, "f32", "tn"),
]
OTHERS: list[Product] = [
    (256, 64, 104, "f32", "nt"),
    (100, 256, 784, "f32", "nt"),
    (16384, 64, 64, "f32", "nt"),
    (64, 64, 16384, "f32", "tn"),
    (16, 4096, 1024, "f32", "nt"),
    (1024, 1024, 1024, "f64", "nn"),
    (1024, 1024, 1024, "bf16", "nt"),
]


def _measure(product: Product, settings: Settings) -> Measurement:
    # Idle workers of either library then sleep within the pause between turns.
    timeouts = {"OPENBLAS_THREAD_TIMEOUT": "23", "GOMP_SPINCOUNT": "100000"}
    printed = programs.run(
        settings, "benchmarks/products", *product, 2 * settings.rounds, **timeouts
    )
    (default, seconds), *others = (
        (name, float(time)) for name, time in (line.split("\t") for line in printed.splitlines())
    )
    work = 2e-9 * product[0] * product[1] * product[2]
    direct = {name: time for name, time in others if name.endswith("directly")}
    return Measurement(
        seconds,
        peers=direct if product in LARGE else {},
        checks=[
            Check(name + (", the default" if default.endswith(name) else ""), work / time, "GFLOPS")
            for name, time in others
            if name not in direct
        ],
    )


CASES = [
    Case(
        "products",
        "{}×{}, depth {}, {}, {}".format(*product),
        functools.partial(_measure, product),
        goal=WITHIN_15_PER_CENT,
        passes=(DEFAULT, ONE_THREAD),
    )
    for product in LARGE + OTHERS
]
