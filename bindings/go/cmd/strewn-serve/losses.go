package main

import "strewn"

// A lossFunction compares a model's output with the targets of a request.
type lossFunction func(c *strewn.Context, output *strewn.Tensor, targets any) (*strewn.Tensor, error)

var losses = map[string]lossFunction{
	"cross-entropy": crossEntropy,
	"logistic":      logistic,
	"squared":       squared,
}

func crossEntropy(c *strewn.Context, logits *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	labels, err := fromJSON(c, "targets", targets, strewn.I64, false)
	if err != nil {
		return nil, err
	}
	return c.CrossEntropy(logits, labels, nil), nil
}

func logistic(c *strewn.Context, logits *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	wanted, err := targetsLike(c, logits, targets)
	if err != nil {
		return nil, err
	}
	probabilities, err := strewn.Values[float64](c, wanted)
	for _, probability := range probabilities {
		if probability < 0 || probability > 1 {
			return nil, badRequest("targets must be from 0 to 1, and one is %v", probability)
		}
	}
	return c.LogisticLoss(logits, wanted), err
}

func squared(c *strewn.Context, predictions *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	wanted, err := targetsLike(c, predictions, targets)
	if err != nil {
		return nil, err
	}
	return c.SquaredLoss(predictions, wanted), nil
}

// targetsLike reads a target for each element of the output. A flat array serves for any shape.
func targetsLike(c *strewn.Context, output *strewn.Tensor, targets any) (*strewn.Tensor, error) {
	wanted, err := fromJSON(c, "targets", targets, output.DType(), true)
	if wanted.NDim() == 1 && wanted.Size() == output.Size() {
		wanted = c.Reshape(wanted, output.Shape()...)
	}
	return wanted, err
}
