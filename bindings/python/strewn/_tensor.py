"""The tensor, and the two ways to make one from data."""

from __future__ import annotations

from collections.abc import Iterator
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from . import _api, _dlpack, _raw
from ._context import call, placed_on, produce
from ._errors import ArgumentError, DtypeError, ExchangeError, ShapeError, refusal
from ._handles import Handle, TensorHandle
from ._library import Function
from ._lists import to_list
from ._operands import TensorLike, destination, is_plain, operand, optional_like
from ._overloads import TensorOperators
from ._values import (
    BF16,
    DTYPE_NAMES,
    F32,
    FLOAT_DTYPES,
    LONG_DTYPE_NAMES,
    DtypeLike,
    dtype_code,
    integers,
)
from ._watched_shape import WatchedShape, captures

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Tensor", "TensorLike", "from_dlpack", "tensor"]

_MOST_ELEMENTS_SHOWN = 32


class Tensor(TensorOperators):
    """An element type, a shape and strides over shared storage. `tensor` makes one."""

    __slots__ = ()

    def __init__(self, handle: Handle) -> None:
        if type(handle) is not TensorHandle:
            raise refusal(ArgumentError, "data", "goes to strewn.tensor, not to the class")
        self._handle = handle

    @property
    def dtype(self) -> str:
        """One of f32, f64, f16, bf16, i8, u8, i32, u32, i64 and bool."""
        return DTYPE_NAMES[_api.stw_tensor_dtype(self._live())]

    @property
    def ndim(self) -> int:
        return int(_api.stw_tensor_ndim(self._live()))

    @property
    def shape(self) -> tuple[int, ...]:
        return WatchedShape.of(self._live()) if captures else shape_of(self._live())

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
        handle = self._live()
        return tuple(_api.stw_tensor_strides(handle)[: _api.stw_tensor_ndim(handle)])

    @property
    def size(self) -> int:
        return int(_api.stw_tensor_size(self._live()))

    @property
    def device(self) -> str:
        handle = self._live()
        return str(_api.stw_tensor_device(handle), "utf-8")

    @property
    def is_read_only(self) -> bool:
        return bool(_api.stw_tensor_is_read_only(self._live()))

    @property
    def quantized_bits(self) -> int:
        """8 or 4 for a quantised table, and otherwise 0."""
        return int(_api.stw_tensor_quantized_bits(self._live()))

    @property
    def quantized_width(self) -> int:
        return int(_api.stw_tensor_quantized_width(self._live()))

    @property
    def requires_grad(self) -> bool:
        return bool(_api.stw_tensor_requires_grad(self._live()))

    @requires_grad.setter
    def requires_grad(self, requires_grad: bool) -> None:
        call(_api.stw_tensor_set_requires_grad, self._live(), bool(requires_grad))

    @property
    def grad(self) -> Tensor | None:
        """A dense copy of this context's part of the pending gradient. Assign None to drop it."""
        gradient = produce(_api.stw_pending_grad, self._live())
        return Tensor(gradient) if gradient else None

    @grad.setter
    def grad(self, gradient: None) -> None:
        if gradient is not None:
            raise refusal(ArgumentError, "grad", "can only be set to None")
        call(_api.stw_clear_grad, self._live())

    def backward(self, output_grad: TensorLike | None = None) -> None:
        """Adds to the pending gradient of each parameter. A missing `output_grad` is ones."""
        handle = self._live()
        call(_api.stw_backward, handle, optional_like(output_grad, "output_grad", handle))

    def numpy(self) -> NDArray[Any]:
        """A copy as a NumPy array. bf16, which NumPy lacks, gives f32."""
        import numpy

        handle = self._live()
        dtype = _api.stw_tensor_dtype(handle)
        dtype = F32 if dtype == BF16 else dtype
        array = numpy.empty(shape_of(handle), LONG_DTYPE_NAMES[dtype])
        call(_api.stw_tensor_read, handle, dtype, array.ctypes.data, array.size)
        return array

    def tolist(self) -> Any:
        """A copy as nested lists."""
        return to_list(self._live(), self.shape)

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise refusal(ShapeError, "tensor", f"has {self.size} elements, not one")
        return to_list(self._live(), ())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise refusal(ArgumentError, "copy", "is False, but only from_dlpack shares memory")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | EllipsisType | None = ...,
        copy: bool | None = None,
    ) -> object:
        """Makes the memory ready for the consumer's `stream`. With -1 nobody waits for the device.

        PyTorch writes to memory that is marked read-only, and aborts on a negative stride. So only
        a consumer that passes `dl_device=None` and no stream, as NumPy does, shares such a tensor.
        """
        handle = self._live()
        versioned = max_version is not None and max_version[0] >= 1
        careful = versioned and dl_device is None and stream is None
        to_host = dl_device not in (None, ...) and dl_device != (own := self.__dlpack_device__())
        if to_host and dl_device != _dlpack.CPU:
            problem = f"is {dl_device}, neither the tensor's {own} nor the host"
            raise refusal(ExchangeError, "dl_device", problem)
        if to_host and copy is False:
            raise refusal(ExchangeError, "copy", f"is False, but the tensor is on {self.device}")
        fragile = not careful and self._needs_care()
        if fragile and copy is False:
            problem = "is False, but the tensor is read-only, broadcast or reversed"
            raise refusal(ExchangeError, "copy", problem)
        copied = to_host or fragile or bool(copy)
        if copied:
            with placed_on("cpu" if to_host else self.device):
                handle = produce(_raw.stw_transfer, handle)
        return _dlpack.lend(handle, versioned, copied, stream)

    def _needs_care(self) -> bool:
        """Whether it is read-only or reversed, or two of its elements may share an address."""
        if self.size == 0:
            return min(self.strides) < 0
        reach = 0
        for stride, size in sorted(zip(self.strides, self.shape, strict=True)):
            if stride < 0 or (size > 1 and stride <= reach):
                return True
            reach += (size - 1) * stride
        return self.is_read_only

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("a tensor with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        """A view of each row."""
        handle, count, shape = self._live(), len(self), integers(self.shape[1:], "shape")
        rows = (produce(_raw.stw_slice, handle, 0, row, row + 1, 1) for row in range(count))
        return (Tensor(produce(_raw.stw_reshape, row, *shape)) for row in rows)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if _api.stw_tensor_dtype(self._live()) in FLOAT_DTYPES or self.size != 1:
            raise refusal(DtypeError, "tensor", "is no index, which is one integer")
        return int(self.item())

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __repr__(self) -> str:
        if self._handle is None:
            return "Tensor(released)"
        shown = self.tolist() if 0 < self.size <= _MOST_ELEMENTS_SHOWN else f"shape={self.shape}"
        gradient = ", requires_grad=True" if self.requires_grad else ""
        place = "" if self.device == "cpu" else f", device={self.device!r}"
        return f"Tensor({shown}, dtype={self.dtype!r}{place}{gradient})"


def shape_of(handle: Handle) -> tuple[int, ...]:
    return tuple(_api.stw_tensor_shape(handle)[: _api.stw_tensor_ndim(handle)])


def tensor(data: TensorLike, requires_grad: bool = False, *, dtype: DtypeLike = None) -> Tensor:
    """A copy of `data` on the context's device, with no history. `dtype` converts it."""
    code = None if dtype is None else dtype_code(dtype)
    handle = operand(data, "data", code or (F32 if requires_grad else None))
    if not is_plain(data) or _api.stw_tensor_requires_grad(handle):
        handle = produce(_raw.stw_transfer, handle)
        if code not in (None, _api.stw_tensor_dtype(handle)):
            handle = produce(_raw.stw_cast, handle, code)
    return new_tensor(handle, requires_grad)


def from_dlpack(array: object, requires_grad: bool = False) -> Tensor:
    """A tensor that shares the memory of `array`, and keeps it alive."""
    return new_tensor(_dlpack.share(array, "array"), requires_grad)


def new_tensor(handle: Handle, requires_grad: bool) -> Tensor:
    if requires_grad:
        call(_api.stw_tensor_set_requires_grad, handle, True)
    return Tensor(handle)


def write_into(function: Function, out: TensorLike, *arguments: object) -> Tensor:
    """Calls an operator's `_into` form, and returns `out` as a tensor."""
    handle = destination(out, "out")
    call(function, *arguments, handle)
    return out if isinstance(out, Tensor) else Tensor(handle)
