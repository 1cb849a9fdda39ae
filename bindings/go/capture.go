package strewn

import "strewn/internal/raw"

// A Capture names the inputs, parameters and outputs of the graph that [Context.Capture] is making.
// If one of its methods fails, so does that.
type Capture struct {
	context *Context
	err     error
}

// Capture turns the operators that define calls on c into a graph. The calls still run, on example
// inputs. Arguments that are no tensors are fixed, and a tensor that is not named becomes a constant.
// Reading a result, a backward pass and an optimizer's step are errors meanwhile.
func (c *Context) Capture(define func(capture *Capture) error) (*Graph, error) {
	if err := c.call("capture_begin", nil, raw.CaptureBegin); err != nil {
		return nil, err
	}
	defer c.cancelCapture()
	capture := &Capture{context: c}
	if err := define(capture); err != nil {
		return nil, err
	}
	if capture.err != nil {
		return nil, capture.err
	}
	return makeGraph(c, "capture_end", nil, raw.CaptureEnd)
}

func (c *Context) cancelCapture() {
	c.shared.Lock()
	defer c.shared.Unlock()
	raw.CaptureCancel(c.shared.native)
}

// Capturing reports whether a capture is in progress.
func (c *Context) Capturing() bool { return setting(c, raw.ContextCapturing) }

type naming func(context raw.Context, name raw.Text, t raw.Tensor) raw.Status

func (capture *Capture) add(function, name string, t *Tensor, body naming) *Tensor {
	return capture.note(t, capture.context.call(function, operands{text("name", name), t.as(name)}, func(context raw.Context) raw.Status {
		return body(context, raw.NewText(name), t.native())
	}))
}

func (capture *Capture) note(t *Tensor, err error) *Tensor {
	if err == nil {
		return t
	}
	if capture.err == nil {
		capture.err = err
	}
	return failed(err)
}

// Input makes example the next input, before its first use, and returns it. Every run gives its type
// and number of axes. A shape fixes extents, but for those of -1. With none, all may vary.
func (capture *Capture) Input(name string, example *Tensor, shape ...int) *Tensor {
	if len(shape) > 0 && len(shape) != example.NDim() && example.Err() == nil {
		return capture.note(example, refusal(ErrShape, "capture_input", "shape", "has not one extent for each axis"))
	}
	return capture.add("capture_input", name, example, func(context raw.Context, name raw.Text, t raw.Tensor) raw.Status {
		return raw.CaptureInput(context, name, t, widen(shape))
	})
}

// Parameter names a tensor that the graph keeps and shares, before its first use, and returns it. It
// is trainable if it requires gradients.
func (capture *Capture) Parameter(name string, t *Tensor) *Tensor {
	return capture.add("capture_parameter", name, t, raw.CaptureParameter)
}

// Output makes t the next output.
func (capture *Capture) Output(name string, t *Tensor) {
	capture.add("capture_output", name, t, raw.CaptureOutput)
}
