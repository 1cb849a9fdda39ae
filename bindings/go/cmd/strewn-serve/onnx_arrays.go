package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"strewn"
)

// The least and the most of each integer type.
var integerRanges = map[strewn.DType][2]int64{
	strewn.I8:  {math.MinInt8, math.MaxInt8},
	strewn.U8:  {0, math.MaxUint8},
	strewn.I32: {math.MinInt32, math.MaxInt32},
	strewn.U32: {0, math.MaxUint32},
	strewn.I64: {math.MinInt64, math.MaxInt64},
}

var largestFloats = map[strewn.DType]float64{
	strewn.F16:  65504,
	strewn.BF16: 0x1.fep127,
	strewn.F32:  math.MaxFloat32,
	strewn.F64:  math.MaxFloat64,
}

// fromJSON makes a tensor of nested arrays. A value that the type cannot hold is refused, so that no id
// turns into another.
func fromJSON(c *strewn.Context, name string, value any, dtype strewn.DType, allowNegative bool) (*strewn.Tensor, error) {
	switch limits, isInteger := integerRanges[dtype]; {
	case isInteger:
		if !allowNegative {
			limits[0] = 0
		}
		expected := fmt.Sprintf("an integer from %d to %d", limits[0], limits[1])
		return readArray(c, name, value, dtype, expected, func(element any) (int64, bool) {
			integer, ok := readInteger(element)
			return integer, ok && limits[0] <= integer && integer <= limits[1]
		})
	case dtype == strewn.Bool:
		return readArray(c, name, value, dtype, "true or false", func(element any) (bool, bool) {
			truth, ok := element.(bool)
			return truth, ok
		})
	default:
		return readArray(c, name, value, dtype, "a number that fits "+dtype.String(), func(element any) (float64, bool) {
			number, _ := element.(json.Number)
			parsed, err := strconv.ParseFloat(string(number), floatBits(dtype))
			return parsed, err == nil && math.Abs(parsed) <= largestFloats[dtype]
		})
	}
}

func floatBits(dtype strewn.DType) int {
	if dtype == strewn.F64 {
		return 64
	}
	return 32
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func readArray[T strewn.Element](c *strewn.Context, name string, value any, dtype strewn.DType, expected string, read func(any) (T, bool)) (*strewn.Tensor, error) {
	shape := shapeOf(value)
	if len(shape) > strewn.MaxNDim {
		return nil, badRequest("%s has more than %d axes", name, strewn.MaxNDim)
	}
	var values []T
	// walk returns where it found a fault, as "[1][0]", and what should be there.
	var walk func(value any, shape []int) (place, wanted string)
	walk = func(value any, shape []int) (place, wanted string) {
		if len(shape) == 0 {
			element, ok := read(value)
			if !ok {
				return "", expected
			}
			values = append(values, element)
			return "", ""
		}
		items, isArray := value.([]any)
		if !isArray || len(items) != shape[0] {
			return "", fmt.Sprintf("an array of %d, as the first is", shape[0])
		}
		for i, item := range items {
			if place, wanted := walk(item, shape[1:]); wanted != "" {
				return fmt.Sprintf("[%d]%s", i, place), wanted
			}
		}
		return "", ""
	}
	if place, wanted := walk(value, shape); wanted != "" {
		return nil, badRequest("%s%s must be %s", name, place, wanted)
	}
	tensor := c.Cast(c.Reshape(strewn.NewTensor(c, values), shape...), dtype)
	return tensor, tensor.Err()
}

// shapeOf follows the first element of each array.
func shapeOf(value any) (shape []int) {
	for {
		items, isArray := value.([]any)
		if !isArray {
			return shape
		}
		if shape = append(shape, len(items)); len(items) == 0 {
			return shape
		}
		value = items[0]
	}
}

// toJSON gives nested arrays. JSON has no NaN or infinity, so those are null.
func toJSON(c *strewn.Context, t *strewn.Tensor) (json.RawMessage, error) {
	switch dtype := t.DType(); {
	case dtype == strewn.Bool:
		return writeArray(c, t, strconv.AppendBool)
	case dtype.IsFloat():
		return writeArray(c, t, func(text []byte, value float64) []byte {
			if !isFinite(value) {
				return append(text, "null"...)
			}
			return strconv.AppendFloat(text, value, 'g', -1, floatBits(dtype))
		})
	default:
		return writeArray(c, t, func(text []byte, value int64) []byte { return strconv.AppendInt(text, value, 10) })
	}
}

func writeArray[T strewn.Element](c *strewn.Context, t *strewn.Tensor, write func([]byte, T) []byte) ([]byte, error) {
	values, err := strewn.Values[T](c, t)
	if err != nil {
		return nil, err
	}
	return appendNested(nil, values, t.Shape(), write), nil
}

func appendNested[T any](text []byte, values []T, shape []int, write func([]byte, T) []byte) []byte {
	if len(shape) == 0 {
		return write(text, values[0])
	}
	text = append(text, '[')
	for i := 0; i < shape[0]; i++ {
		if i > 0 {
			text = append(text, ',')
		}
		size := len(values) / shape[0]
		text = appendNested(text, values[i*size:][:size], shape[1:], write)
	}
	return append(text, ']')
}
