package strewn

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"strewn/internal/raw"
)

// A Context holds what belongs to one caller: the recording flag, the random state, the index base
// and the device. It is cheap to make. Goroutines that share one take turns, and share all of that.
type Context struct {
	shared *sharedContext
	scope  *scope // nil outside a scope
}

// A sharedContext is what a context has in common with its scopes. Its lock guards those too.
type sharedContext struct {
	sync.Mutex
	native  raw.Context  // nil once it is closed
	scratch []raw.Tensor // for the end of a scope
}

// NewContext returns a context on the CPU that records, with index base 0 and a seed of its own. The
// seed follows from how many contexts the program has made before, and is 0 for the first.
func NewContext() (*Context, error) {
	shared, err := newSharedContext()
	if err != nil {
		return nil, err
	}
	runtime.SetFinalizer(shared, (*sharedContext).close)
	return &Context{shared: shared}, nil
}

func newSharedContext() (*sharedContext, error) {
	if err := checkLibrary(); err != nil {
		return nil, err
	}
	if spare.Load() != nil {
		if shared := spare.Swap(nil); shared != nil {
			return shared, nil
		}
	}
	shared := new(sharedContext)
	if result := raw.ContextCreate(&shared.native); result != raw.OK {
		return nil, refusal(status(result), "context_create", "context", "could not be made")
	}
	return shared, nil
}

// spare is a context that is as good as new, and the next to be given out.
var spare atomic.Pointer[sharedContext]

// withSpareContext is [Scope] for this package's own calls, which draw no random numbers. It uses up
// no seed, so a setting or a line of logging does not change the numbers that a program draws.
func withSpareContext(work func(c *Context) error) error {
	shared, err := newSharedContext()
	if err != nil {
		return err
	}
	defer func() {
		if !spare.CompareAndSwap(nil, shared) {
			shared.close()
		}
	}()
	return (&Context{shared: shared}).Scope(work)
}

func (s *sharedContext) close() {
	s.Lock()
	defer s.Unlock()
	raw.ContextRelease(s.native)
	s.native = nil
}

// Close leaves what the context made open, and its gradients pending. In a scope, Close ends just
// that scope, early. The error is always nil.
func (c *Context) Close() error {
	if c.scope != nil {
		c.endScope()
	} else {
		c.shared.close()
	}
	return nil
}

func (c *Context) isOpen() bool {
	return c.shared.native != nil && (c.scope == nil || !c.scope.ended)
}

// setting reads the context's state. A closed one gives the zero value.
func setting[T any](c *Context, read func(raw.Context) T) (value T) {
	c.shared.Lock()
	defer c.shared.Unlock()
	if !c.isOpen() {
		return value
	}
	return read(c.shared.native)
}

// Recording reports whether operators on parameters are recorded for the backward pass.
func (c *Context) Recording() bool { return setting(c, raw.ContextRecording) }

// SetRecording turns recording on or off. Turn it off to serve a model that has parameters.
func (c *Context) SetRecording(recording bool) error {
	return c.call("context_set_recording", nil, func(context raw.Context) raw.Status {
		return raw.ContextSetRecording(context, recording)
	})
}

// IndexBase returns the number of the first row.
func (c *Context) IndexBase() int { return int(setting(c, raw.ContextIndexBase)) }

// SetIndexBase makes indices, offsets and returned positions count from 0 or from 1. Axes and slices
// always count from 0.
func (c *Context) SetIndexBase(base int) error {
	return c.call("context_set_index_base", nil, func(context raw.Context) raw.Status {
		return raw.ContextSetIndexBase(context, int64(base))
	})
}

// Seed returns the random state, which every random operator advances.
func (c *Context) Seed() int64 { return setting(c, raw.ContextSeed) }

// SetSeed sets the random state. A value that was read earlier repeats what followed it.
func (c *Context) SetSeed(seed int64) error {
	return c.call("context_set_seed", nil, func(context raw.Context) raw.Status {
		return raw.ContextSetSeed(context, seed)
	})
}

// Device returns where operators run and new tensors live.
func (c *Context) Device() string {
	return setting(c, func(context raw.Context) string { return raw.ContextDevice(context).String() })
}

// SetDevice chooses "cpu", or a device such as "cuda" or "cuda:1". Operators refuse tensors from
// another device, but for indices on the host: [Context.Transfer] moves data.
func (c *Context) SetDevice(device string) error { return c.SetStream(device, nil) }

// Stream returns the device's queue of work, a cudaStream_t for "cuda". It is nil on the CPU.
func (c *Context) Stream() unsafe.Pointer { return setting(c, raw.ContextStream) }

// SetStream is [Context.SetDevice] with the caller's stream, which must outlive the tensors that are
// made on it.
func (c *Context) SetStream(device string, stream unsafe.Pointer) error {
	return c.call("context_set_device", operands{text("device", device)}, func(context raw.Context) raw.Status {
		return raw.ContextSetDevice(context, raw.NewText(device), stream)
	})
}

// Deterministic reports whether a device keeps its sums in one order, as it does at first.
func (c *Context) Deterministic() bool { return setting(c, raw.ContextDeterministic) }

// SetDeterministic with false lets a device add with atomics. The CPU has one order either way.
func (c *Context) SetDeterministic(deterministic bool) error {
	return c.call("context_set_deterministic", nil, func(context raw.Context) raw.Status {
		return raw.ContextSetDeterministic(context, deterministic)
	})
}

// Synchronize waits for the device, and reports a bad index that it met meanwhile.
func (c *Context) Synchronize() error {
	_, err := c.callOnce("context_synchronize", nil, raw.ContextSynchronize, nil)
	return err
}

// SetProvider forces "cpu", "onednn" or "openblas" for every kernel that it has. "" restores the
// default rule.
func (c *Context) SetProvider(provider string) error {
	return c.call("context_set_provider", operands{text("provider", provider)}, func(context raw.Context) raw.Status {
		return raw.ContextSetProvider(context, textOrNull(provider))
	})
}

// LastProvider returns the backend that did the main work of the last operator.
func (c *Context) LastProvider() string {
	return setting(c, func(context raw.Context) string { return raw.ContextLastProvider(context).String() })
}
