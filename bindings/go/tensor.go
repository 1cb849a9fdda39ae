package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// MaxNDim is the most axes that a tensor can have.
const MaxNDim = raw.MAX_NDIM

// A Tensor is an element type, a shape and strides over the library's memory, or else the error of
// the call that was to make it. Many goroutines may use one at once.
type Tensor struct{ handle }

func (t *Tensor) base() *handle {
	if t == nil {
		return nil
	}
	return &t.handle
}

func (t *Tensor) as(name string) operand    { return required(name, t.base()) }
func (t *Tensor) orNil(name string) operand { return operand{name: name, handle: t.base()} }
func (t *Tensor) slot() *raw.Tensor         { return (*raw.Tensor)(&t.pointer) }
func (t *Tensor) native() raw.Tensor        { return raw.Tensor(t.base().native()) }

func failed(err error) *Tensor { return &Tensor{handle{err: err}} }

// Close gives up this tensor. Its memory stays while a view, a graph or a gradient needs it. The
// error is always nil.
func (t *Tensor) Close() error { return t.base().close() }

// Err returns why the tensor cannot be used, if so: the first failure on the way to it, or [ErrClosed].
func (t *Tensor) Err() error {
	held := operands{t.as("tensor")}
	err := held.enter("err")
	if err == nil {
		held.leave()
	}
	return err
}

func tensorProperty[T any](t *Tensor, read func(raw.Tensor) T) T {
	return property(t.as("tensor"), func() T { return read(t.native()) })
}

func (t *Tensor) perAxis(read func(raw.Tensor) *int64) []int {
	return tensorProperty(t, func(tensor raw.Tensor) []int {
		values := unsafe.Slice(read(tensor), raw.TensorNDim(tensor))
		return convert(values, func(value int64) int { return int(value) })
	})
}

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return DType(tensorProperty(t, raw.TensorDType)) }

// NDim returns the number of axes.
func (t *Tensor) NDim() int { return int(tensorProperty(t, raw.TensorNDim)) }

// Shape returns the extent of each axis. A tensor with no axes holds one element.
func (t *Tensor) Shape() []int { return t.perAxis(raw.TensorShape) }

// peekShape is for messages and buffers: a capture fixes nothing.
func (t *Tensor) peekShape() []int { return t.perAxis(raw.TensorPeekShape) }

// Extent returns the size of one axis, or 0 if there is none. A negative axis counts from the end.
// A capture fixes that size alone, where [Tensor.Shape] and [Tensor.Size] fix all.
func (t *Tensor) Extent(axis int) int {
	return int(tensorProperty(t, func(tensor raw.Tensor) int64 { return raw.TensorExtent(tensor, int64(axis)) }))
}

// Strides returns the step along each axis, in elements. It may be zero or negative.
func (t *Tensor) Strides() []int { return t.perAxis(raw.TensorStrides) }

// Size returns the number of elements.
func (t *Tensor) Size() int { return int(tensorProperty(t, raw.TensorSize)) }

// Device returns where the elements are, such as "cpu".
func (t *Tensor) Device() string {
	return tensorProperty(t, func(tensor raw.Tensor) string { return raw.TensorDevice(tensor).String() })
}

// IsReadOnly reports whether changes in place are refused, as for a mapped file.
func (t *Tensor) IsReadOnly() bool { return tensorProperty(t, raw.TensorIsReadOnly) }

// QuantizedBits returns 8 or 4 for a quantised table, and otherwise 0.
func (t *Tensor) QuantizedBits() int { return int(tensorProperty(t, raw.TensorQuantizedBits)) }

// QuantizedWidth returns the width of a quantised table's decoded rows, and otherwise 0.
func (t *Tensor) QuantizedWidth() int { return int(tensorProperty(t, raw.TensorQuantizedWidth)) }
