package main

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"strewn"
)

const normalized = "testdata/normalized.onnx" // BatchNorm and then dropout, exported in training mode

func saveCapture(t *testing.T, define func(c *strewn.Context, capture *strewn.Capture)) string {
	c := must(strewn.NewContext())
	graph := must(c.Capture(func(capture *strewn.Capture) error {
		define(c, capture)
		return nil
	}))
	return write(t, filepath.Join(t.TempDir(), "model.onnx"), must(graph.SaveBytes(c)))
}

// saveScorer adds a linear layer on x [rows, 2] to a weighted sum of rows of a table. Its weights are 0
// for the second column of x, so a huge value there leaves the loss small and makes the gradient huge.
func saveScorer(t *testing.T) string {
	return saveCapture(t, func(c *strewn.Context, capture *strewn.Capture) {
		x := capture.Input("x", strewn.NewTensor(c, []float32{1, 1}, 1, 2))
		ids := capture.Input("ids", strewn.NewTensor(c, []int{0}, 1, 1))
		layer := capture.Parameter("layer", strewn.NewTensor(c, []float32{1, 0, -1, 0}, 2, 2))
		table := capture.Parameter("table", strewn.NewTensor(c, []float32{0.5, -0.5}, 1, 2))
		capture.Output("scores", c.Add(c.Linear(x, layer, nil), c.EmbeddingBag(table, ids, nil, nil, strewn.ReduceSum)))
	})
}

func scorerInputs(x string, repeats int) string {
	return fmt.Sprintf(`{"inputs": {"x": [[%s]], "ids": [[0%s]]}`, x, strings.Repeat(",0", repeats-1))
}

// saveRoots gives the square root of a weight that Adagrad's first step can take below 0. Its table
// takes 1 MiB, so a checkpoint of it is copy-on-write.
func saveRoots(t *testing.T) string {
	weights := make([]float32, 1<<18)
	weights[0] = 0.0025
	return saveCapture(t, func(c *strewn.Context, capture *strewn.Capture) {
		table := capture.Parameter("table", strewn.NewTensor(c, weights, len(weights), 1))
		capture.Output("scores", c.Sqrt(c.Embedding(table, capture.Input("x", strewn.NewTensor(c, []int{0})))))
	})
}

const (
	belowZero = `{"inputs": {"x": [0]}, "targets": [0]}`
	aboveZero = `{"inputs": {"x": [0]}, "targets": [0.06]}`
)

// learnsAs checks that c is in the state of a service that had none of its refused requests.
func (c client) learnsAs(control client, feedback, question string) {
	c.Helper()
	for _, request := range [][2]string{{"/predict", question}, {"/feedback", feedback}, {"/predict", question}} {
		if got, want := c.post(request[0], request[1]).text, control.post(request[0], request[1]).text; got != want {
			c.Errorf("%s gave %s, want %s", request[0], got, want)
		}
	}
}

func TestFeedbackFarOutOfRangeIsRefusedAndLeavesNoTrace(t *testing.T) {
	path, ordinary := saveScorer(t), scorerInputs("1, 1", 1)
	for loss, targets := range map[string]string{"cross-entropy": "[1]", "logistic": "[0, 1]", "squared": "[0, 1]"} {
		targets = `, "targets": ` + targets + `}`
		for optimizer := range algorithms {
			t.Run(loss+" "+optimizer, func(t *testing.T) {
				flags := []string{"-loss", loss, "-optimizer", optimizer, path}
				c := start(t, flags...)
				for _, x := range []string{"1e6, 0", "1e15, 0", "1e30, 1e30", "3e38, 0", "1e39, 0"} {
					c.refuses(c.request("/feedback", scorerInputs(x, 1)+targets), http.StatusBadRequest, "")
				}
				c.refuses(c.request("/feedback", scorerInputs("1, 1", 5000)+targets), http.StatusBadRequest, "-max-loss")
				if loss == "squared" {
					c.refuses(c.request("/feedback", ordinary+`, "targets": [1e15, 0]}`), http.StatusBadRequest, "-max-loss")
					c.refuses(c.request("/feedback", scorerInputs("1, 1e30", 1)+targets), http.StatusBadRequest, "would raise the loss")
				}
				c.learnsAs(start(t, flags...), ordinary+targets, ordinary+"}")
			})
		}
	}
}

func TestAHugeGradientMovesTheModelLittleAndLeavesItAbleToLearn(t *testing.T) {
	path := saveScorer(t)
	for optimizer := range algorithms {
		c := start(t, "-optimizer", optimizer, path)
		for i := 0; i < 5; i++ {
			c.post("/feedback", scorerInputs("1, 1e30", 1)+`, "targets": [1]}`)
		}
		score := func(x string) float64 { return c.post("/predict", scorerInputs(x, 1)+"}").Outputs.Scores[0][0] }
		weight := func() float64 { return score("0, 1") - score("0, 0") }
		if got := score("1, 1"); math.Abs(got-1.5) > 0.1 {
			t.Errorf("%s took a score from 1.5 to %v", optimizer, got)
		}
		before := weight()
		for i := 0; i < 30; i++ {
			c.post("/feedback", scorerInputs("0, 1", 1)+`, "targets": [0]}`)
		}
		if after := weight(); after < before+0.01 {
			t.Errorf("with %s, the weight went only from %v to %v", optimizer, before, after)
		}
	}
}

func TestTheLimitsCanBeRaised(t *testing.T) {
	ordinary := scorerInputs("0, 0", 1)
	c := start(t, "-loss", "squared", "-optimizer", "sgd", "-learning-rate", "1", "-clip-norm", "0", "-max-loss", "inf", saveScorer(t))
	c.post("/feedback", ordinary+`, "targets": [300000, -0.5]}`)
	if got := c.post("/predict", ordinary+"}").Outputs.Scores; !near(got, [][]float64{{300000, -0.5}}) {
		t.Errorf("got %v", got)
	}
}

func TestAStepToNaNIsTakenBack(t *testing.T) {
	path := saveRoots(t)
	c := start(t, "-loss", "squared", path)
	c.refuses(c.request("/feedback", belowZero), http.StatusBadRequest, "would make the model give NaN")
	c.refuses(c.request("/feedback", `{"inputs": {"x": [0, 1]}, "targets": [1, 1]}`), http.StatusBadRequest, `the gradient of "table" is not finite`)
	c.refuses(c.request("/feedback", `{"inputs": {"x": []}, "targets": []}`), http.StatusBadRequest, "empty")
	c.learnsAs(start(t, "-loss", "squared", path), aboveZero, `{"inputs": {"x": [0]}}`)
}

func TestAModelWhoseStepCannotBeTakenBackIsNeitherTrainedNorSaved(t *testing.T) {
	c := start(t, "-loss", "squared", "-save", filepath.Join(t.TempDir(), "learned.onnx"), saveRoots(t))
	strewn.TrimMemory()
	must(0, strewn.SetMemoryLimit(strewn.ReadMemoryStats().LiveBytes+1<<19))
	c.refuses(c.request("/feedback", belowZero), http.StatusInternalServerError, "reload the model")
	must(0, strewn.SetMemoryLimit(0))
	c.refuses(c.request("/feedback", aboveZero), http.StatusInternalServerError, "reload the model")
	c.refuses(c.request("/save", ""), http.StatusInternalServerError, "reload the model")
	c.post("/reload", "")
	c.post("/feedback", aboveZero)
}

func TestFeedbackDropsOutAndUpdatesStatisticsAndPredictionsDoNeither(t *testing.T) {
	const inputs = `{"inputs": {"x": [[0, 1], [2, 5], [1, 3], [0, 1], [2, 5], [1, 3]]}`
	c := start(t, "-learning-rate", "0", normalized)
	before := c.post("/predict", inputs+"}")
	if again := c.post("/predict", inputs+"}"); again.text != before.text {
		t.Errorf("%s became %s", before.text, again.text)
	}
	different := map[float64]bool{}
	for i := 0; i < 100; i++ {
		different[c.post("/feedback", inputs+`, "targets": [0, 1, 0, 1, 0, 1]}`).Loss] = true
	}
	if len(different) < 10 {
		t.Errorf("100 dropout masks gave only the losses %v", different)
	}
	for _, score := range c.post("/predict", `{"inputs": {"x": [[1, 3]]}}`).Outputs.Scores[0] {
		if math.Abs(score) > 1e-3 {
			t.Errorf("the batch's mean is normalised to %v", score)
		}
	}
}

func TestARefusedBatchLeavesTheStatistics(t *testing.T) {
	const question = `{"inputs": {"x": [[1, 2]]}}`
	c := start(t, "-learning-rate", "0", normalized)
	for _, test := range []struct{ x, targets, message string }{
		{"[[0, 1], [2, 5]]", "[0, 7]", "is 7"},
		{"[[0, 1], [1e15, 5]]", "[0, 1]", "far outside"},
		{"[[1000, 1], [1001, 5]]", "[0, 1]", "far outside"},
		{"[[0, 1], [0, 1]]", "[0, 1]", "all alike"},
		{"[[0, 1]]", "[0]", "more than one value"},
	} {
		c.refuses(c.request("/feedback", `{"inputs": {"x": `+test.x+`}, "targets": `+test.targets+`}`), http.StatusBadRequest, test.message)
	}
	control := start(t, "-learning-rate", "0", normalized)
	for _, service := range []client{c, control} {
		service.post("/feedback", `{"inputs": {"x": [[0, 1], [2, 5]]}, "targets": [0, 1]}`)
	}
	if got, want := c.post("/predict", question).text, control.post("/predict", question).text; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAMaskOfMinusInfinityIsNoFault(t *testing.T) {
	c := start(t, saveCapture(t, func(c *strewn.Context, capture *strewn.Capture) {
		table := capture.Parameter("table", strewn.NewTensor(c, []float32{0, 0, 0}, 1, 3))
		mask := capture.Parameter("mask", strewn.NewTensor(c, []float32{0, 0, float32(math.Inf(-1))}))
		capture.Output("scores", c.Add(c.Embedding(table, capture.Input("x", strewn.NewTensor(c, []int{0}))), mask))
	}))
	c.post("/feedback", `{"inputs": {"x": [0]}, "targets": [1]}`)
	c.refuses(c.request("/feedback", `{"inputs": {"x": [0]}, "targets": [2]}`), http.StatusBadRequest, "the loss is")
}
