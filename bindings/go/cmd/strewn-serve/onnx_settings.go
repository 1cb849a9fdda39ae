package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"strewn"
)

// onnxSettings say how an ONNX model learns. A ready-made model has that in its file.
type onnxSettings struct {
	allowNegative           bool
	lossName, optimizerName string
	learningRate            float64
	clipNorm, maxLoss       float64
	trained                 []string
}

var algorithms = map[string]strewn.Algorithm{"sgd": strewn.SGD, "adagrad": strewn.Adagrad, "adam": strewn.Adam}

const onnxOnly = "ONNX: " // starts the usage of these flags

func (s *onnxSettings) define(flags *flag.FlagSet) {
	flags.BoolVar(&s.allowNegative, "allow-negative", false, onnxOnly+"take negative integers, which a lookup counts from the end")
	flags.StringVar(&s.lossName, "loss", "cross-entropy", onnxOnly+"cross-entropy, logistic or squared, on the first output")
	flags.StringVar(&s.optimizerName, "optimizer", "adagrad", onnxOnly+"sgd, adagrad or adam")
	flags.Float64Var(&s.learningRate, "learning-rate", 0.01, onnxOnly+"the optimizer's rate")
	flags.Float64Var(&s.clipNorm, "clip-norm", 5, onnxOnly+"the largest norm of a step's gradient, or 0 for no limit")
	flags.Float64Var(&s.maxLoss, "max-loss", 0, onnxOnly+"refuse feedback with a greater loss (default 1000, and 1e6 for squared)")
	flags.Func("train", onnxOnly+"the `weights` to train, separated by commas (default all)", appendList(&s.trained))
}

// finish checks the parsed flags, and fills in the default that depends on another.
func (s *onnxSettings) finish(flags *flag.FlagSet, served *kind) (err error) {
	loss, known := losses[s.lossName]
	if s.maxLoss == 0 {
		s.maxLoss = loss.defaultMax
	}
	switch {
	case !known:
		err = fmt.Errorf("-loss is %q, not cross-entropy, logistic or squared", s.lossName)
	case algorithms[s.optimizerName] == 0:
		err = fmt.Errorf("-optimizer is %q, not sgd, adagrad or adam", s.optimizerName)
	case !(s.maxLoss > 0):
		err = errors.New("-max-loss must be positive")
	}
	flags.Visit(func(given *flag.Flag) {
		if served != &onnxKind && strings.HasPrefix(given.Usage, onnxOnly) {
			err = fmt.Errorf("-%s is only for an ONNX model", given.Name)
		}
	})
	return err
}
