package strewn_test

import (
	"errors"
	"math"
	"testing"

	"strewn"
)

func TestGradientsArePendingInOneContext(t *testing.T) {
	c, other := newContext(t), newContext(t)
	table := c.Parameter(newTable(c))
	check(t, c.Backward(c.Embedding(table, ids(c, 2, 2)), nil))
	holds(t, c, c.PendingGrad(table), 0, 0, 0, 0, 2, 2, 0, 0)
	equal(t, other.PendingGrad(table), nil)
	check(t, c.ClearGrad(nil))
	equal(t, c.PendingGrad(table), nil)
}

func TestGradGivesSecondDerivatives(t *testing.T) {
	c := newContext(t)
	x := c.Parameter(strewn.Scalar(c, 3.0))
	slope := c.Grad(c.Multiply(c.Square(x), x), list(x), nil, strewn.Differentiable(true))[0]
	holds(t, c, slope, 27)
	holds(t, c, c.Grad(slope, list(x), nil)[0], 18)
}

func TestNoGradRecordsNothingMeanwhile(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(newTable(c))
	fails(t, c.NoGrad(func() error { return c.Backward(c.Relu(table), nil) }), strewn.ErrAutograd)
	equal(t, c.Relu(table).RequiresGrad(), true)
	fails(t, c.Parameter(ids(c, 1)).Err(), strewn.ErrDType)
}

func TestGroupsHaveTheirOwnRatesAndShareAClipNorm(t *testing.T) {
	c := newContext(t)
	a, b := c.Parameter(strewn.Scalar(c, 3.0)), c.Parameter(strewn.Scalar(c, 4.0))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, list(a), strewn.LearningRate(1)))
	check(t, optimizer.AddGroup(c, strewn.SGD, list(b)))
	check(t, optimizer.SetLearningRate(c, 1, 2))
	check(t, optimizer.SetClipNorm(c, 1))
	equal(t, optimizer.GroupCount(), 2)
	equal(t, optimizer.LearningRate(1), 2)
	check(t, optimizer.Minimize(c, c.Multiply(a, b))) // the gradient (4, 3) is clipped to (0.8, 0.6)
	holds(t, c, c.Stack(list(a, b), 0), 2.2, 2.8)
}

func TestEachOptimizerOptionSetsItsOwnField(t *testing.T) {
	type options = []strewn.OptimizerOption
	// Two steps at rate 1 from 0, with the gradients 3 and 4.
	for _, test := range []struct {
		algorithm strewn.Algorithm
		options   options
		want      float64
	}{
		{strewn.SGD, options{strewn.Momentum(0.5)}, -8.5},
		{strewn.SGD, options{strewn.Momentum(0.5), strewn.Nesterov(true)}, -11.25},
		{strewn.SGD, options{strewn.ClipValue(3.5)}, -6.5},
		{strewn.Adagrad, options{strewn.InitialAccumulator(11)}, -1.337487},
		{strewn.RowwiseAdagrad, options{strewn.Epsilon(1)}, -1.416667},
		{strewn.Adam, options{strewn.Beta1(0), strewn.Beta2(0.5)}, -2.082004},
		{strewn.AdamW, options{strewn.Beta1(0), strewn.Beta2(0), strewn.WeightDecay(0.5)}, -1.5},
	} {
		c := newContext(t)
		table := c.Parameter(c.Full(strewn.F32, []int{1, 1}, 0))
		optimizer := must(strewn.NewOptimizer(c, test.algorithm, list(table), append(test.options, strewn.LearningRate(1))...))
		for _, gradient := range []float32{3, 4} {
			check(t, optimizer.Minimize(c, c.Multiply(table, strewn.Scalar(c, gradient))))
		}
		holds(t, c, table, test.want)
	}
}

func TestTrainingResumesFromACheckpoint(t *testing.T) {
	c := newContext(t)
	start := func(table *strewn.Tensor) (*strewn.Optimizer, func()) {
		optimizer := must(strewn.NewOptimizer(c, strewn.Adam, list(c.Parameter(table)), strewn.LearningRate(0.5)))
		return optimizer, func() { check(t, optimizer.Minimize(c, c.Square(c.Embedding(table, ids(c, 1))))) }
	}
	table := newTable(c)
	optimizer, step := start(table)
	step()
	archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"table": table}))
	check(t, optimizer.SaveState(c, archive, "adam."))
	loaded := must(strewn.LoadArchiveBytes(c, must(archive.SaveBytes(c, strewn.FormatSafetensors))))
	step()

	resumed := loaded.Tensor(c, "table")
	optimizer, step = start(resumed)
	check(t, optimizer.LoadState(c, loaded, "adam."))
	step()
	equal(t, must(strewn.Values[float32](c, resumed)), must(strewn.Values[float32](c, table)))
}

func TestAStepAppliesTheGradientsOfOtherGoroutinesAndEndedScopes(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(c.Full(strewn.F32, []int{2, 1}, 0))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, list(table), strewn.LearningRate(1)))
	together(t, func(c *strewn.Context, _ int) error { return c.Backward(c.Embedding(table, ids(c, 1)), nil) })
	check(t, optimizer.Step(c))
	holds(t, c, table, 0, -goroutines*rounds)
}

func TestABadBatchFailsItsStepAndTheNextOneWorks(t *testing.T) {
	c := newContext(t)
	a, b := c.Parameter(strewn.Scalar(c, 1.0)), c.Parameter(strewn.Scalar(c, 2.0))
	optimizer := must(strewn.NewOptimizer(c, strewn.SGD, list(a, b), strewn.LearningRate(1)))
	train := func(x float64) error { return optimizer.Minimize(c, c.Add(a, c.Multiply(b, strewn.Scalar(c, x)))) }
	for _, x := range []float64{math.NaN(), math.Inf(1)} {
		err, failure := train(x), new(strewn.Error)
		fails(t, err, strewn.ErrAutograd)
		equal(t, errors.As(err, &failure), true)
		equal(t, []int64{failure.Value, failure.Position}, []int64{0, 1})
	}
	check(t, train(3))
	holds(t, c, c.Stack(list(a, b), 0), 0, -1)
}

func TestAnOptimizerRefusesAReplacedTableAndOtherSettings(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(newTable(c))
	graph, optimizer := newMeans(c, table), must(strewn.NewOptimizer(c, strewn.Adam, list(table), strewn.Beta1(0.5)))
	archive := must(strewn.NewArchive(c, nil))
	check(t, optimizer.SaveState(c, archive, ""))
	other := must(strewn.NewOptimizer(c, strewn.Adam, list(table), strewn.Beta1(0.6)))
	fails(t, other.LoadState(c, archive, ""), strewn.ErrFormat)
	check(t, graph.SetInitializer(c, "table", c.Parameter(newTable(c))))
	fails(t, optimizer.Minimize(c, runMeans(c, graph, 0, 1)), strewn.ErrAutograd)
}
