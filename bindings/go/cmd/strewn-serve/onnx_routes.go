package main

import "strewn"

type question struct {
	Inputs map[string]any `json:"inputs"`
}

type prediction struct {
	Outputs map[string]any `json:"outputs"`
	Version int64          `json:"version"`
}

func (m *onnxModel) predict(r request, body question) (prediction, error) {
	reply := prediction{map[string]any{}, r.version}
	return reply, strewn.Scope(func(c *strewn.Context) error {
		inputs, err := m.readInputs(c, body.Inputs)
		if err != nil {
			return err
		}
		outputs, err := predictWith(c, m.graph, inputs)
		for i := 0; err == nil && i < len(outputs); i++ {
			reply.Outputs[m.outputs[i].Name], err = toJSON(c, outputs[i])
		}
		return err
	})
}

// predictWith runs a graph in serving mode: with no dropout, no change of statistics and no history.
func predictWith(c *strewn.Context, graph *strewn.Graph, inputs []*strewn.Tensor) (outputs []*strewn.Tensor, err error) {
	err = c.NoGrad(func() error {
		outputs, err = graph.Run(c, inputs...)
		return err
	})
	return outputs, err
}

type feedback struct {
	question
	Targets any `json:"targets"`
}

type lesson struct {
	Loss    float64 `json:"loss"` // before the step
	Version int64   `json:"version"`
}

func (m *onnxModel) learn(r request, body feedback) (reply lesson, err error) {
	err = strewn.Scope(func(c *strewn.Context) error {
		inputs, err := m.readInputs(c, body.Inputs)
		if err != nil {
			return err
		}
		// A replay drops out as the step did. Seeds lie far apart, since each draw advances one.
		if err := c.SetSeed(r.version << 20); err != nil {
			return err
		}
		reply.Loss, err = m.trainer.learn(c, inputs, body.Targets, r.publish)
		return err
	})
	reply.Version = r.version
	return reply, err
}

func (m *onnxModel) readInputs(c *strewn.Context, given map[string]any) ([]*strewn.Tensor, error) {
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

type declaration struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

type description struct {
	Inputs  []declaration `json:"inputs"`
	Outputs []declaration `json:"outputs"`
	Trained []string      `json:"trained"`
	Version int64         `json:"version"`
}

func (m *onnxModel) describe(r request) (description, error) {
	return description{declare(m.inputs), declare(m.outputs), m.trained, r.version}, nil
}

func declare(values []strewn.ValueInfo) []declaration {
	declared := make([]declaration, len(values))
	for i, value := range values {
		declared[i] = declaration{Name: value.Name, Shape: value.Shape}
		if value.DType != 0 {
			declared[i].DType = value.DType.String()
		}
	}
	return declared
}
