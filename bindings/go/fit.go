package strewn

import (
	"context"
	"sync"

	"strewn/internal/raw"
)

// A fit trains for this long between two looks at its context.
const fitSliceSeconds = 0.05

// needsPieces reports whether anybody could cancel a fit, or hear of its progress.
func needsPieces(ctx context.Context, progress Progress) bool {
	return ctx.Done() != nil || progress != nil
}

// A fit is what [TextClassifierFit] and [RecommenderFit] have in common.
type fit struct {
	handle
	turn     sync.Mutex // the library serves one caller at a time
	progress Progress
}

func (f *fit) held() operand   { return operand{name: "fit", handle: &f.handle, lock: &f.turn} }
func (f *fit) native() raw.Fit { return raw.Fit(f.pointer) }

// Close frees the rows and abandons unfinished work. A finished model stays open. The error is always nil.
func (f *fit) Close() error { return f.close() }

// train does all the work that is left, unless ctx ends first.
func (f *fit) train(ctx context.Context) error {
	for done := 0.0; done < 1; {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := callAlone("fit_advance", operands{f.held()}, func(context raw.Context) raw.Status {
			status := raw.FitAdvance(context, f.native(), fitSliceSeconds)
			done = raw.FitProgress(f.native())
			return status
		})
		if err != nil {
			return err
		}
		if f.progress != nil {
			f.progress(done)
		}
	}
	return nil
}
