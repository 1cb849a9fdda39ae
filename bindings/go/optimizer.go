package strewn

import (
	"sync"
	"unsafe"

	"strewn/internal/raw"
)

// An Optimizer updates parameters from their pending gradients. A step costs what the rows that
// were looked up cost. Goroutines that share one take turns.
type Optimizer struct {
	handle
	settings sync.Mutex // the library reads groups and rates with no lock of its own
}

func (o *Optimizer) base() *handle {
	if o == nil {
		return nil
	}
	return &o.handle
}

func (o *Optimizer) held() operand { return required("optimizer", o.base()) }

// locked is for the calls that read or change its groups and rates.
func (o *Optimizer) locked() operand {
	held := o.held()
	if o != nil {
		held.lock = &o.settings
	}
	return held
}

func (o *Optimizer) native() raw.Optimizer { return raw.Optimizer(o.base().native()) }

func optimizerOptions(algorithm Algorithm, list []OptimizerOption) *raw.OptimizerOptions {
	options := new(raw.OptimizerOptions)
	raw.OptimizerOptionsInit(options, int64(unsafe.Sizeof(*options)), int64(algorithm))
	for _, option := range list {
		option.setOptimizer(options)
	}
	return options
}

// NewOptimizer returns an optimizer with the parameters as its group 0.
func NewOptimizer(c *Context, algorithm Algorithm, parameters []*Tensor, options ...OptimizerOption) (*Optimizer, error) {
	o := &Optimizer{handle: handle{kind: optimizerKind}}
	held := operands{}.list("parameters", parameters, len(parameters))
	return valid(o, c.call("optimizer_create", held, func(context raw.Context) raw.Status {
		return raw.OptimizerCreate(context, natives(parameters), int64(len(parameters)),
			optimizerOptions(algorithm, options), (*raw.Optimizer)(&o.pointer))
	}, &o.handle))
}

// Close frees the optimizer's state. The error is always nil.
func (o *Optimizer) Close() error { return o.base().close() }

// AddGroup adds the next group, with settings of its own.
func (o *Optimizer) AddGroup(c *Context, algorithm Algorithm, parameters []*Tensor, options ...OptimizerOption) error {
	held := operands{o.locked()}.list("parameters", parameters, len(parameters))
	return c.call("optimizer_add_group", held, func(context raw.Context) raw.Status {
		return raw.OptimizerAddGroup(context, o.native(), natives(parameters), int64(len(parameters)),
			optimizerOptions(algorithm, options))
	})
}

// GroupCount returns the number of groups.
func (o *Optimizer) GroupCount() int {
	return property(o.locked(), func() int { return int(raw.OptimizerGroupCount(o.native())) })
}

// LearningRate returns a group's rate, or NaN if there is no such group.
func (o *Optimizer) LearningRate(group int) float64 {
	return property(o.locked(), func() float64 { return raw.OptimizerLearningRate(o.native(), int64(group)) })
}

// SetLearningRate changes a group's rate from the next step on.
func (o *Optimizer) SetLearningRate(c *Context, group int, rate float64) error {
	return c.call("optimizer_set_learning_rate", operands{o.locked()}, func(context raw.Context) raw.Status {
		return raw.OptimizerSetLearningRate(context, o.native(), int64(group), rate)
	})
}

// SetClipNorm scales the gradients of all groups together to an L2 norm of at most maxNorm. 0 turns
// that off.
func (o *Optimizer) SetClipNorm(c *Context, maxNorm float64) error {
	return c.call("optimizer_set_clip_norm", operands{o.held()}, func(context raw.Context) raw.Status {
		return raw.OptimizerSetClipNorm(context, o.native(), maxNorm)
	})
}

// Step applies the pending gradients of all contexts, and clears them. After a failure, parameters
// and state are as they were. A gradient that is not finite, or would overflow, gives [ErrAutograd].
// The batch is then dropped, so go on with the next.
func (o *Optimizer) Step(c *Context) error {
	return c.call("optimizer_step", operands{o.held()}, func(context raw.Context) raw.Status {
		return raw.OptimizerStep(context, o.native())
	})
}

// Minimize is the backward pass of loss, and then a step.
func (o *Optimizer) Minimize(c *Context, loss *Tensor) error {
	if err := c.Backward(loss, nil); err != nil {
		return err
	}
	return o.Step(c)
}

// SaveState puts the state and the settings, as they are now, into the archive, under names that
// start with prefix.
func (o *Optimizer) SaveState(c *Context, archive *Archive, prefix string) error {
	held := operands{o.held(), archive.changed(), text("prefix", prefix)}
	return c.call("optimizer_save_state", held, func(context raw.Context) raw.Status {
		return raw.OptimizerSaveState(context, o.native(), archive.native(), raw.NewText(prefix))
	})
}

// LoadState copies that state back into an optimizer with the same groups, algorithms and shapes.
// Rates, the clip norm and settings left at their defaults become the saved ones. Any other setting
// that differs gives [ErrFormat].
func (o *Optimizer) LoadState(c *Context, archive *Archive, prefix string) error {
	held := operands{o.locked(), archive.read(), text("prefix", prefix)}
	return c.call("optimizer_load_state", held, func(context raw.Context) raw.Status {
		return raw.OptimizerLoadState(context, o.native(), archive.native(), raw.NewText(prefix))
	})
}
