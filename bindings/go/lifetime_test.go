package strewn_test

import (
	"errors"
	"runtime"
	"syscall"
	"testing"

	"strewn"
)

func TestUseAfterCloseIsAnErrorAndClosingTwiceIsHarmless(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(newTable(c))
	archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"table": table}))
	graph := newMeans(c, table)
	keys := must(strewn.NewKeyMap(c, strewn.KeysInteger))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, list(table)))
	for _, object := range []strewn.Object{table, archive, graph, keys, optimizer} {
		check(t, object.Close())
		check(t, object.Close())
	}
	for _, err := range []error{
		table.Err(),
		c.Take(table, ids(c, 0), 0).Err(),
		c.Concat(list(newTable(c), table), 0).Err(),
		c.Fill(table, 0),
		errorOf(strewn.Values[float32](c, table)),
		strewn.View(table, func([]float32) { t.Error("a closed tensor was lent") }),
		archive.Tensor(c, "table").Err(),
		errorOf(archive.SaveBytes(c, strewn.FormatNpz)),
		errorOf(graph.Run(c, ids(c, 0))),
		errorOf(graph.RunNamed(c, map[string]*strewn.Tensor{"ids": ids(c, 0)})),
		errorOf(graph.Parameters(c)),
		errorOf(graph.Plan(c)),
		keys.Find(c, strewn.Integers{1}).Err(),
		errorOf(keys.Integers(c, nil)),
		optimizer.Step(c),
	} {
		fails(t, err, strewn.ErrClosed)
	}
	equal(t, table.Shape(), nil)
	equal(t, archive.Len()+len(graph.Inputs())+keys.RowCount()+optimizer.GroupCount(), 0)
}

func TestNilAndZeroObjectsAreErrors(t *testing.T) {
	c := newContext(t)
	fails(t, c.Relu(nil).Err(), strewn.ErrArgument)
	fails(t, c.Relu(new(strewn.Tensor)).Err(), strewn.ErrClosed)
	fails(t, c.Concat(list(nil), 0).Err(), strewn.ErrArgument)
	fails(t, errorOf((*strewn.Graph)(nil).Run(c)), strewn.ErrArgument)
	fails(t, new(strewn.Optimizer).Step(c), strewn.ErrClosed)
	equal(t, (*strewn.Tensor)(nil).Size(), 0)
	check(t, (*strewn.Archive)(nil).Close())
	check(t, new(strewn.KeyMap).Close())
}

func TestTensorsOutliveTheirContextAndViewsTheirSource(t *testing.T) {
	first, second := newContext(t), newContext(t)
	table := newTable(first)
	column := first.Slice(table, 1, 0, 1, 1)
	table.Close()
	first.Close()
	first.Close()
	fails(t, newTable(first).Err(), strewn.ErrClosed)
	equal(t, first.Device(), "")
	holds(t, second, column, 1, 3, 5, 7)
}

func TestAScopeClosesAllButWhatItKeeps(t *testing.T) {
	c := newContext(t)
	var escaped *strewn.Context
	var dropped, keptOnce, keptTwice *strewn.Tensor
	check(t, c.Scope(func(outer *strewn.Context) error {
		check(t, outer.Scope(func(inner *strewn.Context) error {
			escaped, dropped, keptOnce, keptTwice = inner, newTable(inner), newTable(inner), newTable(inner)
			inner.Keep(keptOnce, keptTwice)
			return nil
		}))
		fails(t, dropped.Err(), strewn.ErrClosed)
		outer.Keep(keptTwice, keptTwice)
		return keptOnce.Err()
	}))
	fails(t, keptOnce.Err(), strewn.ErrClosed)
	fails(t, newTable(escaped).Err(), strewn.ErrClosed)
	holds(t, c, keptTwice, 1, 2, 3, 4, 5, 6, 7, 8)
}

func TestALargeScopeClosesAllButWhatItKeeps(t *testing.T) {
	c, before := newContext(t), liveTensors()
	var made []*strewn.Tensor
	check(t, c.Scope(func(c *strewn.Context) error {
		for i := 0; i < 1000; i++ {
			made = append(made, strewn.Scalar(c, i))
			if i%3 == 1 {
				made[i].Close()
			}
		}
		c.Keep(made[0], made[999])
		return nil
	}))
	equal(t, strewn.ReadMemoryStats().LiveTensors, before+2)
	holds(t, c, c.Stack(list(made[0], made[999]), 0), 0, 999)
}

func TestAScopeEndsOnAnErrorOrAPanic(t *testing.T) {
	before, stop := liveTensors(), errors.New("stop")
	fails(t, strewn.Scope(func(c *strewn.Context) error {
		newTable(c)
		return stop
	}), stop)
	defer func() {
		equal[any](t, recover(), stop)
		equal(t, strewn.ReadMemoryStats().LiveTensors, before)
	}()
	check(t, strewn.Scope(func(c *strewn.Context) error {
		newTable(c)
		panic(stop)
	}))
}

func TestTheCollectorClosesWhatIsDiscardedAndNothingElse(t *testing.T) {
	c, before := newContext(t), liveTensors()
	kept := newTable(c)
	must(strewn.NewOptimizer(c, strewn.Adam, list(c.Parameter(newTable(c)))))
	must(strewn.NewArchive(c, map[string]*strewn.Tensor{"table": newTable(c)}))
	newMeans(c, newTable(c))
	forgotten := must(strewn.NewContext())
	check(t, forgotten.Backward(forgotten.Embedding(forgotten.Parameter(newTable(c)), ids(c, 1)), nil))
	equal(t, liveTensors(), before+1)
	holds(t, c, kept, 1, 2, 3, 4, 5, 6, 7, 8)
}

func discardMebibytes(c *strewn.Context, count int) error {
	table, rows := c.Full(strewn.F32, []int{4, 256}, 1), c.Full(strewn.I32, []int{1024}, 3)
	for i := 0; i < count; i++ {
		if err := c.Take(table, rows, 0).Err(); err != nil {
			return err
		}
	}
	return nil
}

func TestDiscardedResultsKeepTheProcessUnder500MB(t *testing.T) {
	check(t, discardMebibytes(newContext(t), 5000))
	check(t, strewn.Scope(func(c *strewn.Context) error { return discardMebibytes(c, 5000) }))

	var usage syscall.Rusage
	check(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	peak := int64(usage.Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	t.Logf("the peak was %d MB", peak/1e6)
	if peak >= 500e6 {
		t.Fail()
	}
}

func TestTheMemoryLimitCollectsBeforeItFails(t *testing.T) {
	c := newContext(t)
	strewn.TrimMemory()
	check(t, strewn.SetMemoryLimit(16<<20))
	t.Cleanup(func() { check(t, strewn.SetMemoryLimit(0)) })
	equal(t, strewn.MemoryLimit(), 16<<20)
	check(t, discardMebibytes(c, 100))
	fails(t, c.Full(strewn.U8, []int{32 << 20}, 0).Err(), strewn.ErrMemory)
}

func TestWhatAScopeGaveToAnObjectStaysWithThatObject(t *testing.T) {
	c := newContext(t)
	graph, archive := newMeans(c, c.Full(strewn.F32, []int{4, 2}, 0)), must(strewn.NewArchive(c, nil))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, list(c.Parameter(newTable(c)))))
	check(t, strewn.Scope(func(c *strewn.Context) error {
		table := c.Parameter(newTable(c))
		check(t, graph.SetInitializer(c, "table", table))
		check(t, graph.SetKeyMap(c, "words", must(strewn.NewKeyMap(c, strewn.KeysString))))
		check(t, archive.SetTensor(c, "table", table))
		return optimizer.AddGroup(c, strewn.SGD, list(table), strewn.LearningRate(1))
	}))
	must(graph.Step(c, optimizer, strewn.NewTensor(c, []int{0, 0}, 1, 2)))
	holds(t, c, runMeans(c, graph, 0, 0), 0, 1)
	holds(t, c, archive.Tensor(c, "table"), 1, 2, 3, 4, 5, 6, 7, 8)
	equal(t, must(graph.KeyMap(c, "words")).RowCount(), 1)
}

func TestWhatScopesKeepAndTheProgramDiscardsIsCollected(t *testing.T) {
	strewn.TrimMemory()
	strewn.ResetPeakMemory()
	for i := 0; i < 100; i++ {
		check(t, strewn.Scope(func(c *strewn.Context) error {
			c.Keep(c.Full(strewn.U8, []int{4 << 20}, 1))
			return nil
		}))
	}
	if peak := strewn.ReadMemoryStats().PeakBytes; peak > 250<<20 {
		t.Errorf("%d of 400 MiB were live at once", peak>>20)
	}
}
