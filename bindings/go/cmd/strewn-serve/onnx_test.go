package main

import (
	"encoding/json"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"strewn"
)

// pyTorch has the scores and the loss of the batch before each of three steps.
var pyTorch = func() (steps []struct {
	Scores [][]float64
	Loss   float64
}) {
	err := json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &steps)
	return must(steps, err)
}()

func TestItPredictsAndLearnsAsPyTorchDoes(t *testing.T) {
	c := start(t, exported)
	for i, step := range pyTorch {
		c.predicts(step.Scores)
		if r := c.post("/feedback", taught); math.Abs(r.Loss-step.Loss) > 1e-5 || r.Version != i+2 {
			t.Errorf("step %d gave %s, want the loss %v", i, r.text, step.Loss)
		}
	}
}

func TestItDescribesTheModel(t *testing.T) {
	c := start(t, "-train", "head.weight,head.bias", exported)
	const want = `{"inputs":[{"name":"ids","dtype":"i64","shape":[-1]},{"name":"offsets","dtype":"i64","shape":[-1]}],` +
		`"outputs":[{"name":"scores","dtype":"f32","shape":[-1,3]}],"trained":["head.weight","head.bias"],"version":1}`
	if got := c.get("/model"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAReloadSwapsInTheFileOrKeepsTheOldModel(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "model.onnx"), must(os.ReadFile(exported)))
	c, trainer := start(t, path), start(t, "-save", path, exported)
	trainer.post("/feedback", taught)
	trainer.stop()
	c.predicts(pyTorch[0].Scores)
	c.post("/reload", "")
	c.predicts(pyTorch[1].Scores)

	write(t, path, must(os.ReadFile(path))[:1000])
	c.refuses(c.request("/reload", ""), http.StatusInternalServerError, "the old model stays")
	c.predicts(pyTorch[1].Scores)
}

// Versions 1, 2 and 3 are the weights after 0, 1 and 2 steps, and a reload starts that again.
func TestEveryPredictionComesFromOneVersionWhileTheWeightsChange(t *testing.T) {
	c := start(t, exported)
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for version := 0; version < 61 && !t.Failed(); {
				c.refuses(c.request("/predict", strings.Replace(asked, "42", "50", 1)), http.StatusBadRequest, "is 50")
				r := c.post("/predict", asked)
				if version = r.Version; version == 0 || !near(r.Outputs.Scores, pyTorch[(version-1)%3].Scores) {
					t.Errorf("got %s", r.text)
				}
			}
		}()
	}
	for i := 0; i < 20; i++ {
		c.post("/feedback", taught)
		c.post("/feedback", taught)
		c.post("/reload", "")
	}
	group.Wait()
}

func TestRequestsAndReloadsLeaveNoTensors(t *testing.T) {
	c := start(t, exported)
	live := func() int64 {
		c.post("/reload", "")
		c.post("/feedback", taught)
		c.post("/predict", asked)
		c.refuses(c.request("/feedback", asked), http.StatusBadRequest, "targets")
		return strewn.ReadMemoryStats().LiveTensors
	}
	if first, second := live(), live(); second > first {
		t.Errorf("%d tensors became %d", first, second)
	}
}

// saveModel captures a function of one input, x, with the weights [[0], [0]].
func saveModel(t *testing.T, dtype strewn.DType, function func(c *strewn.Context, weights, x *strewn.Tensor) *strewn.Tensor) string {
	c, path := must(strewn.NewContext()), filepath.Join(t.TempDir(), "model.onnx")
	zeros, example := c.Full(strewn.F32, []int{2, 1}, 0), c.Full(dtype, []int{1}, 1)
	graph := must(c.Capture(func(capture *strewn.Capture) error {
		weights := capture.Parameter("weights", zeros)
		capture.Output("y", function(c, weights, capture.Input("x", example)))
		return nil
	}))
	return write(t, path, must(graph.SaveBytes(c)))
}

func TestEachLossLearnsItsTargets(t *testing.T) {
	path := saveModel(t, strewn.I32, func(c *strewn.Context, weights, x *strewn.Tensor) *strewn.Tensor {
		return c.Embedding(weights, x)
	})
	for loss, want := range map[string]string{"squared": `[[0],[2]]`, "logistic": `[[0],[0.5]]`} {
		c := start(t, "-loss", loss, "-optimizer", "sgd", "-learning-rate", "1", path)
		c.post("/feedback", `{"inputs": {"x": [1]}, "targets": [1]}`)
		c.refuses(c.request("/feedback", `{"inputs": {"x": [1]}, "targets": [1e30]}`), http.StatusBadRequest, "")
		c.refuses(c.request("/predict", `{"inputs": {"x": [4294967297]}}`), http.StatusBadRequest, "from 0 to 2147483647")
		if got := c.post("/predict", `{"inputs": {"x": [0, 1]}}`).text; !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", loss, got, want)
		}
	}
}

func TestEachKindOfElementGoesInAndOut(t *testing.T) {
	negate := func(c *strewn.Context, _, x *strewn.Tensor) *strewn.Tensor { return c.Negate(x) }
	invert := func(c *strewn.Context, _, x *strewn.Tensor) *strewn.Tensor { return c.Reciprocal(x) }
	deny := func(c *strewn.Context, _, x *strewn.Tensor) *strewn.Tensor { return c.LogicalNot(x) }
	for _, test := range []struct{ path, x, want string }{
		{saveModel(t, strewn.I64, negate), `[-9007199254740993, 3.0]`, `[9007199254740993,-3]`},
		{saveModel(t, strewn.F32, invert), `[10, 0]`, `[0.1,null]`},
		{saveModel(t, strewn.F32, invert), `[-0, 1e-45]`, `[null,null]`},
		{saveModel(t, strewn.F64, invert), `[]`, `[]`},
		{saveModel(t, strewn.Bool, deny), `[true, false]`, `[false,true]`},
	} {
		got := start(t, "-allow-negative", test.path).post("/predict", `{"inputs": {"x": `+test.x+`}}`).text
		if got != `{"outputs":{"y":`+test.want+`},"version":1}` {
			t.Errorf("%s gave %s, want %s", test.x, got, test.want)
		}
	}
}

func TestANumberThatOverflowsItsTypeIsRefused(t *testing.T) {
	negate := func(c *strewn.Context, _, x *strewn.Tensor) *strewn.Tensor { return c.Negate(x) }
	for dtype, x := range map[strewn.DType]string{strewn.F16: "1e5", strewn.BF16: "3.4e38", strewn.F32: "1e39", strewn.F64: "-1e309"} {
		c := start(t, saveModel(t, dtype, negate))
		c.refuses(c.request("/predict", `{"inputs": {"x": [`+x+`]}}`), http.StatusBadRequest, "fits "+dtype.String())
	}
}

func TestAQuantisedTableIsServed(t *testing.T) {
	own := must(strewn.NewContext())
	table := own.QuantizeRows(strewn.NewTensor(own, []float32{0, 255, 2, 2}, 2, 2), 8)
	c := start(t, saveCapture(t, func(c *strewn.Context, capture *strewn.Capture) {
		capture.Output("scores", c.Embedding(table, capture.Input("x", strewn.NewTensor(c, []int{0}))))
	}))
	equal(t, c.post("/predict", `{"inputs": {"x": [0]}}`).Outputs.Scores, [][]float64{{0, 255}})
}
