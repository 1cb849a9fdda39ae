package strewn

import (
	"fmt"
	"reflect"

	"strewn/internal/raw"
)

// A DType is the type of a tensor's elements.
type DType int

// The element types. Indices are I32, U32 or I64.
const (
	F32  DType = raw.F32
	F64  DType = raw.F64
	F16  DType = raw.F16
	BF16 DType = raw.BF16
	I8   DType = raw.I8
	U8   DType = raw.U8
	I32  DType = raw.I32
	U32  DType = raw.U32
	I64  DType = raw.I64
	Bool DType = raw.BOOL
)

// String returns "f32", "i64" and so on.
func (d DType) String() string {
	if name := raw.DTypeName(int64(d)); !name.IsNull() {
		return name.String()
	}
	return fmt.Sprintf("DType(%d)", int(d))
}

// Size returns the bytes of one element.
func (d DType) Size() int { return int(raw.DTypeSize(int64(d))) }

// IsFloat reports whether it is one of the four floating-point types.
func (d DType) IsFloat() bool { return d == F32 || d == F64 || d == F16 || d == BF16 }

// Float16 is the bits of an element of type F16. For its value, read it as a float32.
type Float16 uint16

// BFloat16 is the bits of an element of type BF16.
type BFloat16 uint16

// An Element is a Go type that a tensor can hold. An int is an I64, or an I32 where it has 32 bits.
type Element interface {
	~float32 | ~float64 | Float16 | BFloat16 | ~int8 | ~uint8 | ~int32 | ~uint32 | ~int64 | ~int | ~bool
}

var dtypesByKind = [...]DType{
	reflect.Float32: F32,
	reflect.Float64: F64,
	reflect.Uint16:  F16,
	reflect.Int8:    I8,
	reflect.Uint8:   U8,
	reflect.Int32:   I32,
	reflect.Uint32:  U32,
	reflect.Int64:   I64,
	reflect.Int:     I64,
	reflect.Bool:    Bool,
}

// DTypeOf returns the type of a tensor that holds T.
func DTypeOf[T Element]() DType {
	var zero T
	if _, isBrain := any(zero).(BFloat16); isBrain {
		return BF16
	}
	element := reflect.TypeOf(zero)
	if element.Kind() == reflect.Int && element.Size() == 4 {
		return I32
	}
	return dtypesByKind[element.Kind()]
}
