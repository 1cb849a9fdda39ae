package main

import "strewn"

type workload struct {
	table, offsets, gradient, values *strewn.Tensor
	optimizer                        *strewn.Optimizer
	rows, width, count               int
	allIDs                           []int32
	ownTable, ownValues              []float32
}

func loadWorkload(c *strewn.Context, path string) (*workload, error) {
	archive, err := strewn.LoadArchive(c, path)
	if err != nil {
		return nil, err
	}
	tensors := archive.Tensors(c)
	// While it is open, a step would keep the old rows for it.
	if err = archive.Close(); err != nil {
		return nil, err
	}
	w := &workload{table: tensors["table"], offsets: tensors["offsets"], gradient: tensors["gradient"], values: tensors["values"]}
	if w.allIDs, err = strewn.Values[int32](c, tensors["ids"]); err != nil {
		return nil, err
	}
	w.rows, w.width, w.count = w.table.Shape()[0], w.table.Shape()[1], tensors["ids"].Shape()[1]
	if w.gradient != nil {
		w.optimizer, err = strewn.NewOptimizer(c, strewn.Adagrad, []*strewn.Tensor{c.Parameter(w.table)}, strewn.LearningRate(0.01))
		return w, err
	}
	if w.ownTable, err = strewn.Values[float32](c, w.table); err != nil {
		return nil, err
	}
	w.ownValues, err = strewn.Values[float32](c, w.values)
	return w, err
}

// ids returns the set for call number n.
func (w *workload) ids(n int) []int32 { return w.allIDs[n*w.count%len(w.allIDs):][:w.count] }

// A result is one or the other.
type result struct {
	tensor *strewn.Tensor
	slice  []float32
}

type call func(c *strewn.Context, w *workload, ids []int32) (result, error)

var calls = map[string]call{
	"step":            step,
	"gather":          gather,
	"gather_read":     gatherRead,
	"gather_own":      gatherOwn,
	"scatter_add":     scatterAdd,
	"scatter_add_own": scatterAddOwn,
}

func step(c *strewn.Context, w *workload, ids []int32) (result, error) {
	bags := c.EmbeddingBag(w.table, strewn.NewTensor(c, ids), w.offsets, nil, strewn.ReduceSum)
	if err := c.Backward(bags, w.gradient); err != nil {
		return result{}, err
	}
	return result{tensor: bags}, w.optimizer.Step(c)
}

func gather(c *strewn.Context, w *workload, ids []int32) (result, error) {
	rows := c.Take(w.table, strewn.NewTensor(c, ids), 0)
	return result{tensor: rows}, rows.Err()
}

func gatherRead(c *strewn.Context, w *workload, ids []int32) (result, error) {
	rows, err := strewn.Values[float32](c, c.Take(w.table, strewn.NewTensor(c, ids), 0))
	return result{slice: rows}, err
}

func gatherOwn(_ *strewn.Context, w *workload, ids []int32) (result, error) {
	width := w.width
	rows := make([]float32, len(ids)*width)
	for i, id := range ids {
		copy(rows[i*width:][:width], w.ownTable[int(id)*width:])
	}
	return result{slice: rows}, nil
}

func scatterAdd(c *strewn.Context, w *workload, ids []int32) (result, error) {
	sums := c.UnsortedSegmentReduce(w.values, strewn.NewTensor(c, ids), w.rows, strewn.ReduceSum)
	return result{tensor: sums}, sums.Err()
}

func scatterAddOwn(_ *strewn.Context, w *workload, ids []int32) (result, error) {
	width := w.width
	sums := make([]float32, w.rows*width)
	for i, id := range ids {
		sum := sums[int(id)*width:][:width]
		for j, value := range w.ownValues[i*width:][:width] {
			sum[j] += value
		}
	}
	return result{slice: sums}, nil
}
