package strewn_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"strewn"
)

// Each step lowers the first and the last row of two tables by 1, so whole steps leave all four equal.
func TestReadersAndSavesSeeWholeStepsWithNoLock(t *testing.T) {
	c := newContext(t)
	tables := list(c.Parameter(c.Full(strewn.F32, []int{8192, 1}, 0)), c.Parameter(c.Full(strewn.F32, []int{8192, 1}, 0)))
	ends := ids(c, 0, 8191)
	lookUp := func(c *strewn.Context, a, b, rows *strewn.Tensor) *strewn.Tensor {
		return c.Concat(list(c.Embedding(a, rows), c.Embedding(b, rows)), 0)
	}
	graph := must(c.Capture(func(capture *strewn.Capture) error {
		capture.Output("rows", lookUp(c, capture.Parameter("a", tables[0]), capture.Parameter("b", tables[1]), capture.Input("ids", ids(c, 0))))
		return nil
	}))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, tables, strewn.LearningRate(1)))
	step := func(c *strewn.Context) *strewn.Tensor { return must(graph.Step(c, optimizer, ends))[0] }

	var group sync.WaitGroup
	for _, read := range []func(c *strewn.Context) *strewn.Tensor{
		step, step,
		func(c *strewn.Context) *strewn.Tensor { return c.Embedding(tables[0], ends) },
		func(c *strewn.Context) *strewn.Tensor { return must(graph.Run(c, ends))[0] },
		func(c *strewn.Context) *strewn.Tensor {
			return must(must(strewn.LoadGraphBytes(c, must(graph.SaveBytes(c)))).Run(c, ends))[0]
		},
		func(c *strewn.Context) *strewn.Tensor {
			archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"a": tables[0], "b": tables[1]}))
			must(0, optimizer.SaveState(c, archive, "sgd."))
			saved := must(strewn.LoadArchiveBytes(c, must(archive.SaveBytes(c, strewn.FormatSafetensors))))
			return lookUp(c, saved.Tensor(c, "a"), saved.Tensor(c, "b"), ends)
		},
		func(c *strewn.Context) *strewn.Tensor {
			must(0, optimizer.SetLearningRate(c, 0, optimizer.LearningRate(0)))
			must(0, graph.SetMetadata(c, "entries", fmt.Sprint(len(graph.Metadata()))))
			return c.Embedding(must(graph.Parameters(c))[1], ends)
		},
	} {
		group.Add(1)
		go func(read func(c *strewn.Context) *strewn.Tensor) {
			defer group.Done()
			for round := 0; round < rounds && !t.Failed(); round++ {
				must(0, strewn.Scope(func(c *strewn.Context) error {
					rows := read(c)
					holds(t, c, c.Subtract(c.Max(rows, nil), c.Min(rows, nil)), 0)
					return nil
				}))
			}
		}(read)
	}
	group.Wait()
	holds(t, c, c.Embedding(tables[1], ends), -2*rounds, -2*rounds)
}

// The library locks the folder before it puts a model in place, which lets the test hold a save up.
func TestASaveHoldsUpNoRunOrStepThoughAChangeWaitsForIt(t *testing.T) {
	c := newContext(t)
	graph := newMeans(c, c.Parameter(newTable(c)))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, must(graph.Parameters(c)), strewn.LearningRate(1)))
	folder := must(os.Open(t.TempDir()))
	defer folder.Close()
	check(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	path, ended := filepath.Join(folder.Name(), "model.onnx"), make(chan error, 2)
	go func() { ended <- strewn.Scope(func(c *strewn.Context) error { return graph.Save(c, path) }) }()
	for len(must(os.ReadDir(folder.Name()))) == 0 && len(ended) == 0 {
		time.Sleep(time.Millisecond)
	}
	go func() {
		ended <- strewn.Scope(func(c *strewn.Context) error { return graph.SetMetadata(c, "saved", "yes") })
	}()
	for step := 0; step < rounds; step++ {
		must(graph.Step(c, optimizer, strewn.NewTensor(c, []int{0, 0}, 1, 2)))
		holds(t, c, runMeans(c, graph, 0, 0), float64(-step), float64(1-step))
	}
	equal(t, len(ended), 0)
	folder.Close()
	check(t, <-ended)
	check(t, <-ended)
	holds(t, c, runMeans(c, must(strewn.LoadGraph(c, path)), 0, 0), 1, 2)
}

func TestALoadedGraphServesUntilItsParametersAreAskedFor(t *testing.T) {
	c := newContext(t)
	ones := c.Parameter(c.Full(strewn.F32, []int{1, 64}, 1))
	captured := must(c.Capture(func(capture *strewn.Capture) error {
		table := capture.Parameter("table", ones)
		capture.Output("least", c.Min(c.Dropout(c.Embedding(table, capture.Input("ids", ids(c, 0))), 0.5), nil))
		return nil
	}))
	graph := must(strewn.LoadGraphBytes(c, must(captured.SaveBytes(c))))
	runs := func(least float64, keepsHistory bool) error {
		output := must(graph.Run(c, ids(c, 0)))[0]
		holds(t, c, output, least)
		equal(t, output.RequiresGrad(), keepsHistory)
		return nil
	}
	check(t, runs(1, false))
	equal(t, len(must(graph.Parameters(c))), 1)
	check(t, runs(0, true))
	check(t, c.NoGrad(func() error { return runs(1, false) }))
}

func TestRunningStatisticsChangeOnlyInTraining(t *testing.T) {
	c := newContext(t)
	graph := must(strewn.LoadGraph(c, exports+"normalized.onnx"))
	mean, batch := graph.Initializer(c, "norm.running_mean"), strewn.NewTensor(c, []float32{9, 19, 11, 21}, 2, 2)
	check(t, c.Fill(mean, 0))
	must(graph.Run(c, batch))
	check(t, graph.SetTrainable(c, "norm.bias", true))
	check(t, c.NoGrad(func() error { return errorOf(graph.Run(c, batch)) }))
	holds(t, c, mean, 0, 0)
	must(graph.Run(c, batch))
	holds(t, c, mean, 1, 2)
}
