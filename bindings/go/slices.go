package strewn

import (
	"fmt"
	"math"
	"unsafe"

	"strewn/internal/raw"
)

// NewTensor copies values, in row-major order, to the context's device. With no shape they make a
// vector.
func NewTensor[T Element](c *Context, values []T, shape ...int) *Tensor {
	if len(shape) == 0 {
		return c.create(DTypeOf[T](), []int64{int64(len(values))}, raw.First(values))
	}
	extents := widen(shape)
	if !holds(extents, len(values)) {
		problem := fmt.Sprintf("%v does not hold %d values", extents, len(values))
		return failed(refusal(ErrShape, "tensor_create", "shape", problem))
	}
	return c.create(DTypeOf[T](), extents, raw.First(values))
}

// Scalar returns a tensor with no axes.
func Scalar[T Element](c *Context, value T) *Tensor {
	return c.create(DTypeOf[T](), nil, unsafe.Pointer(&value))
}

// holds multiplies in floating point, which cannot wrap round and is exact at any slice's length.
func holds(shape []int64, count int) bool {
	size := 1.0
	for _, extent := range shape {
		size *= math.Abs(float64(extent))
	}
	return size == float64(count)
}

func (c *Context) create(dtype DType, shape []int64, values unsafe.Pointer) *Tensor {
	out := new(Tensor)
	c.produce("tensor_create", nil, func(context raw.Context) raw.Status {
		return raw.TensorCreate(context, int64(dtype), shape, int64(len(shape)), values, out.slot())
	}, out)
	return out
}

// Values returns a copy of the elements in row-major order, converted to T as by [Context.Cast].
func Values[T Element](c *Context, t *Tensor) ([]T, error) {
	values := make([]T, sizeOf(t.peekShape()))
	return valid(values, Read(c, t, values))
}

func sizeOf(shape []int) int {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	return size
}

// Read is [Values] into the caller's slice, whose length must be the tensor's size.
func Read[T Element](c *Context, t *Tensor, values []T) error {
	dtype := DTypeOf[T]()
	return c.call("tensor_read", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorRead(context, t.native(), int64(dtype), raw.First(values), int64(len(values)))
	})
}

// Item returns the only element of a tensor, converted to T.
func Item[T Element](c *Context, t *Tensor) (T, error) {
	var value [1]T
	err := Read(c, t, value[:])
	return value[0], err
}

// View lends read the elements of a packed tensor of T on the CPU, with no copy. It must neither
// change the slice nor keep it. It takes no lock and no context, so beside a trainer or in a capture
// use [Read].
func View[T Element](t *Tensor, read func(values []T)) error {
	held := operands{t.as("tensor")}
	if err := held.enter("view"); err != nil {
		return err
	}
	defer held.leave()
	switch dtype := DTypeOf[T](); {
	case t.DType() != dtype:
		return refusal(ErrDType, "view", "tensor", fmt.Sprintf("is %v, not %v", t.DType(), dtype))
	case t.Device() != "cpu":
		return refusal(ErrBackend, "view", "tensor", "is on "+t.Device())
	case !isPacked(t.Shape(), t.Strides()):
		return refusal(ErrShape, "view", "tensor", "is not packed: use Values, or Copy it")
	}
	read(unsafe.Slice((*T)(raw.TensorData(t.native())), raw.TensorSize(t.native())))
	return nil
}

func isPacked(shape, strides []int) bool {
	packed, size := true, 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		packed = packed && (shape[axis] == 1 || strides[axis] == size)
		size *= shape[axis]
	}
	return packed || size == 0
}
