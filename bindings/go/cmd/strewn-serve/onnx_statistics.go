package main

import (
	"math"
	"strings"

	"strewn"
)

// statistics name the running mean and variance of each BatchNorm layer. A run in training mode changes
// them, with no gradient to clip and before its batch is known to be good.
type statistics []struct{ mean, variance string }

func findStatistics(graph *strewn.Graph) (found statistics) {
	isInitializer := map[string]bool{}
	for _, name := range graph.InitializerNames() {
		isInitializer[name] = true
	}
	for _, node := range graph.Nodes() {
		if node.Operator == "BatchNormalization" && isInitializer[node.Inputs[3]] && isInitializer[node.Inputs[4]] {
			found = append(found, struct{ mean, variance string }{node.Inputs[3], node.Inputs[4]})
		}
	}
	return found
}

// isNamedAsStatistic finds those of a layer that an exporter has written as plain arithmetic.
func isNamedAsStatistic(name string) bool {
	return strings.HasSuffix(name, "running_mean") || strings.HasSuffix(name, "running_var")
}

func (s statistics) names() (names []string) {
	for _, layer := range s {
		names = append(names, layer.mean, layer.variance)
	}
	return names
}

func (s statistics) has(name string) bool {
	for _, layer := range s {
		if name == layer.mean || name == layer.variance {
			return true
		}
	}
	return false
}

// separate returns a graph that shares all the initializers of graph but the statistics.
func (s statistics) separate(c *strewn.Context, graph *strewn.Graph) (*strewn.Graph, error) {
	if len(s) == 0 {
		return graph, nil
	}
	twin, err := graph.Copy(c)
	for _, name := range graph.InitializerNames() {
		if err == nil && !s.has(name) {
			err = twin.SetInitializer(c, name, graph.Initializer(c, name))
		}
	}
	return twin, err
}

// checkChange refuses a batch that is nothing like those that the statistics came from.
func (s statistics) checkChange(c *strewn.Context, before, after *strewn.Graph) error {
	for _, layer := range s {
		var values [4][]float64
		for i, tensor := range []*strewn.Tensor{
			before.Initializer(c, layer.mean), before.Initializer(c, layer.variance),
			after.Initializer(c, layer.mean), after.Initializer(c, layer.variance),
		} {
			var err error
			if values[i], err = strewn.Values[float64](c, tensor); err != nil {
				return err
			}
		}
		if jumps(values[0], values[1], values[2], values[3]) {
			return badRequest("the batch is far outside the running statistics %q and %q", layer.mean, layer.variance)
		}
		if onlyDecays(values[1], values[3]) {
			return badRequest("the rows of the batch are all alike, which would wear %q down to 0", layer.variance)
		}
	}
	return nil
}

// jumps reports whether a mean moves by over 3 deviations, or a deviation triples. At the usual momentum
// of 0.1, that takes a batch which lies 30 deviations away, or is spread 9 times as widely.
func jumps(mean, variance, newMean, newVariance []float64) bool {
	const factor, minVariance = 3, 1e-3 // a channel that was constant may wake up
	for i := range mean {
		limit := factor * math.Sqrt(variance[i]+minVariance)
		if !(math.Abs(newMean[i]-mean[i]) <= limit && math.Sqrt(newVariance[i]) <= limit) {
			return true
		}
	}
	return false
}

// onlyDecays reports whether all variances shrink by one factor, as they do when the batch has none.
func onlyDecays(variance, newVariance []float64) bool {
	const rounding = 1e-6
	least, greatest, channels := math.Inf(1), 0.0, 0
	for i := range variance {
		if variance[i] > 0 {
			ratio := newVariance[i] / variance[i]
			least, greatest, channels = math.Min(least, ratio), math.Max(greatest, ratio), channels+1
		}
	}
	return channels > 1 && greatest < 1 && greatest-least < rounding
}
