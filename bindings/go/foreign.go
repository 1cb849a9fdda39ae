package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// A Buffer describes host memory that is not Go's, such as that of syscall.Mmap or of C.malloc.
type Buffer struct {
	Data     unsafe.Pointer // the element at index zero, aligned for its type
	DType    DType
	Shape    []int
	Strides  []int // in elements; nil for a packed array
	ReadOnly bool  // refuses changes in place
}

// Borrow returns a tensor over the buffer, with no copy. The memory must outlive the tensor, its views
// and its gradients. It must not be a Go slice's, which cgo forbids C to keep: use [NewTensor].
func (c *Context) Borrow(buffer Buffer) *Tensor {
	if buffer.Strides != nil && len(buffer.Strides) != len(buffer.Shape) {
		return failed(refusal(ErrShape, "tensor_borrow", "strides", "are not one for each axis"))
	}
	options, out := new(raw.BorrowOptions), new(Tensor)
	c.produce("tensor_borrow", nil, func(context raw.Context) raw.Status {
		raw.BorrowOptionsInit(options, int64(unsafe.Sizeof(*options)))
		options.ReadOnly = raw.Bool(buffer.ReadOnly)
		return raw.TensorBorrow(context, int64(buffer.DType), widen(buffer.Shape), int64(len(buffer.Shape)),
			widen(buffer.Strides), buffer.Data, options, out.slot())
	}, out)
	return out
}

// FromDLPack takes over another library's DLManagedTensorVersioned, with no copy. After a failure
// the caller still owns it.
func (c *Context) FromDLPack(managed unsafe.Pointer) *Tensor {
	out := new(Tensor)
	c.produce("tensor_from_dlpack", nil, func(context raw.Context) raw.Status {
		return raw.TensorFromDLPack(context, raw.DLManagedTensorVersioned(managed), out.slot())
	}, out)
	return out
}

// FromLegacyDLPack is [Context.FromDLPack] for the older DLManagedTensor. Another library's is
// taken as read-only.
func (c *Context) FromLegacyDLPack(managed unsafe.Pointer) *Tensor {
	out := new(Tensor)
	c.produce("tensor_from_legacy_dlpack", nil, func(context raw.Context) raw.Status {
		return raw.TensorFromLegacyDLPack(context, raw.DLManagedTensor(managed), out.slot())
	}, out)
	return out
}

// ToDLPack returns a DLManagedTensorVersioned, which shares the tensor's memory until its deleter is
// called.
func (c *Context) ToDLPack(t *Tensor) (unsafe.Pointer, error) {
	var managed raw.DLManagedTensorVersioned
	err := c.call("tensor_to_dlpack", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorToDLPack(context, t.native(), &managed)
	})
	return unsafe.Pointer(managed), err
}

// ToLegacyDLPack is [Context.ToDLPack] for the older DLManagedTensor, which cannot be read-only.
// It holds a copy of a tensor that is read-only, broadcast or reversed.
func (c *Context) ToLegacyDLPack(t *Tensor) (unsafe.Pointer, error) {
	var managed raw.DLManagedTensor
	err := c.call("tensor_to_legacy_dlpack", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorToLegacyDLPack(context, t.native(), &managed)
	})
	return unsafe.Pointer(managed), err
}

// ToDLPackAsync is [Context.ToDLPack] for a consumer on a GPU, whose stream is made to wait. The
// host waits too only if it may hear of a bad index. With a nil stream nobody waits.
func (c *Context) ToDLPackAsync(t *Tensor, stream unsafe.Pointer) (unsafe.Pointer, error) {
	var managed raw.DLManagedTensorVersioned
	err := c.call("tensor_to_dlpack_async", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorToDLPackAsync(context, t.native(), stream, &managed)
	})
	return unsafe.Pointer(managed), err
}

// ToLegacyDLPackAsync is [Context.ToDLPackAsync] for the older DLManagedTensor.
func (c *Context) ToLegacyDLPackAsync(t *Tensor, stream unsafe.Pointer) (unsafe.Pointer, error) {
	var managed raw.DLManagedTensor
	err := c.call("tensor_to_legacy_dlpack_async", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorToLegacyDLPackAsync(context, t.native(), stream, &managed)
	})
	return unsafe.Pointer(managed), err
}
