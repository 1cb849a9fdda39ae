package strewn

import (
	"io"
	"runtime"
	"unsafe"
)

// An Object is a [Tensor], [Graph], [Optimizer], [KeyMap] or [Archive].
type Object interface {
	io.Closer
	base() *handle
}

// A handle is the first field of each Object, as its finalizer requires. The zero value is closed.
type handle struct {
	pointer unsafe.Pointer // filled by the call that makes the object
	kind    objectKind
	ref     *reference // nil until that call has succeeded
	err     error      // why a tensor could not be made
}

func (h *handle) native() unsafe.Pointer {
	if h == nil {
		return nil
	}
	return h.pointer
}

// watch has the collector close h once the program has discarded it.
func (h *handle) watch() { runtime.SetFinalizer(h, (*handle).close) }

func (h *handle) unwatch() { runtime.SetFinalizer(h, nil) }

func (h *handle) close() error {
	if h != nil && h.ref.shut() {
		h.unwatch()
		h.ref.destroy()
	}
	return nil
}

// property reads something that cannot fail. A closed or nil object gives the zero value.
func property[T any](object operand, read func() T) (value T) {
	if !object.enter() {
		return value
	}
	defer object.leave()
	return read()
}
