package strewn_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"strewn"
)

// The cases that every binding shares, as ../vectors/README.md describes them.
type vectors struct {
	Operators  []operatorCase
	Optimizers []struct {
		Name, Algorithm string
		Options         map[string]any
		Table, Expected tensorValue
		Steps           [][]struct{ Indices, Gradient tensorValue }
	}
}

type operatorCase struct {
	Name, Operator     string
	Arguments, Options []namedValue
	Outputs, Gradients []namedValue
	OutputGrad         *tensorValue `json:"output_grad"`
	Error              *struct {
		Status                 string
		Argument               *string
		Value, Position, Limit *int64
	}
}

type namedValue struct {
	Name, Kind string
	Value      json.RawMessage
}

type tensorValue struct {
	DType  string
	Shape  []int
	Values []json.RawMessage
}

func decode[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return must(value, err)
}

func readVectors(t *testing.T) vectors {
	file, err := os.ReadFile("../vectors/cases.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the shared cases are in Strewn's repository, not in the module")
	}
	return decode[vectors](must(file, err))
}

var dtypes = map[string]strewn.DType{"f16": strewn.F16, "f32": strewn.F32, "f64": strewn.F64, "i32": strewn.I32, "i64": strewn.I64}

func (v tensorValue) floats() []float64 {
	values := make([]float64, len(v.Values))
	for i, text := range v.Values {
		values[i] = must(strconv.ParseFloat(strings.Trim(string(text), `"`), 64))
	}
	return values
}

func (v tensorValue) make(c *strewn.Context) *strewn.Tensor {
	flat := strewn.NewTensor(c, v.floats())
	if v.DType == "i64" { // which a float64 would round
		flat = strewn.NewTensor(c, decode[[]int64](must(json.Marshal(v.Values))))
	}
	return c.Cast(c.Reshape(flat, v.Shape...), dtypes[v.DType])
}

func (v tensorValue) compare(t *testing.T, c *strewn.Context, got *strewn.Tensor) {
	t.Helper()
	holds(t, c, got, v.floats()...)
	equal(t, got.Shape(), v.Shape)
	equal(t, got.DType().String(), v.DType)
}

func TestSharedOperatorCases(t *testing.T) {
	for _, test := range readVectors(t).Operators {
		t.Run(test.Name, test.run)
	}
}

func (test operatorCase) run(t *testing.T) {
	c := newContext(t)
	call := vectorCall{test: test, tensors: map[string]*strewn.Tensor{}}
	for _, argument := range test.Arguments {
		if argument.Value[0] == '{' {
			call.tensors[argument.Name] = decode[tensorValue](argument.Value).make(c)
		}
	}
	for _, gradient := range test.Gradients {
		check(t, call.tensors[gradient.Name].SetRequiresGrad(c, true))
	}
	first, outputs, err := call.invoke(c)
	if test.Error != nil {
		test.compareError(t, err)
		for _, argument := range test.Arguments {
			if tensor := call.tensors[argument.Name]; tensor != nil {
				decode[tensorValue](argument.Value).compare(t, c, tensor)
			}
		}
		holds(t, c, c.Take(newTable(c), ids(c, 1), 0), 3, 4)
		return
	}
	check(t, err)
	for _, output := range test.Outputs {
		decode[tensorValue](output.Value).compare(t, c, outputs[output.Name])
	}
	var outputGrad *strewn.Tensor
	if test.OutputGrad != nil {
		outputGrad = test.OutputGrad.make(c)
	}
	for _, gradient := range test.Gradients {
		decode[tensorValue](gradient.Value).compare(t, c, c.Grad(first, list(call.tensors[gradient.Name]), outputGrad)[0])
	}
}

func (test operatorCase) compareError(t *testing.T, err error) {
	kinds := map[string]error{"index": strewn.ErrIndex, "shape": strewn.ErrShape, "dtype": strewn.ErrDType, "argument": strewn.ErrArgument}
	fails(t, err, kinds[test.Error.Status])
	var got *strewn.Error
	if !errors.As(err, &got) {
		t.Fatalf("%v is no *Error", err)
	}
	equalIfGiven(t, got.Argument, test.Error.Argument)
	equalIfGiven(t, got.Value, test.Error.Value)
	equalIfGiven(t, got.Position, test.Error.Position)
	equalIfGiven(t, got.Limit, test.Error.Limit)
}

func equalIfGiven[T any](t *testing.T, got T, want *T) {
	t.Helper()
	if want != nil {
		equal(t, got, *want)
	}
}

func TestSharedOptimizerCases(t *testing.T) {
	algorithms := map[string]strewn.Algorithm{"sgd": strewn.SGD, "adagrad": strewn.Adagrad, "adam": strewn.Adam, "rmsprop": strewn.RMSprop}
	for _, test := range readVectors(t).Optimizers {
		test := test
		t.Run(test.Name, func(t *testing.T) {
			c := newContext(t)
			var options []strewn.OptimizerOption
			for name, value := range test.Options {
				options = append(options, option(name, must(json.Marshal(value))).(strewn.OptimizerOption))
			}
			table := c.Parameter(test.Table.make(c))
			optimizer := must(strewn.NewOptimizer(c, algorithms[test.Algorithm], list(table), options...))
			for _, step := range test.Steps {
				for _, lookup := range step {
					check(t, c.Backward(c.Embedding(table, lookup.Indices.make(c)), lookup.Gradient.make(c)))
				}
				check(t, optimizer.Step(c))
			}
			test.Expected.compare(t, c, table)
		})
	}
}
