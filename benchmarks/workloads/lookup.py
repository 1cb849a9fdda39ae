"""Hash-table lookup: rows of a large table by id, and the table's dense gradient."""

from collections.abc import Iterator

import numpy as np

import strewn as sw
from harness import inputs
from harness.cases import NEVER_SLOWER, Case, Mean
from harness.contest import Peers, Workload, contest
from harness.contestant import Contestant
from harness.inputs import COMPARED, UNIFORM, Array, Sets, count_name
from harness.native import from_c
from harness.ours import in_strewn, strewn_backward, tensors
from harness.peers import (
    UNCHECKED,
    in_jax,
    in_numpy,
    in_onnx,
    in_torch,
    jax_take,
    jnp,
    torch,
)

ROWS = 1 << 19
WIDTHS_AND_COUNTS = ((2, 10**5), (2, 10**6), (16, 10**5), (16, 10**6), (128, 10**5))


def take_peers(table: Array, ids: Sets) -> Iterator[Contestant]:
    """Every peer's way to gather rows."""
    yield in_onnx("Gather", "out = Gather(table, ids)", table=table, ids=ids)
    yield in_jax("take", jax_take, table, ids)
    yield in_torch("index_select", torch.index_select, table, 0, ids)
    yield in_torch("embedding", torch.embedding, table, ids)
    yield in_numpy("take", np.ndarray.take, table, ids, 0)


def take_bytes(table: Array, ids: Sets) -> int:
    """The ids, each row that they name once, and the output."""
    first = ids.members[0]
    return int(first.nbytes + (inputs.distinct(ids) + first.size) * table[0].nbytes)


def forward(rows: int, width: int, count: int, distribution: str, peers: Peers) -> Workload:
    """Beside `peers(table, ids)`."""
    table, ids = inputs.values(rows, width), inputs.ids(distribution, rows, count)
    our_table, our_ids = tensors([table, ids])

    def on_ids(other: str) -> Contestant:
        return in_strewn(sw.take, our_table, inputs.ids(other, rows, count))

    return Workload(
        ours=in_strewn(sw.take, our_table, our_ids, name="take"),
        peers=lambda: peers(table, ids),
        fewest_bytes=take_bytes(table, ids),
        from_c=from_c("take", our_table, our_ids),
        spellings=[
            in_strewn(sw.embedding, our_table, our_ids, name="embedding"),
            in_strewn(sw.gather_nd, our_table, inputs.reshaped(ids, count, 1), name="gather_nd"),
        ],
        on_ids=on_ids if distribution == UNIFORM else None,
    )


def backward_peers(rows: int, gradient: Array, ids: Sets) -> Iterator[Contestant]:
    """The scatter-add itself, which spares the peers their autograd."""
    width = gradient.shape[1]
    yield in_jax(
        "at.add",
        lambda g, i: jnp.zeros((rows, width), g.dtype).at[i].add(g, **UNCHECKED),
        gradient,
        ids,
    )
    yield in_torch(
        "scatter_add_",
        lambda g, i: g.new_zeros(rows, width).scatter_add_(0, i[:, None].expand_as(g), g),
        gradient,
        ids,
    )
    yield in_torch(
        "index_add_", lambda g, i: g.new_zeros(rows, width).index_add_(0, i, g), gradient, ids
    )
    embedding_backward = torch.ops.aten.embedding_dense_backward.default
    yield in_torch("embedding backward", embedding_backward, gradient, ids, rows, -1, False)
    yield in_onnx(
        "ScatterND",
        'zeros = ConstantOfShape(shape)\nout = ScatterND<reduction="add">(zeros, ids, gradient)',
        shape=np.array([rows, width]),
        ids=inputs.reshaped(ids, -1, 1),
        gradient=gradient,
    )
    # NumPy's `add.at` is quick only in one dimension.
    yield in_numpy("add.at", _add_columns if width <= 4 else _add_flat, rows, gradient, ids)


def _add_flat(rows: int, gradient: Array, ids: Array) -> Array:
    width = gradient.shape[1]
    total = np.zeros((rows, width), gradient.dtype)
    positions = ids[:, None] * width + np.arange(width)
    np.add.at(total.ravel(), positions.ravel(), gradient.ravel())
    return total


def _add_columns(rows: int, gradient: Array, ids: Array) -> Array:
    total = np.zeros((rows, gradient.shape[1]), gradient.dtype)
    for total_column, column in zip(total.T, gradient.T, strict=True):
        np.add.at(total_column, ids, column)
    return total


def backward(rows: int, width: int, count: int, distribution: str, peers: Peers) -> Workload:
    """Beside `peers(rows, gradient, ids)`."""
    table, ids = inputs.values(rows, width), inputs.ids(distribution, rows, count)
    gradient = inputs.gradient(count, width)
    shared = (sw.tensor(gradient), sw.tensor(table, requires_grad=True))
    our_ids = tensors(ids)

    def on_ids(other: str) -> Contestant:
        return strewn_backward(sw.take, *shared, inputs.ids(other, rows, count))

    return Workload(
        ours=strewn_backward(sw.take, *shared, our_ids, name="take"),
        peers=lambda: peers(rows, gradient, ids),
        fewest_bytes=ids.members[0].nbytes + gradient.nbytes + table.nbytes,
        spellings=[
            strewn_backward(sw.embedding, *shared, our_ids, name="embedding"),
            strewn_backward(
                sw.gather_nd, *shared, inputs.reshaped(ids, count, 1), name="gather_nd"
            ),
        ],
        on_ids=on_ids if distribution == UNIFORM else None,
    )


CASES = [
    Case(
        group,
        f"width {width}, {count_name(count)} ids, {distribution}",
        contest(build, ROWS, width, count, distribution, peers),
        mean=Mean(group, goal),
        no_faults_goal=no_faults_goal,
    )
    for group, build, peers, goal, no_faults_goal in (
        ("lookup forward", forward, take_peers, 2, NEVER_SLOWER),
        ("lookup backward", backward, backward_peers, 4, None),
    )
    for width, count in WIDTHS_AND_COUNTS
    for distribution in COMPARED
]
