package strewn

import (
	"sync/atomic"
	"unsafe"

	"strewn/internal/raw"
)

type objectKind uint8

const (
	tensorKind objectKind = iota
	archiveKind
	graphKind
	keyMapKind
	optimizerKind
	tokenizerKind
	embedderKind
	fastTextKind
	fitKind
	textClassifierKind
	recommenderKind
)

// A reference owns one count on an object of the library. It is apart from its handle so that a scope
// can hold it and still let the collector find the handle discarded.
type reference struct {
	pointer unsafe.Pointer
	state   atomic.Int32 // open, plus a pin for each call that is using the pointer
	kind    objectKind
}

const (
	open = 1
	pin  = 2
)

func newReference(pointer unsafe.Pointer, kind objectKind) *reference {
	r := &reference{pointer: pointer, kind: kind}
	r.state.Store(open)
	return r
}

func (r *reference) isOpen() bool { return r.state.Load()&open != 0 }

// change adds to the state, unless the reference is closed.
func (r *reference) change(by int32) (state int32, changed bool) {
	for r != nil {
		if state = r.state.Load(); state&open == 0 {
			break
		}
		if r.state.CompareAndSwap(state, state+by) {
			return state + by, true
		}
	}
	return 0, false
}

// acquire keeps the pointer valid until release, or reports that it is closed.
func (r *reference) acquire() bool {
	_, pinned := r.change(pin)
	return pinned
}

func (r *reference) release() {
	if r.state.Add(-pin) == 0 {
		r.destroy()
	}
}

// shut marks the reference closed, and reports whether it falls to the caller to destroy it. If calls
// are using it, the last of them does.
func (r *reference) shut() bool {
	pins, wasOpen := r.change(-open)
	return wasOpen && pins == 0
}

func (r *reference) close() {
	if r.shut() {
		r.destroy()
	}
}

func (r *reference) destroy() {
	switch r.kind {
	case tensorKind:
		raw.TensorRelease(raw.Tensor(r.pointer))
	case archiveKind:
		raw.ArchiveRelease(raw.Archive(r.pointer))
	case graphKind:
		raw.GraphRelease(raw.Graph(r.pointer))
	case keyMapKind:
		raw.KeyMapRelease(raw.KeyMap(r.pointer))
	case optimizerKind:
		raw.OptimizerRelease(raw.Optimizer(r.pointer))
	case tokenizerKind:
		raw.TokenizerRelease(raw.Tokenizer(r.pointer))
	case embedderKind:
		raw.EmbedderRelease(raw.Embedder(r.pointer))
	case fastTextKind:
		raw.FastTextRelease(raw.FastText(r.pointer))
	case fitKind:
		raw.FitRelease(raw.Fit(r.pointer))
	case textClassifierKind:
		raw.TextClassifierRelease(raw.TextClassifier(r.pointer))
	case recommenderKind:
		raw.RecommenderRelease(raw.Recommender(r.pointer))
	}
}
