"""Graph networks."""

from ctypes import byref
from typing import NamedTuple

from .. import _raw
from .._context import produce
from .._handles import TensorHandle
from .._operands import (
    TensorLike,
    float_operand,
    index_operand,
    optional_like,
)
from .._tensor import Tensor
from .._values import choice, integer

__all__ = ["Adjacency", "aggregate", "edges_to_csr"]


class Adjacency(NamedTuple):
    offsets: Tensor
    neighbors: Tensor
    order: Tensor


def edges_to_csr(sources: TensorLike, targets: TensorLike, nodes: int) -> Adjacency:
    """Groups edges by their target, for `aggregate`. `order` names the edge in each place."""
    edges = index_operand(sources, "sources"), index_operand(targets, "targets")
    offsets, neighbors = TensorHandle(), TensorHandle()
    order = produce(
        _raw.stw_edges_to_csr, *edges, integer(nodes, "nodes"), byref(offsets), byref(neighbors)
    )
    return Adjacency(Tensor(offsets), Tensor(neighbors), Tensor(order))


def aggregate(
    features: TensorLike,
    offsets: TensorLike,
    neighbors: TensorLike,
    weights: TensorLike | None = None,
    reduce: str = "sum",
) -> Tensor:
    """For each node, the sum, mean, min or max of its neighbours' weighted features."""
    rows = float_operand(features, "features")
    graph = index_operand(offsets, "offsets"), index_operand(neighbors, "neighbors")
    settings = optional_like(weights, "weights", rows), choice(reduce, "reduce", _raw.REDUCE)
    return Tensor(produce(_raw.stw_aggregate, rows, *graph, *settings))
