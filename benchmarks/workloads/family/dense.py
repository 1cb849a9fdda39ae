"""A sample of the dense operators, at the size of a large batch's activations."""

import functools
from collections.abc import Callable
from typing import Any

import strewn as sw
from harness import inputs
from harness.peers import jax, torch
from workloads.family.entries import Entries, cases

ROWS, WIDTH = 4096, 256


def _of_rows(name: str, ours: Callable[..., Any]) -> Entries:
    entries = Entries(ours, inputs.values(ROWS, WIDTH))
    functional = torch.nn.functional
    in_torch, in_jax = {
        "gelu": (functional.gelu, functools.partial(jax.nn.gelu, approximate=False)),
        "sigmoid": (torch.sigmoid, jax.nn.sigmoid),
        "log_softmax": (lambda x: x.log_softmax(-1), jax.nn.log_softmax),
        "layer_norm": (lambda x: functional.layer_norm(x, (WIDTH,)), jax.nn.standardize),
        "argmax": (lambda x: x.argmax(-1), lambda x: x.argmax(-1)),
    }[name]
    entries.torch(name, in_torch)
    entries.jax(name, in_jax)
    return entries


def _row_dots() -> Entries:
    entries = Entries(sw.row_dots, inputs.values(ROWS, WIDTH), inputs.gradient(ROWS, WIDTH))
    entries.torch("vecdot", torch.linalg.vecdot)
    entries.jax("multiply, sum", lambda a, b: (a * b).sum(-1))
    return entries


def _pairwise_dots() -> Entries:
    rows = 27
    entries = Entries(sw.pairwise_dots, inputs.values(1024, rows, 32))
    first, second = torch.tril_indices(rows, rows, -1)
    places = first * rows + second
    entries.torch("bmm, index_select", lambda x: x.bmm(x.mT).flatten(1).index_select(1, places))
    return entries


CASES = [
    *(
        case
        for ours in (sw.gelu, sw.sigmoid, sw.log_softmax, sw.layer_norm, sw.argmax)
        for case in cases(
            "dense",
            f"{ours.__name__}, {ROWS}×{WIDTH}",
            _of_rows,
            ours.__name__,
            ours,
            backward=ours is not sw.argmax,
        )
    ),
    *cases("dense", f"row_dots, {ROWS}×{WIDTH}", _row_dots, backward=True),
    *cases("dense", "pairwise_dots, 1024×27×32", _pairwise_dots, backward=True),
]
