package main

import (
	"fmt"
	"strings"

	"strewn"
)

// A model is a loaded graph, with an optimizer for its weights.
type model struct {
	graph           *strewn.Graph
	optimizer       *strewn.Optimizer // nil if there is nothing to train
	inputs, outputs []strewn.ValueInfo
	trained         []string
	allowNegative   bool
	unsaved         bool
}

func loadModel(s settings) (*model, error) {
	m := &model{trained: s.trained, allowNegative: s.allowNegative}
	err := strewn.Scope(func(c *strewn.Context) (err error) {
		if m.graph, err = strewn.LoadGraph(c, s.modelPath); err != nil {
			return err
		}
		if m.inputs, m.outputs = m.graph.Inputs(), m.graph.Outputs(); len(m.outputs) == 0 {
			return fmt.Errorf("%s has no output", s.modelPath)
		}
		if err := m.prepareTraining(c, s); err != nil {
			return err
		}
		if err := m.graph.SetSchedule(c, strewn.ScheduleInOrder); err != nil {
			return err
		}
		if _, err := m.graph.Plan(c); err != nil { // so that no request waits for it
			return err
		}
		c.Keep(m.graph, m.optimizer)
		return nil
	})
	return m, err
}

func (m *model) prepareTraining(c *strewn.Context, s settings) (err error) {
	if m.trained == nil {
		m.trained = weightNames(c, m.graph)
	}
	parameters := make([]*strewn.Tensor, len(m.trained))
	for i, name := range m.trained {
		if err := m.graph.SetTrainable(c, name, true); err != nil {
			return fmt.Errorf("cannot train %q: %w", name, err)
		}
		parameters[i] = m.graph.Initializer(c, name)
	}
	if len(parameters) > 0 {
		m.optimizer, err = strewn.NewOptimizer(c, s.algorithm, parameters, strewn.LearningRate(s.learningRate))
	}
	return err
}

// weightNames leaves out what PyTorch would not train: scalar constants, and BatchNorm's statistics.
func weightNames(c *strewn.Context, graph *strewn.Graph) []string {
	names := []string{}
	for _, name := range graph.InitializerNames() {
		tensor := graph.Initializer(c, name)
		isStatistic := strings.HasSuffix(name, "running_mean") || strings.HasSuffix(name, "running_var")
		if tensor.DType().IsFloat() && tensor.NDim() > 0 && !isStatistic {
			names = append(names, name)
		}
	}
	return names
}

func (m *model) close() {
	m.optimizer.Close()
	m.graph.Close()
}

func (m *model) run(c *strewn.Context, given map[string]any) ([]*strewn.Tensor, error) {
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
	return m.graph.Run(c, inputs...)
}

func (m *model) step(c *strewn.Context) error {
	err := m.optimizer.Step(c)
	m.unsaved = m.unsaved || err == nil
	return err
}

func (m *model) save(path string) error {
	err := strewn.Scope(func(c *strewn.Context) error { return m.graph.Save(c, path) })
	m.unsaved = m.unsaved && err != nil
	return err
}
