package strewn

import (
	"sync"

	"strewn/internal/raw"
)

// A Graph is a list of operator calls with named inputs, outputs and initializers, which are its
// weights and constants. It comes from an ONNX file or from [Context.Capture].
//
// It is safe for use by many goroutines, each with its own context. A run sees whole steps.
type Graph struct {
	handle
	// For the few changes that the library does not guard. They are apart so that a change which waits
	// for a save does not hold up the runs behind it. A call that needs both takes notes first.
	notes sync.RWMutex // metadata, key maps and what is trainable, which a save or a copy reads
	runs  sync.RWMutex
}

func (g *Graph) base() *handle {
	if g == nil {
		return nil
	}
	return &g.handle
}

func (g *Graph) held() operand { return required("graph", g.base()) }

func (g *Graph) under(lock func() sync.Locker) operand {
	held := g.held()
	if g != nil {
		held.lock = lock()
	}
	return held
}

func (g *Graph) running() operand { return g.under(func() sync.Locker { return g.runs.RLocker() }) }
func (g *Graph) stopped() operand { return g.under(func() sync.Locker { return &g.runs }) }
func (g *Graph) read() operand    { return g.under(func() sync.Locker { return g.notes.RLocker() }) }
func (g *Graph) changed() operand { return g.under(func() sync.Locker { return &g.notes }) }

func (g *Graph) native() raw.Graph { return raw.Graph(g.base().native()) }

func makeGraph(c *Context, function string, held operands, body func(raw.Context, *raw.Graph) raw.Status) (*Graph, error) {
	g := &Graph{handle: handle{kind: graphKind}}
	return valid(g, c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.Graph)(&g.pointer))
	}, &g.handle))
}

// Close gives up the graph. Runs in progress finish. The error is always nil.
func (g *Graph) Close() error { return g.base().close() }

// Copy returns a graph with initializers of its own on the context's device, which can be trained
// while the original serves. Read-only ones are shared until they are made trainable.
func (g *Graph) Copy(c *Context) (*Graph, error) {
	return makeGraph(c, "graph_copy", operands{g.read()}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphCopy(context, g.native(), out)
	})
}

// WithPaddingRow returns a graph that shares the initializers of an export, and whose lookups give
// that row of the table no gradient. The row counts from 0, and is -1 for none.
func (g *Graph) WithPaddingRow(c *Context, table string, row int) (*Graph, error) {
	return makeGraph(c, "graph_with_padding_row", operands{g.read(), text("table", table)}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphWithPaddingRow(context, g.native(), raw.NewText(table), int64(row), out)
	})
}

// WithTied is like [Graph.WithPaddingRow], and puts the initializer source, or its transpose, in the
// place of name.
func (g *Graph) WithTied(c *Context, name, source string) (*Graph, error) {
	return makeGraph(c, "graph_with_tied", operands{g.read(), text("name", name), text("source", source)}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphWithTied(context, g.native(), raw.NewText(name), raw.NewText(source), out)
	})
}

// WithUntied is like [Graph.WithPaddingRow], and gives a tied weight an initializer of its own.
func (g *Graph) WithUntied(c *Context, name string) (*Graph, error) {
	return makeGraph(c, "graph_with_untied", operands{g.read(), text("name", name)}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphWithUntied(context, g.native(), raw.NewText(name), out)
	})
}

// Move brings the initializers to the context's device.
func (g *Graph) Move(c *Context) error {
	return c.call("graph_move", operands{g.changed(), g.stopped()}, func(context raw.Context) raw.Status {
		return raw.GraphMove(context, g.native())
	})
}

// Initializer returns the graph's own tensor, or one that carries [ErrNotFound]. Later runs see what
// is written to it.
func (g *Graph) Initializer(c *Context, name string) *Tensor {
	out := new(Tensor)
	c.produce("graph_initializer", operands{g.running(), text("name", name)}, func(context raw.Context) raw.Status {
		return raw.GraphInitializer(context, g.native(), raw.NewText(name), out.slot())
	}, out)
	return out
}

// SetInitializer replaces it by a tensor of the same type and number of axes, which the graph then
// shares. Runs in progress finish with the old one.
func (g *Graph) SetInitializer(c *Context, name string, t *Tensor) error {
	return c.call("graph_set_initializer", operands{g.running(), text("name", name), t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.GraphSetInitializer(context, g.native(), raw.NewText(name), t.native())
	})
}

// SetTrainable sets whether an initializer requires gradients, once runs and saves in progress have
// ended. A read-only one is first replaced by a copy.
func (g *Graph) SetTrainable(c *Context, name string, trainable bool) error {
	return c.call("graph_set_trainable", operands{g.changed(), g.stopped(), text("name", name)}, func(context raw.Context) raw.Status {
		return raw.GraphSetTrainable(context, g.native(), raw.NewText(name), trainable)
	})
}

// Parameters returns the trainable initializers, for an optimizer. A loaded graph serves until this
// call. After it, a run trains unless recording is off.
func (g *Graph) Parameters(c *Context) (parameters []*Tensor, err error) {
	if err := c.call("graph_initializer", operands{g.held()}, succeed); err != nil {
		return nil, err
	}
	for _, name := range g.InitializerNames() {
		initializer := g.Initializer(c, name)
		if err := initializer.Err(); err != nil {
			return nil, err
		}
		if !initializer.RequiresGrad() {
			initializer.Close()
			continue
		}
		if !initializer.IsReadOnly() {
			if err := g.SetTrainable(c, name, true); err != nil {
				return nil, err
			}
		}
		parameters = append(parameters, initializer)
	}
	return parameters, nil
}

func succeed(raw.Context) raw.Status { return raw.OK }

// Metadata returns a copy of the metadata.
func (g *Graph) Metadata() map[string]string {
	return property(g.read(), func() map[string]string {
		return listEntries(
			func(i int64) raw.Text { return raw.GraphMetadataKey(g.native(), i) },
			func(key raw.Text) raw.Text { return raw.GraphMetadata(g.native(), key) })
	})
}

// SetMetadata adds or replaces an entry. Keys that start with "strewn." are reserved.
func (g *Graph) SetMetadata(c *Context, key, value string) error {
	return c.call("graph_set_metadata", operands{g.changed(), text("key", key), text("value", value)}, func(context raw.Context) raw.Status {
		return raw.GraphSetMetadata(context, g.native(), raw.NewText(key), raw.NewText(value))
	})
}

// KeyMap builds the map that the graph stores under that name, so keep the result.
func (g *Graph) KeyMap(c *Context, name string) (*KeyMap, error) {
	return makeKeyMap(c, "graph_key_map", operands{g.held(), text("name", name)}, func(context raw.Context, out *raw.KeyMap) raw.Status {
		return raw.GraphKeyMap(context, g.native(), raw.NewText(name), out)
	})
}

// SetKeyMap stores the map, to be saved with the graph. It gains and loses keys with its tables.
func (g *Graph) SetKeyMap(c *Context, name string, m *KeyMap) error {
	return c.call("graph_set_key_map", operands{g.changed(), text("name", name), m.held()}, func(context raw.Context) raw.Status {
		return raw.GraphSetKeyMap(context, g.native(), raw.NewText(name), m.native())
	})
}

// IndexBase returns what the graph's indices count from, whatever the context's: 1 if it was made in
// R or Julia, and otherwise 0. Offsets and returned positions count from it too.
func (g *Graph) IndexBase() int {
	return property(g.held(), func() int { return int(raw.GraphIndexBase(g.native())) })
}

// Rows is [KeyMap.Find] for an input of this graph: the rows count from the graph's index base.
func (g *Graph) Rows(c *Context, m *KeyMap, keys Keys) *Tensor {
	if err := c.call("graph_index_base", operands{g.held()}, succeed); err != nil {
		return failed(err)
	}
	rows, shift := m.Find(c, keys), g.IndexBase()-c.IndexBase()
	if shift == 0 {
		return rows
	}
	step := Scalar(c, int64(shift))
	defer step.Close()
	defer rows.Close()
	return c.Add(rows, step)
}
