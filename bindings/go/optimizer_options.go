package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// An Algorithm is an optimizer's formula. Formulas and defaults are PyTorch's.
type Algorithm int

// The algorithms.
const (
	SGD            Algorithm = raw.SGD
	Adagrad        Algorithm = raw.ADAGRAD
	RowwiseAdagrad Algorithm = raw.ROWWISE_ADAGRAD // one accumulator a row
	Adam           Algorithm = raw.ADAM
	AdamW          Algorithm = raw.ADAMW // weight decay applies to the parameter, not to the gradient
)

// An OptimizerOption is a [LearningRate], [WeightDecay], [ClipValue] or [SparseRule]; for SGD, a
// [Momentum] or [Nesterov]; for Adagrad, an [InitialAccumulator]; for Adam, a [Beta1] or [Beta2]; or
// for these two, an [Epsilon], by default 1e-10 and 1e-8. An algorithm ignores those of the others.
type OptimizerOption interface{ setOptimizer(*raw.OptimizerOptions) }

type (
	// LearningRate is by default 0.01 for both Adagrads, and otherwise 0.001.
	LearningRate float64
	// WeightDecay is by default 0.01 for AdamW, and otherwise 0.
	WeightDecay float64
	// ClipValue clamps each element of the merged gradient, unless it is 0 as by default.
	ClipValue float64
	// Momentum is by default 0.
	Momentum float64
	// Nesterov is by default false.
	Nesterov bool
	// InitialAccumulator is by default 0.
	InitialAccumulator float64
	// Beta1 is by default 0.9.
	Beta1 float64
	// Beta2 is by default 0.999.
	Beta2 float64
)

// A SparseRule says what a row-sparse gradient does to the rows that it does not touch.
type SparseRule int

// The rules, of which the first is the default.
const (
	SparseLazy     SparseRule = raw.SPARSE_LAZY      // nothing; Adam corrects its bias by the table's step count
	SparseRowSteps SparseRule = raw.SPARSE_ROW_STEPS // nothing; Adam corrects it by each row's own count
	SparseDense    SparseRule = raw.SPARSE_DENSE     // they take a zero gradient, at the cost of the table
)

func (v LearningRate) setOptimizer(o *raw.OptimizerOptions)       { o.LearningRate = float64(v) }
func (v WeightDecay) setOptimizer(o *raw.OptimizerOptions)        { o.WeightDecay = float64(v) }
func (v ClipValue) setOptimizer(o *raw.OptimizerOptions)          { o.ClipValue = float64(v) }
func (v SparseRule) setOptimizer(o *raw.OptimizerOptions)         { o.SparseRule = int64(v) }
func (v Momentum) setOptimizer(o *raw.OptimizerOptions)           { o.Momentum = float64(v) }
func (v Nesterov) setOptimizer(o *raw.OptimizerOptions)           { o.Nesterov = raw.Bool(bool(v)) }
func (v InitialAccumulator) setOptimizer(o *raw.OptimizerOptions) { o.InitialAccumulator = float64(v) }
func (v Beta1) setOptimizer(o *raw.OptimizerOptions)              { o.Beta1 = float64(v) }
func (v Beta2) setOptimizer(o *raw.OptimizerOptions)              { o.Beta2 = float64(v) }
func (v Epsilon) setOptimizer(o *raw.OptimizerOptions)            { o.Epsilon = float64(v) }

func optimizerOptions(algorithm Algorithm, list []OptimizerOption) *raw.OptimizerOptions {
	options := new(raw.OptimizerOptions)
	raw.OptimizerOptionsInit(options, int64(unsafe.Sizeof(*options)), int64(algorithm))
	for _, option := range list {
		option.setOptimizer(options)
	}
	return options
}
