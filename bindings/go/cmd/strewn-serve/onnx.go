package main

import (
	"fmt"

	"strewn"
)

var onnxKind = kind{
	name: "ONNX model",
	routes: map[string]route{
		"/model":    get((*onnxModel).describe),
		"/predict":  post(reads, (*onnxModel).predict),
		"/feedback": post(changes, (*onnxModel).learn),
	},
	load:        loadONNX,
	fingerprint: fingerprintONNX,
}

// An onnxModel is a loaded graph, with a trainer for its weights.
type onnxModel struct {
	onnxSettings
	graph           *strewn.Graph
	trainer         *trainer
	inputs, outputs []strewn.ValueInfo
	learnedEarlier  []string // weights that a checkpoint brought, which -train may now leave out
}

func loadONNX(s settings, checkpoint *strewn.Archive) (model, error) {
	m := &onnxModel{onnxSettings: s.onnx}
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
		if m.trained == nil {
			m.trained = weightNames(c, m.graph)
		}
		if m.trainer, err = newTrainer(c, m.graph, m.onnxSettings); err != nil {
			return err
		}
		if checkpoint != nil {
			if err := m.resume(c, checkpoint); err != nil {
				return err
			}
		}
		if _, err := m.graph.Plan(c); err != nil { // so that no request waits for it
			return err
		}
		c.Keep(m.objects()...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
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

func (m *onnxModel) objects() []strewn.Object {
	return []strewn.Object{m.graph, m.trainer.learner, m.trainer.optimizer}
}

func (m *onnxModel) close() {
	for _, object := range m.objects() {
		object.Close()
	}
}
