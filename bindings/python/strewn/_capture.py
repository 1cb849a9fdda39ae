"""Turns the operator calls of a function into a graph."""

from collections.abc import Callable, Mapping
from ctypes import Array, c_int64

from . import _api
from ._context import call, current
from ._errors import ArgumentError, ShapeError, refusal
from ._graph import Graph
from ._operands import TensorLike, operand, tensor_handles
from ._tensor import Tensor
from ._values import Integers, integers, text
from ._watched_shape import watching

__all__ = ["capture", "capturing"]


def capture(
    function: Callable[..., Tensor | Mapping[str, Tensor] | None],
    inputs: Mapping[str, TensorLike],
    parameters: Mapping[str, Tensor] | None = None,
    shapes: Mapping[str, Integers] | None = None,
) -> Graph:
    """Calls `function(**inputs)` once on these examples, and gives its operator calls as a graph.

    It returns a dict of outputs, or one tensor, which is named "output". `parameters` names weights
    and state. `shapes` fixes an input's extents, but for those that are -1; by default all vary.
    A size that `function` reads, as with `len(ids)` or `x.shape[0]`, is fixed too.
    """
    parameters, shapes = parameters or {}, shapes or {}
    for argument, entries in (("inputs", inputs), ("parameters", parameters), ("shapes", shapes)):
        if not isinstance(entries, Mapping):
            raise refusal(ArgumentError, argument, f"is a {type(entries).__name__}, not a dict")
    if unknown := shapes.keys() - inputs.keys():
        raise refusal(ArgumentError, "shapes", f"names {unknown.pop()!r}, which is no input")
    examples = {name: Tensor(operand(example, name)) for name, example in inputs.items()}
    call(_api.stw_capture_begin)
    try:
        for name, example in examples.items():
            extents = _extents(shapes[name], name, example) if name in shapes else None
            call(_api.stw_capture_input, text(name, "name"), example._live(), extents)
        for name, tensor in parameters.items():
            call(_api.stw_capture_parameter, text(name, "name"), *tensor_handles([tensor], name))
        with watching():
            results = function(**examples)
        if not isinstance(results, Mapping):
            results = {} if results is None else {"output": results}
        for name, tensor in results.items():
            call(_api.stw_capture_output, text(name, "name"), *tensor_handles([tensor], name))
        return Graph._open(_api.stw_capture_end)
    finally:
        _api.stw_capture_cancel(current())


def _extents(shape: Integers, name: str, example: Tensor) -> Array[c_int64]:
    extents, ndim = integers(shape, "shapes")
    if ndim != example.ndim:
        problem = f"gives {name!r} {ndim} axes, and its example has {example.ndim}"
        raise refusal(ShapeError, "shapes", problem)
    return extents


def capturing() -> bool:
    """Whether this context's calls are being captured."""
    return bool(_api.stw_context_capturing(current()))
