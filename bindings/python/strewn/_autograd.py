"""Gradients that are returned or dropped. `Tensor.backward` leaves them pending instead."""

from collections.abc import Iterable
from ctypes import c_void_p

from . import _api
from ._context import call
from ._handles import TensorHandle, handle_array
from ._operands import TensorLike, operand, optional_like, tensor_handles
from ._tensor import Tensor
from ._values import options

__all__ = ["clear_grad", "grad"]


def grad(
    output: Tensor,
    inputs: Tensor | Iterable[Tensor],
    output_grad: TensorLike | None = None,
    *,
    differentiable: bool = False,
) -> list[Tensor]:
    """The dense gradient of `output` with respect to each input. A missing `output_grad` is ones.

    With `differentiable`, the gradients are recorded in turn, for second derivatives.
    """
    handle = operand(output, "output")
    wanted = handle_array(tensor_handles(inputs, "inputs"))
    incoming = optional_like(output_grad, "output_grad", handle)
    gradients = (c_void_p * len(wanted))()
    settings = options(_api.GradOptions, bool(differentiable))
    call(_api.stw_grad, handle, wanted, len(wanted), incoming, settings, gradients)
    return [Tensor(TensorHandle(address)) for address in gradients]


def clear_grad() -> None:
    """Drops every pending gradient that this context added."""
    call(_api.stw_clear_grad, None)
