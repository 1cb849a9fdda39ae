package strewn_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"strewn"
)

// exports is where the models are that PyTorch exported.
const exports = "cmd/strewn-serve/testdata/"

// newContext gives a context that ends with the test.
func newContext(t *testing.T) *strewn.Context {
	t.Helper()
	c, err := strewn.NewContext()
	check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// newTable is the table of most tests.
func newTable(c *strewn.Context) *strewn.Tensor {
	return strewn.NewTensor(c, []float32{1, 2, 3, 4, 5, 6, 7, 8}, 4, 2)
}

func ids(c *strewn.Context, values ...int) *strewn.Tensor { return strewn.NewTensor(c, values) }

func list(tensors ...*strewn.Tensor) []*strewn.Tensor { return tensors }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got the error %v, want %v", err, kind)
	}
}

// holds compares a tensor's elements, to 1e-4.
func holds(t *testing.T, c *strewn.Context, tensor *strewn.Tensor, want ...float64) {
	t.Helper()
	got, err := strewn.Values[float64](c, tensor)
	same := err == nil && len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		same = got[i] == want[i] || math.IsNaN(got[i]) && math.IsNaN(want[i]) ||
			!math.IsInf(want[i], 0) && math.Abs(got[i]-want[i]) <= 1e-4*math.Max(1, math.Abs(want[i]))
	}
	if !same {
		t.Errorf("got %v (error %v), want %v", got, err, want)
	}
}

// liveTensors counts those that are left once the discarded ones have been collected.
func liveTensors() int64 {
	strewn.TrimMemory()
	return strewn.ReadMemoryStats().LiveTensors
}

// newMeans is a graph that gives the mean of the table's rows for each row of ids.
func newMeans(c *strewn.Context, table *strewn.Tensor) *strewn.Graph {
	return must(c.Capture(func(capture *strewn.Capture) error {
		example := strewn.NewTensor(c, []int{1, 1}, 1, 2)
		rows := c.Take(capture.Parameter("table", table), capture.Input("ids", example, -1, 2), 0)
		capture.Output("means", c.Mean(rows, []int{1}))
		return nil
	}))
}
