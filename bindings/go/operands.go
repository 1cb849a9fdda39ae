package strewn

import (
	"fmt"
	"strings"
	"sync"
)

// An operand is an argument that has to be checked, or held for the length of a call.
type operand struct {
	name    string
	handle  *handle     // nil for an argument that is no object, or is left out
	lock    sync.Locker // for an object that the library does not guard itself
	problem string      // refuses the call, if it is not empty
}

func required(name string, h *handle) operand {
	if h == nil {
		return operand{name: name, problem: "is nil"}
	}
	return operand{name: name, handle: h}
}

// text refuses a string that C would cut short.
func text(name, value string) operand {
	if strings.IndexByte(value, 0) >= 0 {
		return operand{name: name, problem: "holds a zero byte"}
	}
	return operand{}
}

func (o *operand) enter() bool {
	if o.handle == nil || !o.handle.ref.acquire() {
		return false
	}
	if o.lock != nil {
		o.lock.Lock()
	}
	return true
}

func (o *operand) leave() {
	if o.lock != nil {
		o.lock.Unlock()
	}
	o.handle.ref.release()
}

// Operands with locks are listed as graph, optimizer, archive, so that calls cannot deadlock.
type operands []operand

// list adds tensors, of which C will read count.
func (all operands) list(name string, tensors []*Tensor, count int) operands {
	for _, tensor := range tensors {
		all = append(all, tensor.orNil(name))
	}
	if len(tensors) != count {
		problem := fmt.Sprintf("has %d tensors, and needs %d", len(tensors), count)
		all = append(all, operand{name: name, problem: problem})
	}
	return all
}

func (all operands) listOrNil(name string, tensors []*Tensor, count int) operands {
	if len(tensors) == 0 {
		return all
	}
	return all.list(name, tensors, count)
}

// enter holds all of them, or none.
func (all operands) enter(function string) error {
	for i := range all {
		o := &all[i]
		if o.problem == "" && (o.handle == nil || o.enter()) {
			continue
		}
		all[:i].leave()
		switch {
		case o.problem != "":
			return refusal(ErrArgument, function, o.name, o.problem)
		case o.handle.err != nil:
			return o.handle.err
		default:
			return refusal(ErrClosed, function, o.name, "is closed")
		}
	}
	return nil
}

func (all operands) leave() {
	for i := range all {
		if all[i].handle != nil {
			all[i].leave()
		}
	}
}

// carry reports whether err is that of an earlier call.
func (all operands) carry(err error) bool {
	for _, o := range all {
		if o.handle != nil && o.handle.err == err {
			return true
		}
	}
	return false
}
