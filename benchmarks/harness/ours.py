"""Contestants in Strewn, through its Python binding."""

import functools
from typing import Any

import strewn as sw
from harness.contestant import Call, Contestant, Function, arguments, convert, rotating
from harness.inputs import Array


def tensors(operand: Any) -> Any:
    """`operand` with every array in it copied to a tensor, for several contestants to share."""
    return convert(operand, sw.tensor)


def wait_for_device() -> Function | None:
    """A contestant's `wait` on the context's device."""
    return None if sw.device() == "cpu" else lambda _: sw.synchronize()


def in_strewn(function: Function, *operands: Any, name: str = "Strewn") -> Contestant:
    """`function(*operands)` on Strewn tensors."""
    return Contestant(name, rotating(function, tensors(list(operands))), wait=wait_for_device())


def strewn_backward(
    function: Function, gradient: Array | sw.Tensor, data: Any, *operands: Any, name: str = "Strewn"
) -> Contestant:
    """The dense gradient of `function(data, *operands)` for `data`, the forward untimed."""
    parameters = convert(data, functools.partial(sw.tensor, requires_grad=True))
    incoming, *inputs = tensors([gradient, parameters, *operands])

    def stage(call: int) -> Call:
        """A new forward call each time, so that no backward call finds another's grouping."""
        parameter, *others = arguments(inputs, call)
        return functools.partial(sw.grad, function(parameter, *others), parameter, incoming)

    return Contestant(name, stage, wait=wait_for_device())
