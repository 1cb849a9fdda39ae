package strewn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// A codec turns the elements of a tensor into text and back.
type codec interface {
	print(c *Context, t *Tensor, out io.Writer, format string) error
	toJSON(c *Context, t *Tensor) ([]byte, error)
	fromJSON(c *Context, array []byte, shape []int) (*Tensor, error)
}

// A codecVia does that with a Go type that holds each value exactly.
type codecVia[T Element] struct{}

// The package encoding/json writes a slice of any plain kind of byte in base64, and not as numbers.
type numericByte uint8

func (b numericByte) MarshalJSON() ([]byte, error) { return json.Marshal(uint8(b)) }

var codecs = map[DType]codec{
	0:    codecVia[float32]{}, // a closed tensor, whose error comes out when it is read
	F32:  codecVia[float32]{},
	F64:  codecVia[float64]{},
	F16:  codecVia[float32]{},
	BF16: codecVia[float32]{},
	I8:   codecVia[int8]{},
	U8:   codecVia[numericByte]{},
	I32:  codecVia[int32]{},
	U32:  codecVia[uint32]{},
	I64:  codecVia[int64]{},
	Bool: codecVia[bool]{},
}

func (codecVia[T]) print(c *Context, t *Tensor, out io.Writer, format string) error {
	shape := t.peekShape()
	values, err := Values[T](c, t)
	if err == nil {
		fmt.Fprintf(out, format, nested(values, shape))
	}
	return err
}

func nested[T any](values []T, shape []int) any {
	if len(shape) == 0 {
		return values[0]
	}
	rows, size := make([]any, shape[0]), sizeOf(shape[1:])
	for i := range rows {
		rows[i] = nested(values[i*size:][:size], shape[1:])
	}
	return rows
}

func (codecVia[T]) toJSON(c *Context, t *Tensor) ([]byte, error) {
	values, err := Values[T](c, t)
	if err != nil {
		return nil, err
	}
	array, err := json.Marshal(values)
	if err != nil {
		return nil, refusal(ErrArgument, "marshal_json", "tensor", "holds NaN or infinity, which JSON lacks: use gob or an Archive")
	}
	return array, nil
}

func (codecVia[T]) fromJSON(c *Context, array []byte, shape []int) (*Tensor, error) {
	var values []T
	if len(array) == 0 || bytes.Contains(array, []byte("null")) { // which would be read as 0
		return nil, refusal(ErrFormat, "unmarshal_json", "values", "are missing, or hold null")
	}
	if err := json.Unmarshal(array, &values); err != nil {
		return nil, refusal(ErrFormat, "unmarshal_json", "values", fmt.Sprintf("do not fit the dtype: %v", err))
	}
	if shape != nil && len(shape) == 0 {
		return c.Reshape(NewTensor(c, values)), nil
	}
	return NewTensor(c, values, shape...), nil
}
