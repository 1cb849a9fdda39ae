"""Describes an operator once, and makes a forward and a backward case of it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from harness import inputs, peers
from harness.cases import DEFAULT, ONE_THREAD, Case
from harness.contest import Workload, contest
from harness.contestant import Contestant, Function, arguments
from harness.inputs import UNIFORM, Array
from harness.ours import in_strewn, strewn_backward
from harness.outputs import outputs_of


class Entries:
    """Strewn's call and the peers' formulations of it.

    A peer takes Strewn's operands unless it is given others. The backward case is the gradient for
    the first operand, among the libraries that have autograd.
    """

    def __init__(
        self, function: Function, *operands: Any, unread: Sequence[int] = (), in_place: bool = False
    ) -> None:
        """`unread` numbers the operands that a call need not read whole."""
        self._function = function
        self._operands = operands
        self._unread = unread
        self._in_place = in_place
        self._forward: list[Callable[[], Contestant]] = []
        self._backward: list[Callable[[Array], Contestant]] = []

    def add(self, enter: Callable[..., Contestant], *how: Any, **operands: Any) -> None:
        """A forward formulation, `enter(*how, **operands)`, which is made when it is wanted."""
        self._forward.append(functools.partial(enter, *how, **operands))

    def numpy(self, name: str, function: Function, *operands: Any) -> None:
        """A formulation in NumPy."""
        self.add(peers.in_numpy, name, function, *(operands or self._operands))

    def onnx(self, name: str, nodes: str, **operands: Any) -> None:
        """A graph for ONNX Runtime."""
        self.add(peers.in_onnx, name, nodes, **operands)

    def torch(self, name: str, function: Function, *operands: Any) -> None:
        """A formulation in PyTorch."""
        self._both(peers.in_torch, peers.torch_backward, name, function, operands)

    def jax(self, name: str, function: Function, *operands: Any) -> None:
        """A formulation in JAX."""
        self._both(peers.in_jax, peers.jax_backward, name, function, operands)

    def _both(
        self,
        forward: Callable[..., Contestant],
        backward: Callable[..., Contestant],
        name: str,
        function: Function,
        operands: Sequence[Any],
    ) -> None:
        operands = operands or self._operands
        self.add(forward, name, function, *operands)
        values = _first_result(function)
        self._backward.append(lambda gradient: backward(name, values, gradient, *operands))

    def forward(self) -> Workload:
        """Its bytes are those of the operands that are read whole and of a fresh output."""
        ours = in_strewn(self._function, *self._operands)
        first = arguments(self._operands, 0)
        read = _bytes([item for place, item in enumerate(first) if place not in self._unread])
        written = 0 if self._in_place else _bytes(outputs_of(ours))
        return Workload(ours, lambda: (enter() for enter in self._forward), read + written)

    def backward(self) -> Workload:
        """Its bytes are those of the gradient that it writes, which is a lower bound."""
        gradient = inputs.gradient(*outputs_of(in_strewn(self._function, *self._operands))[0].shape)
        return Workload(
            strewn_backward(_first_result(self._function), gradient, *self._operands),
            lambda: (enter(gradient) for enter in self._backward),
            _bytes(arguments(self._operands, 0)[0]),
        )


def _first_result(function: Function) -> Function:
    def first(*operands: Any) -> Any:
        result = function(*operands)
        return result[0] if isinstance(result, tuple | list) else result

    return first


def _bytes(operand: Any) -> int:
    if isinstance(operand, list):
        return sum(map(_bytes, operand))
    return operand.nbytes if isinstance(operand, np.ndarray) else 0


def _workload(
    direction: Callable[[Entries], Workload], build: Callable[..., Entries], *sizes: object
) -> Workload:
    workload = direction(build(*sizes))
    if sizes and sizes[-1] == UNIFORM:
        workload.on_ids = lambda other: direction(build(*sizes[:-1], other)).ours
    return workload


def cases(
    group: str, name: str, build: Callable[..., Entries], *sizes: object, backward: bool = False
) -> Iterator[Case]:
    """The cases of `build(*sizes)`. If the last size is UNIFORM, other ids are checked too."""
    directions = {name: Entries.forward, f"{name}, backward": Entries.backward}
    for full_name, direction in list(directions.items())[: 1 + backward]:
        run = contest(_workload, direction, build, *sizes)
        yield Case(f"family {group}", full_name, run, passes=(DEFAULT, ONE_THREAD))
