package strewn

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"

	"strewn/internal/raw"
)

// An ID is a label, a user or an item. A string must be UTF-8, not empty and of at most 4,096 bytes.
// Convert a uint64 to the int64 with the same bits.
//
// The integer 318 and the string "318" are the same id, so any model can be loaded with string ids.
type ID interface{ ~string | ~int64 | ~int }

// Scored is a label with its probability, or an item with its score.
type Scored[T ID] struct {
	ID    T
	Score float32
}

func kindOf[T ID]() reflect.Kind {
	var zero T
	return reflect.TypeOf(zero).Kind()
}

// sameMemory converts between slices whose elements have one underlying type.
func sameMemory[To, From ID](values []From) []To { return *(*[]To)(unsafe.Pointer(&values)) }

func idColumn[T ID](call *modelCall, ids []T) column {
	switch kindOf[T]() {
	case reflect.String:
		return call.texts(sameMemory[string](ids))
	case reflect.Int:
		return column{values: call.input(NewTensor(call.c, sameMemory[int](ids)))}
	default:
		return column{values: call.input(NewTensor(call.c, sameMemory[int64](ids)))}
	}
}

// An idResult is ids as a model answers with them: in the type that it was fitted with.
type idResult struct{ values, lengths *Tensor }

func (call *modelCall) idOutput() idResult { return idResult{call.output(), call.output()} }

// runForIDs is run for a function whose only result is ids.
func (call *modelCall) runForIDs(function string, body func(context raw.Context, ids, lengths *raw.Tensor) raw.Status) (idResult, error) {
	ids := call.idOutput()
	return ids, call.run(function, func(context raw.Context) raw.Status {
		return body(context, ids.values.slot(), ids.lengths.slot())
	})
}

func (ids idResult) keyType() KeyType {
	if ids.lengths.native() == nil {
		return KeysInteger
	}
	return KeysString
}

func readIDs[T ID](c *Context, ids idResult) ([]T, error) {
	switch kind := kindOf[T](); {
	case kind == reflect.String:
		spelled, err := ids.strings(c)
		return sameMemory[T](spelled), err
	case kind == reflect.Int:
		integers, err := readIntegers[int](c, ids)
		return sameMemory[T](integers), err
	default:
		integers, err := readIntegers[int64](c, ids)
		return sameMemory[T](integers), err
	}
}

func (ids idResult) strings(c *Context) ([]string, error) {
	if ids.keyType() == KeysString {
		return splitStrings(c, ids.values, ids.lengths)
	}
	integers, err := Values[int64](c, ids.values)
	return convert(integers, func(id int64) string { return strconv.FormatInt(id, 10) }), err
}

func readIntegers[T int | int64](c *Context, ids idResult) ([]T, error) {
	if ids.keyType() == KeysInteger {
		return Values[T](c, ids.values)
	}
	spelled, err := ids.strings(c)
	integers := make([]T, len(spelled))
	for i, id := range spelled {
		parsed, _ := strconv.ParseInt(id, 10, 64)
		if integers[i] = T(parsed); strconv.FormatInt(int64(integers[i]), 10) != id {
			return nil, refusal(ErrDType, "ids", "model", fmt.Sprintf("has the id %q, which is no integer: load it with string ids", id))
		}
	}
	return integers, err
}

func pairWithScores[T ID](ids []T, scores []float32) []Scored[T] {
	scored := make([]Scored[T], len(ids))
	for i, id := range ids {
		scored[i] = Scored[T]{id, scores[i]}
	}
	return scored
}
