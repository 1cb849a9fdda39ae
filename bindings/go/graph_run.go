package strewn

import (
	"time"

	"strewn/internal/raw"
)

// execute is never tried twice, since a failed run may have changed state in place.
func (g *Graph) execute(c *Context, function string, held operands, inputs []*Tensor, body func(context raw.Context, slots *raw.Tensor, count int64) raw.Status) ([]*Tensor, error) {
	outputs := newTensorList(property(g.held(), func() int { return int(raw.GraphOutputCount(g.native())) }))
	collected, err := c.callOnce(function, held.list("inputs", inputs, len(inputs)), func(context raw.Context) raw.Status {
		return outputs.fill(func(slots *raw.Tensor) raw.Status { return body(context, slots, int64(len(outputs.tensors))) })
	}, outputs.handles)
	if collected {
		collectIfGrown()
	}
	return valid(outputs.tensors, err)
}

// Run takes inputs in the order of [Graph.Inputs], and returns outputs in that of [Graph.Outputs].
// Indices count from [Graph.IndexBase].
//
// While the context records and an initializer is trainable, the run trains: it drops out, updates
// running statistics, and gives outputs with gradients. To serve such a graph, turn recording off.
func (g *Graph) Run(c *Context, inputs ...*Tensor) ([]*Tensor, error) {
	return g.execute(c, "graph_run", operands{g.running()}, inputs, func(context raw.Context, slots *raw.Tensor, count int64) raw.Status {
		return raw.GraphRun(context, g.native(), natives(inputs), int64(len(inputs)), slots, count)
	})
}

// RunNamed is [Graph.Run] with inputs and outputs by name.
func (g *Graph) RunNamed(c *Context, inputs map[string]*Tensor) (map[string]*Tensor, error) {
	inputNames, outputNames := g.names(raw.GraphInputName), g.names(raw.GraphOutputName)
	ordered, known := make([]*Tensor, len(inputNames)), map[string]bool{}
	for i, name := range inputNames {
		if ordered[i], known[name] = inputs[name], true; ordered[i] == nil {
			return nil, refusal(ErrArgument, "graph_run", name, "is missing from the inputs")
		}
	}
	for name := range inputs {
		if !known[name] && outputNames != nil {
			return nil, refusal(ErrArgument, "graph_run", name, "is no input of the graph")
		}
	}
	outputs, err := g.Run(c, ordered...)
	if err != nil {
		return nil, err
	}
	named := make(map[string]*Tensor, len(outputs))
	for i, name := range outputNames {
		named[name] = outputs[i]
	}
	return named, nil
}

// Step is a whole training step: a run, the gradients of the loss, and a step of an optimizer
// of [Graph.Parameters]. After a failure no parameter has changed.
func (g *Graph) Step(c *Context, optimizer *Optimizer, inputs ...*Tensor) ([]*Tensor, error) {
	return g.execute(c, "graph_step", operands{g.running(), optimizer.held()}, inputs, func(context raw.Context, slots *raw.Tensor, count int64) raw.Status {
		return raw.GraphStep(context, g.native(), optimizer.native(), natives(inputs), int64(len(inputs)), slots, count)
	})
}

// A Schedule says how a batch's tiles run on the CPU. The results have the same bits.
type Schedule int

// The schedules.
const (
	ScheduleAutomatic  Schedule = raw.SCHEDULE_AUTOMATIC // side by side if the batch is large enough
	ScheduleInOrder    Schedule = raw.SCHEDULE_IN_ORDER  // suits a server with a request for each core
	ScheduleSideBySide Schedule = raw.SCHEDULE_SIDE_BY_SIDE
)

// SetSchedule replaces ScheduleAutomatic, which a graph starts with.
func (g *Graph) SetSchedule(c *Context, schedule Schedule) error {
	return c.call("graph_set_schedule", operands{g.held()}, func(context raw.Context) raw.Status {
		return raw.GraphSetSchedule(context, g.native(), int64(schedule))
	})
}

// Plan returns the nodes that would now run on this context, after the rewrites. It also moves that
// work ahead of the first run.
func (g *Graph) Plan(c *Context) ([]Node, error) {
	plan, err := makeGraph(c, "graph_plan", operands{g.running()}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphPlan(context, g.native(), out)
	})
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	return plan.Nodes(), nil
}

// A Timing is how long a node of the plan took.
type Timing struct {
	Node     Node
	Duration time.Duration
}

// Profile runs the graph once, in order, and times each node of its plan.
func (g *Graph) Profile(c *Context, inputs ...*Tensor) ([]Timing, error) {
	nodes, err := g.Plan(c)
	if err != nil {
		return nil, err
	}
	seconds := make([]float64, len(nodes))
	_, err = c.callOnce("graph_profile", operands{g.running()}.list("inputs", inputs, len(inputs)), func(context raw.Context) raw.Status {
		return raw.GraphProfile(context, g.native(), natives(inputs), int64(len(inputs)), seconds, int64(len(seconds)))
	}, nil)
	timings := make([]Timing, len(nodes))
	for i, node := range nodes {
		timings[i] = Timing{node, time.Duration(seconds[i] * float64(time.Second))}
	}
	return valid(timings, err)
}
