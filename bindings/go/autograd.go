package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// RequiresGrad reports whether the tensor is a parameter, or was recorded as made from one.
func (t *Tensor) RequiresGrad() bool { return tensorProperty(t, raw.TensorRequiresGrad) }

// SetRequiresGrad makes a floating-point tensor a parameter, or a constant again, while no other
// goroutine uses it. A recorded result refuses: see [Context.Detach].
func (t *Tensor) SetRequiresGrad(c *Context, requiresGrad bool) error {
	return c.call("tensor_set_requires_grad", operands{t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.TensorSetRequiresGrad(context, t.native(), requiresGrad)
	})
}

// Parameter makes t require gradients, and returns it.
func (c *Context) Parameter(t *Tensor) *Tensor {
	if err := t.SetRequiresGrad(c, true); err != nil {
		return failed(err)
	}
	return t
}

// NoGrad calls work with recording turned off.
func (c *Context) NoGrad(work func() error) (err error) {
	recording := c.Recording()
	if err := c.SetRecording(false); err != nil {
		return err
	}
	defer func() {
		if restoring := c.SetRecording(recording); err == nil {
			err = restoring
		}
	}()
	return work()
}

// Backward adds the gradient of output to the pending gradient of each parameter that it depends on.
// A step on any context applies it, and a table's stays row-sparse. A nil outputGrad means ones.
func (c *Context) Backward(output, outputGrad *Tensor) error {
	return c.call("backward", operands{output.as("output"), outputGrad.orNil("output_grad")}, func(context raw.Context) raw.Status {
		return raw.Backward(context, output.native(), outputGrad.native())
	})
}

// PendingGrad returns a dense copy of this context's part of a pending gradient, or nil.
func (c *Context) PendingGrad(parameter *Tensor) *Tensor {
	out := new(Tensor)
	c.produce("pending_grad", operands{parameter.as("parameter")}, func(context raw.Context) raw.Status {
		return raw.PendingGrad(context, parameter.native(), out.slot())
	}, out)
	if out.pointer == nil && out.err == nil {
		return nil
	}
	return out
}

// ClearGrad drops a parameter's pending gradient: the parts of this context and of closed ones or, if
// this one has none, of all that have never stepped. For nil, it drops this context's part of all.
func (c *Context) ClearGrad(parameter *Tensor) error {
	return c.call("clear_grad", operands{parameter.orNil("parameter")}, func(context raw.Context) raw.Status {
		return raw.ClearGrad(context, parameter.native())
	})
}

// A GradOption is [Differentiable].
type GradOption interface{ setGrad(*raw.GradOptions) }

// Differentiable records the gradients too, for second derivatives.
type Differentiable bool

func (v Differentiable) setGrad(options *raw.GradOptions) { options.Differentiable = raw.Bool(bool(v)) }

// Grad returns the dense gradient of output by each of inputs, which must require gradients. Nothing
// becomes pending. A nil outputGrad means ones.
func (c *Context) Grad(output *Tensor, inputs []*Tensor, outputGrad *Tensor, options ...GradOption) []*Tensor {
	held := operands{output.as("output"), outputGrad.orNil("output_grad")}.list("inputs", inputs, len(inputs))
	gradients, _ := c.produceList("grad", held, len(inputs), func(context raw.Context, slots *raw.Tensor) raw.Status {
		settings := new(raw.GradOptions)
		raw.GradOptionsInit(settings, int64(unsafe.Sizeof(*settings)))
		for _, option := range options {
			option.setGrad(settings)
		}
		return raw.Grad(context, output.native(), natives(inputs), int64(len(inputs)), outputGrad.native(), settings, slots)
	})
	return gradients
}
