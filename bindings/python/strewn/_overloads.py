"""Python's operators on tensors. They mean what they do in PyTorch, or raise."""

from array import array
from numbers import Integral, Number, Real
from typing import Any, Self

from . import _api, _raw
from ._context import call, current, produce, recording
from ._errors import AutogradError, DtypeError, refusal
from ._handles import Handle, TensorResource
from ._library import Function
from ._lists import from_list, to_list
from ._operands import TensorLike, is_plain, operand_like
from ._values import BOOL, DTYPE_NAMES, I64

# By the names of the ufuncs that NumPy calls for an operator with an array on its left.
_UFUNCS = {
    "add": _raw.stw_add,
    "subtract": _raw.stw_subtract,
    "multiply": _raw.stw_multiply,
    "divide": _raw.stw_divide,
    "floor_divide": _raw.stw_floor_divide,
    "remainder": _raw.stw_remainder,
    "power": _raw.stw_power,
    "matmul": _raw.stw_matmul,
    "equal": _raw.stw_equal,
    "not_equal": _raw.stw_not_equal,
    "less": _raw.stw_less,
    "less_equal": _raw.stw_less_equal,
    "greater": _raw.stw_greater,
    "greater_equal": _raw.stw_greater_equal,
    "bitwise_and": _raw.stw_logical_and,
    "bitwise_or": _raw.stw_logical_or,
    "bitwise_xor": _raw.stw_not_equal,
}


class TensorOperators(TensorResource):
    """The operators of `Tensor`."""

    __slots__ = ()
    __array_priority__ = 1000  # so that masked arrays and pandas leave `array + tensor` to this
    __hash__ = object.__hash__

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def _forward(self, function: Function, other: TensorLike) -> Self:
        own = self._handle or self._live("a")
        return type(self)(produce(function, own, operand_like(_untyped(other), "b", own)))

    def _reflected(self, function: Function, other: TensorLike) -> Self:
        own = self._handle or self._live("b")
        return type(self)(produce(function, operand_like(_untyped(other), "a", own), own))

    def _update(self, function: Function, other: TensorLike, *, saves: bool = False) -> Self:
        """In place. `saves` says that the gradient needs the values that are overwritten."""
        own = self._live("a")
        given = operand_like(_untyped(other), "b", own)
        needs_grad = _api.stw_tensor_requires_grad(own) or _api.stw_tensor_requires_grad(given)
        # A graph may be trained later, whatever its example required.
        if not ((needs_grad and recording()) or _api.stw_context_capturing(current())):
            call(_raw.stw_copy_into, produce(function, own, given), own)
            return self
        before = produce(_raw.stw_copy, own) if saves else own
        _assign(own, produce(function, before, before if given is own else given))
        return self

    def _require_bool(self) -> Self:
        dtype = _api.stw_tensor_dtype(self._live())
        if dtype != BOOL:
            raise refusal(DtypeError, "a", f"is {DTYPE_NAMES[dtype]}, and must be bool")
        return self

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        """`array + tensor` is a tensor. Other ufuncs, and `array += tensor`, read a copy."""
        function = _UFUNCS.get(ufunc.__name__)
        if function and method == "__call__" and not keywords and inputs[0] is not self:
            own, left = self._live("b"), inputs[0]
            if ufunc.__name__ == "bitwise_xor":
                self._require_bool()
            # A comparison has turned a NumPy scalar into an array by now.
            if getattr(left, "ndim", None) == 0 and not isinstance(left, TensorResource):
                left = left.item()
            return type(self)(produce(function, operand_like(left, "a", own), own))
        written = inputs[:1] if method == "at" else keywords.get("out", ())
        if any(isinstance(target, TensorOperators) for target in written):
            return NotImplemented
        if written and _api.stw_tensor_requires_grad(self._live()) and recording():
            problem = "requires gradients, which an array cannot keep: detach it"
            raise refusal(AutogradError, "tensor", problem)
        keywords = {name: _as_array(value) for name, value in keywords.items()}
        return getattr(ufunc, method)(*map(_as_array, inputs), **keywords)

    def __contains__(self, value: TensorLike) -> bool:
        matches = produce(_raw.stw_cast, self._forward(_raw.stw_equal, value)._live(), I64)
        return bool(to_list(produce(_raw.stw_sum, matches, None, 0, None), ()))

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> Self:
        return type(self)(produce(_raw.stw_negate, self._live()))

    def __abs__(self) -> Self:
        return type(self)(produce(_raw.stw_abs, self._live()))

    def __invert__(self) -> Self:
        return type(self)(produce(_raw.stw_logical_not, self._live()))

    def __eq__(self, other: Any) -> Self:  # type: ignore[override]
        return self._forward(_raw.stw_equal, other) if _has_numbers(other) else NotImplemented

    def __ne__(self, other: Any) -> Self:  # type: ignore[override]
        return self._forward(_raw.stw_not_equal, other) if _has_numbers(other) else NotImplemented

    def __lt__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_less, other)

    def __le__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_less_equal, other)

    def __gt__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_greater, other)

    def __ge__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_greater_equal, other)

    def __add__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_add, other)

    def __radd__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_add, other)

    def __iadd__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_add, other)

    def __sub__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_subtract, other)

    def __rsub__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_subtract, other)

    def __isub__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_subtract, other)

    def __mul__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_multiply, other)

    def __rmul__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_multiply, other)

    def __imul__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_multiply, other, saves=True)

    def __truediv__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_divide, other)

    def __rtruediv__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_divide, other)

    def __itruediv__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_divide, other, saves=True)

    def __floordiv__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_floor_divide, other)

    def __rfloordiv__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_floor_divide, other)

    def __ifloordiv__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_floor_divide, other)

    def __mod__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_remainder, other)

    def __rmod__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_remainder, other)

    def __imod__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_remainder, other)

    def __pow__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_power, other)

    def __rpow__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_power, other)

    def __ipow__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_power, other, saves=True)

    def __matmul__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_matmul, other)

    def __rmatmul__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_matmul, other)

    def __and__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_logical_and, other)

    def __rand__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_logical_and, other)

    def __iand__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_logical_and, other)

    def __or__(self, other: TensorLike) -> Self:
        return self._forward(_raw.stw_logical_or, other)

    def __ror__(self, other: TensorLike) -> Self:
        return self._reflected(_raw.stw_logical_or, other)

    def __ior__(self, other: TensorLike) -> Self:
        return self._update(_raw.stw_logical_or, other)

    def __xor__(self, other: TensorLike) -> Self:
        return self._require_bool()._forward(_raw.stw_not_equal, other)

    def __rxor__(self, other: TensorLike) -> Self:
        return self._require_bool()._reflected(_raw.stw_not_equal, other)

    def __ixor__(self, other: TensorLike) -> Self:
        return self._require_bool()._update(_raw.stw_not_equal, other)


def _assign(target: Handle, values: Handle) -> None:
    """Overwrites all of `target` and records it: a scatter at no coordinates reaches everything."""
    everywhere = from_list([], "indices", I64)
    try:
        call(_raw.stw_scatter_nd_inplace, target, everywhere, values, _raw.REDUCE["none"], None)
    except AutogradError as error:
        problem = (
            "is a parameter, or shares memory with a view or with what a gradient needs, so a "
            "change in place cannot be recorded: use no_grad, or write a = a + b"
        )
        raise refusal(AutogradError, "a", problem) from error


def _untyped(value: TensorLike) -> TensorLike:
    """NumPy's scalars as Python's, so that they too take the tensor's type."""
    if isinstance(value, TensorResource) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)


def _has_numbers(value: object) -> bool:
    lends = hasattr(value, "__dlpack__") or hasattr(value, "__array__")
    return lends or is_plain(value) or isinstance(value, Number | array | memoryview)


def _as_array(value: Any) -> Any:
    import numpy

    return numpy.asarray(value) if isinstance(value, TensorResource) else value
