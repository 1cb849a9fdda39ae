package strewn_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"strewn"
)

const goroutines, rounds = 32, 100

// together calls work for each round on each goroutine, with a scope of its own.
func together(t *testing.T, work func(c *strewn.Context, goroutine int) error) {
	var group sync.WaitGroup
	for i := 0; i < goroutines; i++ {
		group.Add(1)
		go func(goroutine int) {
			defer group.Done()
			for round := 0; round < rounds && !t.Failed(); round++ {
				if err := strewn.Scope(func(c *strewn.Context) error { return work(c, goroutine) }); err != nil {
					t.Error(err)
				}
			}
		}(i)
	}
	group.Wait()
}

func TestGoroutinesShareAModelAndEachGetsItsOwnError(t *testing.T) {
	owner := newContext(t)
	graph := newMeans(owner, owner.Parameter(newTable(owner)))
	together(t, func(c *strewn.Context, goroutine int) error {
		id := goroutine % 8
		outputs, err := graph.Run(c, strewn.NewTensor(c, []int{0, id}, 1, 2))
		if failure := new(strewn.Error); id >= 4 && errors.As(err, &failure) {
			equal(t, failure.Value, int64(id))
			return nil
		}
		if err == nil {
			holds(t, c, outputs[0], float64(id+1), float64(id+2))
		}
		return err
	})
}

func TestARunSeesTheOldWeightsOrTheNew(t *testing.T) {
	owner := newContext(t)
	graph := newMeans(owner, owner.Full(strewn.F32, []int{4, 2}, 0))
	together(t, func(c *strewn.Context, goroutine int) error {
		if goroutine%8 == 0 {
			return graph.SetInitializer(c, "table", c.Full(strewn.F32, []int{4, 2}, float64(goroutine)))
		}
		outputs, err := graph.Run(c, strewn.NewTensor(c, []int{0, 3}, 1, 2))
		if err != nil {
			return err
		}
		means, err := strewn.Values[int](c, outputs[0])
		if err == nil && (means[0] != means[1] || means[0]%8 != 0) {
			return fmt.Errorf("%v mixes two tables", means)
		}
		return err
	})
}

func TestGoroutinesThatShareAContextTakeTurns(t *testing.T) {
	shared := newContext(t)
	table := shared.Parameter(newTable(shared))
	together(t, func(_ *strewn.Context, goroutine int) error {
		return shared.Scope(func(c *strewn.Context) error {
			return c.Backward(c.Embedding(table, ids(c, goroutine%2)), nil)
		})
	})
	const each = goroutines * rounds / 2
	holds(t, shared, shared.PendingGrad(table), each, each, each, each, 0, 0, 0, 0)
}

func TestGoroutinesFillOneKeyMapAndOneArchive(t *testing.T) {
	owner := newContext(t)
	keys, archive := must(strewn.NewKeyMap(owner, strewn.KeysInteger)), must(strewn.NewArchive(owner, nil))
	together(t, func(c *strewn.Context, goroutine int) error {
		key := strewn.Integers{int64(goroutine)}
		if err := keys.Add(c, key); err != nil {
			return err
		}
		archive.Names()
		return archive.SetTensor(c, fmt.Sprint(goroutine), keys.Find(c, key))
	})
	equal(t, keys.RowCount(), goroutines+1)
	for name, row := range archive.Tensors(owner) {
		equal(t, fmt.Sprint(must(keys.Integers(owner, row))[0]), name)
	}
}

func TestClosingWhatOthersAreUsingNeverCrashes(t *testing.T) {
	owner, before := newContext(t), liveTensors()
	var mutex sync.Mutex
	shared := newTable(owner)
	together(t, func(c *strewn.Context, goroutine int) error {
		mutex.Lock()
		table := shared
		if goroutine%4 == 0 {
			shared = newTable(owner)
			defer table.Close()
		}
		mutex.Unlock()
		if rows := c.Take(table, ids(c, 3), 0); !errors.Is(rows.Err(), strewn.ErrClosed) {
			holds(t, c, rows, 7, 8)
		}
		return nil
	})
	shared.Close()
	equal(t, strewn.ReadMemoryStats().LiveTensors, before)
}

func TestACloseDuringACallWaitsForItsEnd(t *testing.T) {
	c, before := newContext(t), liveTensors()
	table := newTable(c)
	check(t, strewn.View(table, func(values []float32) {
		table.Close()
		equal(t, strewn.ReadMemoryStats().LiveTensors, before+1)
		equal(t, values[7], 8)
	}))
	equal(t, strewn.ReadMemoryStats().LiveTensors, before)
}
