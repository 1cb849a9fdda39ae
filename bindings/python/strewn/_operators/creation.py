"""Making and copying tensors."""

from .. import _api, _raw
from .._context import call, produce
from .._operands import TensorLike, destination, operand, operand_like
from .._tensor import Tensor, new_tensor, write_into
from .._values import DtypeLike, Integers, dtype_code, exact_real, integer, integers, real

__all__ = [
    "cast",
    "copy",
    "fill",
    "full",
    "random_integers",
    "random_normal",
    "random_permutation",
    "random_uniform",
    "range",
    "transfer",
]


def full(
    shape: Integers, value: float, dtype: DtypeLike = "f32", *, requires_grad: bool = False
) -> Tensor:
    """A tensor with `value` in every element."""
    code = dtype_code(dtype)
    number = exact_real(value, "value", code)
    return new_tensor(
        produce(_raw.stw_full, code, *integers(shape, "shape"), number), requires_grad
    )


def range(
    start: float, stop: float | None = None, step: float = 1, dtype: DtypeLike = None
) -> Tensor:
    """As Python's `range`, in i64, or in f32 if a bound or the step is no integer."""
    bounds = {"start": start, "stop": stop} if stop is not None else {"start": 0, "stop": start}
    bounds["step"] = step
    if dtype is None:
        dtype = "i64" if all(hasattr(bound, "__index__") for bound in bounds.values()) else "f32"
    code = dtype_code(dtype)
    numbers = [exact_real(bound, name, code) for name, bound in bounds.items()]
    return Tensor(produce(_raw.stw_range, code, *numbers))


def random_uniform(
    shape: Integers,
    low: float = 0,
    high: float = 1,
    dtype: DtypeLike = "f32",
    *,
    requires_grad: bool = False,
) -> Tensor:
    """Numbers drawn evenly from [low, high)."""
    arguments = dtype_code(dtype), *integers(shape, "shape"), real(low, "low"), real(high, "high")
    return new_tensor(produce(_raw.stw_random_uniform, *arguments), requires_grad)


def random_normal(
    shape: Integers,
    mean: float = 0,
    deviation: float = 1,
    dtype: DtypeLike = "f32",
    *,
    requires_grad: bool = False,
) -> Tensor:
    """Numbers drawn from a normal distribution."""
    moments = real(mean, "mean"), real(deviation, "deviation")
    handle = produce(_raw.stw_random_normal, dtype_code(dtype), *integers(shape, "shape"), *moments)
    return new_tensor(handle, requires_grad)


def random_integers(shape: Integers, low: int, high: int, dtype: DtypeLike = "i64") -> Tensor:
    """Integers drawn evenly from [low, high)."""
    arguments = *integers(shape, "shape"), integer(low, "low"), integer(high, "high")
    return Tensor(produce(_raw.stw_random_integers, dtype_code(dtype), *arguments))


def random_permutation(count: int, dtype: DtypeLike = "i64") -> Tensor:
    """The first `count` indices in random order."""
    return Tensor(produce(_raw.stw_random_permutation, dtype_code(dtype), integer(count, "count")))


def fill(data: TensorLike, value: float) -> None:
    """Sets every element to `value`, in place."""
    handle = destination(data, "data")
    call(_raw.stw_fill, handle, exact_real(value, "value", _api.stw_tensor_dtype(handle)))


def copy(data: TensorLike, *, out: TensorLike | None = None) -> Tensor:
    """A packed, writable copy; or `data` broadcast into `out`."""
    if out is None:
        return Tensor(produce(_raw.stw_copy, operand(data, "data")))
    return write_into(_raw.stw_copy_into, out, operand_like(data, "data", destination(out, "out")))


def cast(data: TensorLike, dtype: DtypeLike) -> Tensor:
    """A copy in another type."""
    return Tensor(produce(_raw.stw_cast, operand(data, "data"), dtype_code(dtype)))


def transfer(data: TensorLike) -> Tensor:
    """A copy on the context's device, with no history."""
    return Tensor(produce(_raw.stw_transfer, operand(data, "data")))
