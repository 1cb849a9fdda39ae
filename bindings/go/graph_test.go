package strewn_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"strewn"
)

func runMeans(c *strewn.Context, graph *strewn.Graph, first, second int) *strewn.Tensor {
	return must(graph.Run(c, strewn.NewTensor(c, []int{first, second}, 1, 2)))[0]
}

func TestAGraphDescribesItself(t *testing.T) {
	c := newContext(t)
	graph := newMeans(c, newTable(c))
	input := graph.Inputs()[0]
	equal(t, []any{input.Name, input.DType, input.Shape}, []any{"ids", strewn.DTypeOf[int](), []int{-1, 2}})
	equal(t, graph.Outputs()[0].Name, "means")
	equal(t, graph.InitializerNames(), []string{"table"})
	nodes := graph.Nodes()
	equal(t, []string{nodes[0].Operator, nodes[1].Operator}, []string{"take", "mean"})
	equal(t, nodes[0].Inputs, []string{"table", "ids"})
	equal(t, nodes[0].Outputs, nodes[1].Inputs)
	timings := must(graph.Profile(c, strewn.NewTensor(c, []int{0, 1}, 1, 2)))
	equal(t, len(timings), 1)
	equal(t, timings[0].Node.Operator, "bag")
}

func TestInputsAreCheckedByNameAndByCount(t *testing.T) {
	c := newContext(t)
	graph, pair := newMeans(c, newTable(c)), strewn.NewTensor(c, []int{0, 1}, 1, 2)
	check(t, graph.SetSchedule(c, strewn.ScheduleSideBySide))
	holds(t, c, must(graph.RunNamed(c, map[string]*strewn.Tensor{"ids": pair}))["means"], 2, 3)
	fails(t, errorOf(graph.RunNamed(c, nil)), strewn.ErrArgument)
	fails(t, errorOf(graph.RunNamed(c, map[string]*strewn.Tensor{"ids": pair, "more": pair})), strewn.ErrArgument)
	fails(t, errorOf(graph.Run(c, pair, pair)), strewn.ErrArgument)
	fails(t, errorOf(graph.Run(c, ids(c, 0, 1))), strewn.ErrShape)
}

func TestAFailedCaptureLeavesTheContextFree(t *testing.T) {
	c, stop := newContext(t), errors.New("stop")
	fails(t, errorOf(c.Capture(func(*strewn.Capture) error {
		equal(t, c.Capturing(), true)
		return stop
	})), stop)
	fails(t, errorOf(c.Capture(func(capture *strewn.Capture) error {
		capture.Output("rows", c.Take(newTable(c), capture.Input("ids", ids(c, 9)), 0))
		return nil
	})), strewn.ErrIndex)
	fails(t, errorOf(c.Capture(func(capture *strewn.Capture) error {
		capture.Input("table", newTable(c), 4)
		return nil
	})), strewn.ErrShape)
	equal(t, c.Capturing(), false)
}

func TestACopyIsTrainedWhileTheOriginalStays(t *testing.T) {
	c := newContext(t)
	original := newMeans(c, newTable(c))
	tuned := must(original.Copy(c))
	check(t, tuned.Move(c))
	check(t, tuned.SetTrainable(c, "table", true))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, must(tuned.Parameters(c)), strewn.LearningRate(1)))
	holds(t, c, must(tuned.Step(c, optimizer, strewn.NewTensor(c, []int{0, 1}, 1, 2)))[0], 2, 3)
	holds(t, c, runMeans(c, tuned, 0, 1), 1.5, 2.5)
	holds(t, c, runMeans(c, original, 0, 1), 2, 3)
	equal(t, len(must(original.Parameters(c))), 0)
}

func TestAGraphIsSavedWithItsKeysMetadataAndIndexBase(t *testing.T) {
	fromOne, c := newContext(t), newContext(t)
	check(t, fromOne.SetIndexBase(1))
	graph := newMeans(fromOne, c.Reshape(c.Range(strewn.F32, 0, 512, 1), 256, 2))
	words := must(strewn.NewKeyMap(c, strewn.KeysString))
	check(t, words.Add(c, strewn.Strings{"red", "green"}))
	check(t, graph.SetKeyMap(c, "words", words))
	check(t, graph.SetMetadata(c, "trained on", "colours"))
	path := filepath.Join(t.TempDir(), "model.onnx")
	check(t, graph.Save(c, path, strewn.MostInlineBytes(0)))
	equal(t, len(must(filepath.Glob(path+".*.data"))), 1)

	for _, loaded := range []*strewn.Graph{
		must(strewn.LoadGraph(c, path)), must(strewn.MapGraph(c, path)), must(strewn.LoadGraphBytes(c, must(graph.SaveBytes(c)))),
	} {
		equal(t, loaded.Metadata(), map[string]string{"trained on": "colours"})
		equal(t, loaded.KeyMapNames(), []string{"words"})
		rows := loaded.Rows(c, must(loaded.KeyMap(c, "words")), strewn.Strings{"green", "unseen"})
		holds(t, c, rows, 3, 1)
		holds(t, c, must(loaded.Run(c, c.Reshape(rows, 1, 2)))[0], 2, 3)
	}
}

func TestOnlyAnExportTakesAnotherChoiceForFineTuning(t *testing.T) {
	c := newContext(t)
	graph := newMeans(c, newTable(c))
	fails(t, errorOf(graph.WithPaddingRow(c, "table", 0)), strewn.ErrArgument)
	fails(t, errorOf(graph.WithTied(c, "table", "table")), strewn.ErrArgument)
	fails(t, errorOf(graph.WithUntied(c, "absent")), strewn.ErrNotFound)
}

// The model scores three words by a lookup in table.weight, times the transpose of head.weight.
func TestEachChoiceForFineTuningChangesWhatIsLearned(t *testing.T) {
	c := newContext(t)
	graph := must(strewn.LoadGraph(c, exports+"words.onnx"))
	for name, value := range map[string]float64{"table.weight": 1, "head.weight": 2} {
		check(t, c.Fill(graph.Initializer(c, name), value))
		check(t, graph.SetTrainable(c, name, true))
	}
	gradient := func(graph *strewn.Graph, name string) *strewn.Tensor {
		weight := graph.Initializer(c, name)
		return c.Grad(must(graph.Run(c, ids(c, 0, 1)))[0], list(weight), nil)[0]
	}
	holds(t, c, gradient(graph, "table.weight"), 6, 6, 6, 6, 0, 0)
	padded := must(graph.WithPaddingRow(c, "table.weight", 0))
	holds(t, c, gradient(padded, "table.weight"), 0, 0, 6, 6, 0, 0)
	holds(t, c, gradient(must(padded.WithPaddingRow(c, "table.weight", -1)), "table.weight"), 6, 6, 6, 6, 0, 0)
	tied := must(graph.WithTied(c, "head.weight", "table.weight"))
	holds(t, c, gradient(tied, "table.weight"), 5, 5, 5, 5, 2, 2)
	untied := must(tied.WithUntied(c, "head.weight"))
	holds(t, c, gradient(untied, "table.weight"), 3, 3, 3, 3, 0, 0)
	holds(t, c, gradient(untied, "head.weight"), 2, 2, 2, 2, 2, 2)
}

func TestACaptureFixesTheSizesThatItReadsAndNoOthers(t *testing.T) {
	c := newContext(t)
	declared := func(read func(x *strewn.Tensor)) []int {
		return must(c.Capture(func(capture *strewn.Capture) error {
			x := capture.Input("x", newTable(c))
			read(x)
			capture.Output("y", c.Negate(x))
			return nil
		})).Inputs()[0].Shape
	}
	equal(t, declared(func(x *strewn.Tensor) { x.Extent(0) }), []int{4, -1})
	equal(t, declared(func(x *strewn.Tensor) { x.Shape() }), []int{4, 2})
	equal(t, declared(func(x *strewn.Tensor) { x.Size() }), []int{4, 2})
	equal(t, declared(func(x *strewn.Tensor) {
		equal(t, fmt.Sprintf("%v %.0f", x, c.Sum(x, nil)), "f32[4 2] 36")
		fails(t, errorOf(strewn.Values[float32](c, x)), strewn.ErrArgument)
	}), []int{-1, -1})
}
