package strewn

import (
	"errors"

	"strewn/internal/raw"
)

// callOnce runs body while the context and the operands are held, and opens the handles that it
// fills. It also reports whether the collector watches any of those.
func (c *Context) callOnce(function string, held operands, body func(raw.Context) raw.Status, results []*handle) (collected bool, err error) {
	c.shared.Lock()
	defer c.shared.Unlock()
	if !c.isOpen() {
		return false, refusal(ErrClosed, function, "context", "is closed")
	}
	if err := held.enter(function); err != nil {
		return false, err
	}
	defer held.leave()
	if body(c.shared.native) != raw.OK {
		return false, lastError(c.shared.native)
	}
	for _, result := range results {
		if result.pointer != nil {
			result.ref = newReference(result.pointer, result.kind)
			collected = c.scope.adopt(result) || collected
		}
	}
	return collected, nil
}

// call is for a function that changes nothing when it fails. So if memory runs out, it can be tried
// again once discarded tensors have been collected.
func (c *Context) call(function string, held operands, body func(raw.Context) raw.Status, results ...*handle) error {
	collected, err := c.callOnce(function, held, body, results)
	if err != nil && errors.Is(err, ErrMemory) && !held.carry(err) {
		collectAll()
		collected, err = c.callOnce(function, held, body, results)
	}
	if collected {
		collectIfGrown()
	}
	return err
}

// callAlone is call with a context that only receives the error.
func callAlone(function string, held operands, body func(raw.Context) raw.Status) error {
	return withSpareContext(func(c *Context) error { return c.call(function, held, body) })
}

// produce is call for results that carry its error.
func (c *Context) produce(function string, held operands, body func(raw.Context) raw.Status, results ...*Tensor) {
	handles := make([]*handle, 0, 4)
	for _, result := range results {
		handles = append(handles, &result.handle)
	}
	if err := c.call(function, held, body, handles...); err != nil {
		for _, result := range results {
			result.err = err
		}
	}
}

// A tensorList is the results of a function that fills an array.
type tensorList struct {
	tensors []*Tensor
	handles []*handle
}

func newTensorList(count int) tensorList {
	list := tensorList{make([]*Tensor, count), make([]*handle, count)}
	for i := range list.tensors {
		list.tensors[i] = new(Tensor)
		list.handles[i] = &list.tensors[i].handle
	}
	return list
}

func (list tensorList) fill(body func(slots *raw.Tensor) raw.Status) raw.Status {
	slots := make([]raw.Tensor, len(list.tensors))
	status := body((*raw.Tensor)(raw.First(slots)))
	for i, tensor := range list.tensors {
		*tensor.slot() = slots[i]
	}
	return status
}

// produceList is produce for count results in an array.
func (c *Context) produceList(function string, held operands, count int, body func(raw.Context, *raw.Tensor) raw.Status) ([]*Tensor, error) {
	list := newTensorList(count)
	err := c.call(function, held, func(context raw.Context) raw.Status {
		return list.fill(func(slots *raw.Tensor) raw.Status { return body(context, slots) })
	}, list.handles...)
	for _, tensor := range list.tensors {
		tensor.err = err
	}
	return list.tensors, err
}

// valid keeps a result from the caller if its call failed.
func valid[T any](result T, err error) (T, error) {
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}
