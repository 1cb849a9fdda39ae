package main

import (
	"errors"
	"fmt"
	"net/http"

	"strewn"
)

// A trainer takes steps on a graph that is being served. A batch that it refuses leaves no trace.
type trainer struct {
	served     *strewn.Graph
	learner    *strewn.Graph     // runs in training mode, on the same weights
	optimizer  *strewn.Optimizer // nil if there are no weights
	weights    []string
	statistics statistics
	loss       lossFunction
	maxLoss    float64

	undone int   // how many steps were taken back
	damage error // set if one could not be
}

func newTrainer(c *strewn.Context, graph *strewn.Graph, s onnxSettings) (t *trainer, err error) {
	t = &trainer{served: graph, weights: s.trained, statistics: findStatistics(graph), loss: losses[s.lossName], maxLoss: s.maxLoss}
	if len(t.weights) == 0 {
		return t, nil
	}
	parameters := make([]*strewn.Tensor, len(t.weights))
	for i, name := range t.weights {
		if err := graph.SetTrainable(c, name, true); err != nil {
			return nil, fmt.Errorf("cannot train %q: %w", name, err)
		}
		parameters[i] = graph.Initializer(c, name)
	}
	if t.learner, err = t.statistics.separate(c, graph); err != nil {
		return nil, err
	}
	if t.optimizer, err = strewn.NewOptimizer(c, algorithms[s.optimizerName], parameters, strewn.LearningRate(s.learningRate)); err != nil {
		return nil, err
	}
	return t, t.optimizer.SetClipNorm(c, s.clipNorm)
}

// A trial is a feedback's tensors, with what the model made of them before the step.
type trial struct {
	inputs  []*strewn.Tensor
	targets *strewn.Tensor
	score   score
}

// learn takes one step, and returns the loss before it. All that changes the served graph happens
// within a call of publish.
func (t *trainer) learn(c *strewn.Context, inputs []*strewn.Tensor, targets any, publish func(change func() error) error) (float64, error) {
	switch {
	case t.optimizer == nil:
		return 0, refuse(http.StatusConflict, "the model has no weights to train")
	case t.damage != nil:
		return 0, t.damage
	}
	defer c.ClearGrad(nil) // or the next step would apply what a failure has left pending
	batch, err := t.backward(c, inputs, targets)
	if err != nil {
		return 0, err
	}
	before, err := t.snapshot(c, t.changedByStep())
	if err != nil {
		return 0, err
	}
	return batch.score.loss, publish(func() error {
		if err := t.step(c); err != nil {
			return err
		}
		err := t.finishAndCheck(c, batch)
		if err != nil {
			t.undone++
			if failure := t.restore(c, before); failure != nil {
				t.damage = refuse(http.StatusInternalServerError, "a bad step could not be taken back, so restart the server or reload the model: %v", failure)
				return t.damage
			}
		}
		return err
	})
}

func (t *trainer) backward(c *strewn.Context, inputs []*strewn.Tensor, targets any) (batch trial, err error) {
	batch.inputs = inputs
	if err := copyInitializers(c, t.learner, t.statistics.names(), t.served.Initializer); err != nil {
		return batch, err
	}
	outputs, err := t.learner.Run(c, inputs...)
	if err != nil {
		return batch, err
	}
	if outputs[0].Size() == 0 {
		return batch, badRequest("the batch is empty")
	}
	if batch.targets, err = t.loss.readTargets(c, outputs[0], targets); err != nil {
		return batch, err
	}
	loss := t.loss.compute(c, outputs[0], batch.targets)
	if batch.score, err = scoreOf(c, outputs, loss); err != nil {
		return batch, err
	}
	if !t.allows(batch.score.loss) {
		return batch, badRequest("the loss is %.3g, and -max-loss is %g: a target or an input is far out of range", batch.score.loss, t.maxLoss)
	}
	if err := t.statistics.checkChange(c, t.served, t.learner); err != nil {
		return batch, err
	}
	return batch, c.Backward(loss, nil)
}

func (t *trainer) allows(loss float64) bool { return isFinite(loss) && loss <= t.maxLoss }

func (t *trainer) step(c *strewn.Context) error {
	err := t.optimizer.Step(c)
	if failure := new(strewn.Error); errors.As(err, &failure) && failure.Kind == strewn.ErrAutograd && failure.Position >= 0 {
		return badRequest("the gradient of %q is not finite, or would make it overflow", t.weights[failure.Position])
	}
	return err
}

// finishAndCheck predicts the batch again. Even a small step can take a weight to where the model has no
// value, as under a square root, and a high learning rate can throw it anywhere.
func (t *trainer) finishAndCheck(c *strewn.Context, batch trial) error {
	if err := copyInitializers(c, t.served, t.statistics.names(), t.learner.Initializer); err != nil {
		return err
	}
	outputs, err := predictWith(c, t.served, batch.inputs)
	if err != nil {
		return err
	}
	after, err := scoreOf(c, outputs, t.loss.compute(c, outputs[0], batch.targets))
	switch {
	case err != nil:
		return err
	case after.nonFinite > batch.score.nonFinite:
		return badRequest("the step would make the model give NaN or infinity")
	case !t.allows(after.loss):
		return badRequest("the step would raise the loss from %.3g to %.3g, and -max-loss is %g", batch.score.loss, after.loss, t.maxLoss)
	}
	return nil
}

func (t *trainer) changedByStep() []string { return append(t.statistics.names(), t.weights...) }

func copyInitializers(c *strewn.Context, to *strewn.Graph, names []string, from func(c *strewn.Context, name string) *strewn.Tensor) error {
	return c.NoGrad(func() (err error) {
		for i := 0; err == nil && i < len(names); i++ {
			err = c.CopyInto(to.Initializer(c, names[i]), from(c, names[i]))
		}
		return err
	})
}

type score struct {
	loss      float64
	nonFinite int // elements of the outputs, which a mask may set to -infinity on purpose
}

func scoreOf(c *strewn.Context, outputs []*strewn.Tensor, loss *strewn.Tensor) (s score, err error) {
	for _, output := range outputs {
		values, err := strewn.Values[float64](c, output)
		if err != nil {
			return s, err
		}
		for _, value := range values {
			if !isFinite(value) {
				s.nonFinite++
			}
		}
	}
	s.loss, err = strewn.Item[float64](c, loss)
	return s, err
}
