package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// A modelCall is one call to a ready-made model. It has the context and the tensors that the caller is
// spared, and frees them at its end.
type modelCall struct {
	c       *Context
	held    operands
	results []*handle
}

func callModel[T any](held operands, work func(call *modelCall) (T, error)) (result T, err error) {
	err = withSpareContext(func(c *Context) (err error) {
		result, err = work(&modelCall{c: c, held: held})
		return err
	})
	return valid(result, err)
}

// tellModel is callModel for a function that has no result.
func tellModel(held operands, work func(call *modelCall) error) error {
	return withSpareContext(func(c *Context) error { return work(&modelCall{c: c, held: held}) })
}

// input passes a tensor. If it could not be made, run returns its error.
func (call *modelCall) input(t *Tensor) raw.Tensor {
	call.held = append(call.held, t.as("tensor"))
	return t.native()
}

// A column is texts or ids as C takes them. Integers have no lengths.
type column struct{ values, lengths raw.Tensor }

func (call *modelCall) texts(texts []string) column {
	bytes, lengths := Strings(texts).tensors(call.c)
	return column{call.input(bytes), call.input(lengths)}
}

// numbers passes nil as null.
func (call *modelCall) numbers(values []float32) raw.Tensor {
	if values == nil {
		return nil
	}
	return call.input(NewTensor(call.c, values))
}

// output returns a tensor for run to fill.
func (call *modelCall) output() *Tensor {
	out := new(Tensor)
	call.results = append(call.results, &out.handle)
	return out
}

func (call *modelCall) run(function string, body func(raw.Context) raw.Status) error {
	return call.c.call(function, call.held, body, call.results...)
}

// runForValues is run with one more result, whose elements it returns.
func runForValues[T Element](call *modelCall, function string, body func(context raw.Context, out *raw.Tensor) raw.Status) ([]T, error) {
	out := call.output()
	if err := call.run(function, func(context raw.Context) raw.Status { return body(context, out.slot()) }); err != nil {
		return nil, err
	}
	return Values[T](call.c, out)
}

// newModelHandle calls a function that makes a model or a fit. Those belong to no scope.
func newModelHandle(function string, kind objectKind, held operands, body func(context raw.Context, out *unsafe.Pointer) raw.Status) (handle, error) {
	made := &handle{kind: kind}
	err := withSpareContext(func(c *Context) error {
		defer c.handOver(made, func() *scope { return nil })
		return c.call(function, held, func(context raw.Context) raw.Status { return body(context, &made.pointer) }, made)
	})
	return *made, err
}
