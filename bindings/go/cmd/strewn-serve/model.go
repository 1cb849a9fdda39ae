package main

import (
	"fmt"

	"strewn"
)

// A model is a loaded graph, with a trainer for its weights.
type model struct {
	graph           *strewn.Graph
	trainer         *trainer
	inputs, outputs []strewn.ValueInfo
	allowNegative   bool
}

func loadModel(s settings) (*model, error) {
	m := &model{allowNegative: s.allowNegative}
	err := strewn.Scope(func(c *strewn.Context) (err error) {
		if m.graph, err = strewn.LoadGraph(c, s.modelPath); err != nil {
			return err
		}
		if m.inputs, m.outputs = m.graph.Inputs(), m.graph.Outputs(); len(m.outputs) == 0 {
			return fmt.Errorf("%s has no output", s.modelPath)
		}
		if err := m.graph.SetSchedule(c, strewn.ScheduleInOrder); err != nil {
			return err
		}
		if s.trained == nil {
			s.trained = weightNames(c, m.graph)
		}
		if m.trainer, err = newTrainer(c, m.graph, s); err != nil {
			return err
		}
		if _, err := m.graph.Plan(c); err != nil { // so that no request waits for it
			return err
		}
		c.Keep(m.objects()...)
		return nil
	})
	return m, err
}

// weightNames leaves out what PyTorch would not train: scalar constants, and BatchNorm's statistics.
func weightNames(c *strewn.Context, graph *strewn.Graph) []string {
	names, statistics := []string{}, findStatistics(graph)
	for _, name := range graph.InitializerNames() {
		tensor := graph.Initializer(c, name)
		if tensor.DType().IsFloat() && tensor.NDim() > 0 && !statistics.has(name) && !isNamedAsStatistic(name) {
			names = append(names, name)
		}
	}
	return names
}

func (m *model) objects() []strewn.Object {
	return []strewn.Object{m.graph, m.trainer.learner, m.trainer.optimizer}
}

func (m *model) close() {
	for _, object := range m.objects() {
		object.Close()
	}
}

func (m *model) save(path string) error {
	return strewn.Scope(func(c *strewn.Context) error { return m.graph.Save(c, path) })
}

func (m *model) readInputs(c *strewn.Context, given map[string]any) ([]*strewn.Tensor, error) {
	inputs, names := make([]*strewn.Tensor, len(m.inputs)), make([]string, len(m.inputs))
	for i, input := range m.inputs {
		value, found := given[input.Name]
		if !found {
			return nil, badRequest("the input %q is missing", input.Name)
		}
		var err error
		if inputs[i], err = fromJSON(c, input.Name, value, input.DType, m.allowNegative); err != nil {
			return nil, err
		}
		names[i] = input.Name
	}
	if len(given) > len(inputs) {
		return nil, badRequest("the model takes only the inputs %q", names)
	}
	return inputs, nil
}

// predictWith runs a graph in serving mode: with no dropout, no change of statistics and no history.
func predictWith(c *strewn.Context, graph *strewn.Graph, inputs []*strewn.Tensor) (outputs []*strewn.Tensor, err error) {
	err = c.NoGrad(func() error {
		outputs, err = graph.Run(c, inputs...)
		return err
	})
	return outputs, err
}
