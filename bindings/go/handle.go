package strewn

import (
	"io"
	"runtime"
	"unsafe"
)

// An Object is a [Tensor], [Graph], [Optimizer], [KeyMap], [Archive], [Tokenizer], [Embedder],
// [FastText], [TextClassifier] or [Recommender].
type Object interface {
	io.Closer
	base() *handle
}

// A handle is what each Object is made of. The zero value is closed.
type handle struct {
	pointer unsafe.Pointer // filled by the call that makes the object
	kind    objectKind
	ref     *reference // nil until that call has succeeded
	watcher *watcher   // nil while only a scope will close it
	err     error      // why a tensor could not be made
}

// A watcher has the finalizer of a handle and its copies. A handle cannot have one itself, since a
// decoder may put it in the middle of a struct or a slice.
type watcher struct{ ref *reference }

func (h *handle) native() unsafe.Pointer {
	if h == nil {
		return nil
	}
	return h.pointer
}

// watch has the collector close h once the program has discarded it.
func (h *handle) watch() {
	if h.watcher == nil {
		h.watcher = &watcher{h.ref}
		runtime.SetFinalizer(h.watcher, func(w *watcher) { w.ref.close() })
	}
}

func (h *handle) close() error {
	if h != nil {
		h.ref.close()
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
