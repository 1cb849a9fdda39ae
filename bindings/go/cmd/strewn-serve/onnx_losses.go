package main

import "strewn"

// A lossFunction compares a model's output with the targets of a request.
type lossFunction struct {
	readTargets func(c *strewn.Context, output *strewn.Tensor, targets any) (*strewn.Tensor, error)
	compute     func(c *strewn.Context, output, targets *strewn.Tensor) *strewn.Tensor
	defaultMax  float64 // the loss of an output that is off by 1,000
}

var losses = map[string]lossFunction{
	"cross-entropy": {readClasses, crossEntropy, 1e3},
	"logistic":      {readProbabilities, logistic, 1e3},
	"squared":       {readNumbers, squared, 1e6},
}

func crossEntropy(c *strewn.Context, logits, labels *strewn.Tensor) *strewn.Tensor {
	return c.CrossEntropy(logits, labels, nil)
}

func logistic(c *strewn.Context, logits, probabilities *strewn.Tensor) *strewn.Tensor {
	return c.LogisticLoss(logits, probabilities)
}

func squared(c *strewn.Context, predictions, targets *strewn.Tensor) *strewn.Tensor {
	return c.SquaredLoss(predictions, targets)
}

func readClasses(c *strewn.Context, _ *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	return fromJSON(c, "targets", targets, strewn.I64, false)
}

func readProbabilities(c *strewn.Context, logits *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	wanted, err := readNumbers(c, logits, targets)
	if err != nil {
		return nil, err
	}
	probabilities, err := strewn.Values[float64](c, wanted)
	for _, probability := range probabilities {
		if probability < 0 || probability > 1 {
			return nil, badRequest("targets must be from 0 to 1, and one is %v", probability)
		}
	}
	return wanted, err
}

// readNumbers reads a target for each element of the output. A flat array serves for any shape.
func readNumbers(c *strewn.Context, output *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	wanted, err := fromJSON(c, "targets", targets, output.DType(), true)
	if wanted.NDim() == 1 && wanted.Size() == output.Size() {
		wanted = c.Reshape(wanted, output.Shape()...)
	}
	return wanted, err
}
