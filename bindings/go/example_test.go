package strewn_test

import (
	"errors"
	"fmt"
	"log"
	"sync"

	"strewn"
)

// Train a table of a million rows, in which a row holds the scores of three classes.
func Example() {
	c, err := strewn.NewContext()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	table := c.Parameter(c.Full(strewn.F32, []int{1_000_000, 3}, 0))
	defer table.Close()
	optimizer, err := strewn.NewOptimizer(c, strewn.Adagrad, []*strewn.Tensor{table}, strewn.LearningRate(1))
	if err != nil {
		log.Fatal(err)
	}
	defer optimizer.Close()

	users, classes := strewn.NewTensor(c, []int{7, 42, 999_999}), strewn.NewTensor(c, []int{2, 0, 1})
	for step := 0; step < 10; step++ {
		err := c.Scope(func(c *strewn.Context) error {
			return optimizer.Minimize(c, c.CrossEntropy(c.Embedding(table, users), classes, nil))
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(strewn.Values[int](c, c.Argmax(c.Embedding(table, users), 1)))
	// Output: [2 0 1] <nil>
}

func ExampleError() {
	err := strewn.Scope(func(c *strewn.Context) error {
		table := c.Full(strewn.F32, []int{4, 2}, 1)
		return c.Relu(c.Take(table, strewn.NewTensor(c, []int{1, 4}), 0)).Err()
	})
	fmt.Println(err)
	fmt.Println(errors.Is(err, strewn.ErrIndex))
	var failure *strewn.Error
	if errors.As(err, &failure) {
		fmt.Println(failure.Value, failure.Position, failure.Limit)
	}
	// Output:
	// take: indices[1] is 4, outside [-4, 4) for axis 0 of shape [4, 2]
	// true
	// 4 1 4
}

func ExampleContext_Keep() {
	var kept, dropped *strewn.Tensor
	err := strewn.Scope(func(c *strewn.Context) error {
		dropped = c.Range(strewn.F32, 0, 6, 1)
		kept = c.Reshape(dropped, 3, 2)
		c.Keep(kept)
		return kept.Err()
	})
	defer kept.Close()
	fmt.Println(kept, err, errors.Is(dropped.Err(), strewn.ErrClosed))
	// Output: f32[3 2] <nil> true
}

func ExampleContext_EmbeddingBag() {
	err := strewn.Scope(func(c *strewn.Context) error {
		table := strewn.NewTensor(c, []float32{1, 2, 3, 4, 5, 6, 7, 8}, 4, 2)
		words, starts := strewn.NewTensor(c, []int32{1, 2, 0, 3}), strewn.NewTensor(c, []int32{0, 2})
		means, err := strewn.Values[float32](c, c.EmbeddingBag(table, words, starts, nil, strewn.ReduceMean, strewn.PaddingIndex(0)))
		fmt.Println(means)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [4 5 7 8]
}

// A table grows with its key map, as new users arrive.
func ExampleContext_AddRows() {
	err := strewn.Scope(func(c *strewn.Context) error {
		users, err := strewn.NewKeyMap(c, strewn.KeysString)
		if err != nil {
			return err
		}
		tables := strewn.Tables{Tensors: []*strewn.Tensor{c.Full(strewn.F32, []int{users.RowCount(), 8}, 0)}, KeyMap: users}
		if tables.Tensors, err = c.AddRows(tables, strewn.Strings{"ana", "bo", "ana"}); err != nil {
			return err
		}
		rows, err := strewn.Values[int](c, users.Find(c, strewn.Strings{"bo", "a stranger"}))
		fmt.Println(tables.Tensors[0], rows)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: f32[3 8] [2 0]
}

// Many goroutines run one graph, each in a scope of its own.
func ExampleGraph_Run() {
	var model *strewn.Graph
	err := strewn.Scope(func(c *strewn.Context) (err error) {
		model, err = c.Capture(func(capture *strewn.Capture) error {
			prices := capture.Parameter("prices", strewn.NewTensor(c, []float32{10, 20, 30}))
			basket := capture.Input("basket", strewn.NewTensor(c, []int{0}))
			capture.Output("total", c.Sum(c.Take(prices, basket, 0), []int{0}))
			return nil
		})
		c.Keep(model)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	baskets := [][]int{{0, 1}, {2, 2, 2}, {5}}
	totals, failures := make([]float32, len(baskets)), make([]error, len(baskets))
	var group sync.WaitGroup
	for i := range baskets {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			failures[i] = strewn.Scope(func(c *strewn.Context) error {
				outputs, err := model.Run(c, strewn.NewTensor(c, baskets[i]))
				if err != nil {
					return err
				}
				return strewn.Read(c, outputs[0], totals[i:i+1])
			})
		}(i)
	}
	group.Wait()
	fmt.Println(totals[:2], failures[:2], errors.Is(failures[2], strewn.ErrIndex))
	// Output: [30 90] [<nil> <nil>] true
}
