package strewn

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
)

type tensorJSON struct {
	DType          string          `json:"dtype"`
	Shape          []int           `json:"shape"`
	Values         json.RawMessage `json:"values"`
	RequiresGrad   bool            `json:"requires_grad,omitempty"`
	QuantizedBits  int             `json:"quantized_bits,omitempty"`
	QuantizedWidth int             `json:"quantized_width,omitempty"`
}

// MarshalJSON gives the values in row-major order, as {"dtype":"f32","shape":[1,2],"values":[1,2]}.
// NaN and infinity are errors.
func (t Tensor) MarshalJSON() ([]byte, error) {
	fields := tensorJSON{t.DType().String(), t.peekShape(), nil, t.RequiresGrad(), t.QuantizedBits(), t.QuantizedWidth()}
	err := withSpareContext(func(c *Context) (err error) {
		fields.Values, err = codecs[t.DType()].toJSON(c, &t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// UnmarshalJSON reads that form, under the rules of [Tensor.UnmarshalBinary].
func (t *Tensor) UnmarshalJSON(text []byte) error {
	var fields *tensorJSON
	if err := json.Unmarshal(text, &fields); err != nil {
		return refusal(ErrFormat, "unmarshal_json", "text", fmt.Sprintf("is no object with dtype, shape and values: %v", err))
	}
	if fields == nil {
		return nil // by convention, null changes nothing
	}
	return t.decode("unmarshal_json", fields.tensor)
}

func (fields *tensorJSON) tensor(c *Context) (t *Tensor, requiresGrad bool) {
	for dtype, codec := range codecs {
		if dtype == 0 || dtype.String() != fields.DType {
			continue
		}
		t, err := codec.fromJSON(c, fields.Values, fields.Shape)
		switch {
		case err != nil:
			t = failed(err)
		case fields.QuantizedBits != 0:
			t = c.AsQuantized(t, fields.QuantizedBits, fields.QuantizedWidth)
		case t.DType() != dtype:
			t = c.Cast(t, dtype)
		}
		return t, fields.RequiresGrad
	}
	return failed(refusal(ErrFormat, "unmarshal_json", "dtype", fmt.Sprintf("is %q, and no type such as f32 or i64", fields.DType))), false
}

// MarshalBinary, which encoding/gob calls, gives a safetensors file with the one member "tensor". It
// keeps the bits and whether the tensor requires gradients, but no history.
func (t Tensor) MarshalBinary() (file []byte, err error) {
	err = withSpareContext(func(c *Context) error {
		archive, err := NewArchive(c, map[string]*Tensor{"tensor": &t})
		if err != nil {
			return err
		}
		if err := archive.SetMetadata(c, "requires_grad", strconv.FormatBool(t.RequiresGrad())); err != nil {
			return err
		}
		file, err = archive.SaveBytes(c, FormatSafetensors)
		return err
	})
	return file, err
}

// UnmarshalBinary reads that form into a tensor on the CPU, which belongs to no scope.
//
// If t is open already, the values are written into it, so that its optimizer and its graphs see
// them. The type and the shape must then be its own.
func (t *Tensor) UnmarshalBinary(file []byte) error {
	return t.decode("unmarshal_binary", func(c *Context) (*Tensor, bool) {
		archive, err := LoadArchiveBytes(c, file)
		if err != nil {
			return failed(err), false
		}
		return archive.Tensor(c, "tensor"), archive.Metadata()["requires_grad"] == "true"
	})
}

func (t *Tensor) decode(function string, read func(c *Context) (decoded *Tensor, requiresGrad bool)) error {
	return withSpareContext(func(c *Context) error {
		decoded, requiresGrad := read(c)
		switch {
		case decoded.Err() != nil:
			return decoded.Err()
		case t.Err() == nil:
			if decoded.DType() != t.DType() || !reflect.DeepEqual(decoded.peekShape(), t.peekShape()) {
				return refusal(ErrShape, function, "tensor", fmt.Sprintf("is %v, and cannot take %v: decode into a new one", t, decoded))
			}
			return c.NoGrad(func() error { return c.CopyInto(t, decoded) })
		case requiresGrad:
			if err := decoded.SetRequiresGrad(c, true); err != nil {
				return err
			}
		}
		c.Keep(decoded)
		*t = *decoded
		return nil
	})
}

// MarshalJSON fails for an object that is no tensor, which would otherwise be lost as {}.
func (handle) MarshalJSON() ([]byte, error) {
	return nil, refusal(ErrArgument, "marshal_json", "object", "is no tensor: save it with Graph.SaveBytes or in an Archive")
}
