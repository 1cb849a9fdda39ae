package strewn

import "strewn/internal/raw"

// A ValueInfo is what a graph declares for an input or an output.
type ValueInfo struct {
	Name        string
	DType       DType    // 0 if it is not declared
	Shape       []int    // with -1 for an extent that varies; nil if not even the axes are declared
	ExtentNames []string // for each axis, such as "batch", or ""
}

// A Node is one call of a graph.
type Node struct {
	Operator string // such as "embedding_bag" for one of Strewn's, and "Gather" for one of ONNX's
	Name     string
	Inputs   []string // with "" for an optional value that is left out
	Outputs  []string
}

func (g *Graph) names(at func(raw.Graph, int64) raw.Text) []string {
	return property(g.held(), func() []string {
		return listNames(func(i int64) raw.Text { return at(g.native(), i) })
	})
}

func (g *Graph) describe(name string) ValueInfo {
	return property(g.held(), func() ValueInfo {
		graph, key := g.native(), raw.NewText(name)
		value := ValueInfo{Name: name, DType: DType(raw.GraphDType(graph, key))}
		if ndim := raw.GraphNDim(graph, key); ndim >= 0 {
			value.Shape, value.ExtentNames = make([]int, ndim), make([]string, ndim)
		}
		for axis := range value.Shape {
			value.Shape[axis] = int(raw.GraphExtent(graph, key, int64(axis)))
			value.ExtentNames[axis] = raw.GraphExtentName(graph, key, int64(axis)).String()
		}
		return value
	})
}

// Inputs describes what [Graph.Run] takes, in order.
func (g *Graph) Inputs() []ValueInfo { return convert(g.names(raw.GraphInputName), g.describe) }

// Outputs describes what it returns, in order.
func (g *Graph) Outputs() []ValueInfo { return convert(g.names(raw.GraphOutputName), g.describe) }

// InitializerNames lists the weights and constants.
func (g *Graph) InitializerNames() []string { return g.names(raw.GraphInitializerName) }

// KeyMapNames lists the key maps that are stored with the graph.
func (g *Graph) KeyMapNames() []string {
	return property(g.read(), func() []string { return g.names(raw.GraphKeyMapName) })
}

// Nodes lists the calls as they were given, in an order in which they can run.
func (g *Graph) Nodes() []Node {
	return property(g.held(), func() []Node {
		graph := g.native()
		nodes := make([]Node, raw.GraphNodeCount(graph))
		for i := range nodes {
			node := int64(i)
			nodes[i] = Node{
				Operator: raw.GraphNodeOperator(graph, node).String(),
				Name:     raw.GraphNodeName(graph, node).String(),
				Inputs:   listNames(func(at int64) raw.Text { return raw.GraphNodeInput(graph, node, at) }),
				Outputs:  listNames(func(at int64) raw.Text { return raw.GraphNodeOutput(graph, node, at) }),
			}
		}
		return nodes
	})
}
