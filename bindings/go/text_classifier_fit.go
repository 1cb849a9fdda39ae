package strewn

import (
	"context"
	"unsafe"

	"strewn/internal/raw"
)

// FitTextClassifier trains a model on texts with one label each. If ctx ends first, it returns ctx.Err().
func FitTextClassifier[L ID](ctx context.Context, texts []string, labels []L, options ...TextClassifierOption) (*TextClassifier[L], error) {
	return fitTextClassifier(ctx, singleLabel(texts, labels), options)
}

// FitMultiLabelClassifier is [FitTextClassifier] for texts with any number of labels each, or none.
func FitMultiLabelClassifier[L ID](ctx context.Context, texts []string, labels [][]L, options ...TextClassifierOption) (*TextClassifier[L], error) {
	return fitTextClassifier(ctx, multiLabel(texts, labels), options)
}

func fitTextClassifier[L ID](ctx context.Context, rows labelledTexts[L], options []TextClassifierOption) (*TextClassifier[L], error) {
	if settings := newTextClassifierSettings(options); !needsPieces(ctx, settings.progress) {
		return fitTextClassifierAtOnce(rows, settings)
	}
	f, err := NewTextClassifierFit[L](options...)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := f.add(rows); err != nil {
		return nil, err
	}
	return f.Finish(ctx)
}

func fitTextClassifierAtOnce[L ID](rows labelledTexts[L], settings textClassifierSettings) (*TextClassifier[L], error) {
	m, err := callModel(operands{settings.embedder}, func(call *modelCall) (*TextClassifier[L], error) {
		texts, labels, counts := rows.columns(call)
		return makeTextClassifier[L]("text_classifier_fit", call.held, func(context raw.Context, out *raw.TextClassifier) raw.Status {
			return raw.TextClassifierFit(context, texts.values, texts.lengths, labels.values, labels.lengths, counts, settings.nativeEmbedder(), settings.options, out)
		})
	})
	return m, rows.locate(err)
}

// A TextClassifierFit takes texts a batch at a time, so that they need not all be in memory. The model
// does not depend on how they were cut into batches. Goroutines that share one take turns.
type TextClassifierFit[L ID] struct{ fit }

// NewTextClassifierFit returns a fit with no texts yet.
func NewTextClassifierFit[L ID](options ...TextClassifierOption) (*TextClassifierFit[L], error) {
	settings := newTextClassifierSettings(options)
	h, err := newModelHandle("text_classifier_begin_fit", fitKind, operands{settings.embedder}, func(context raw.Context, out *unsafe.Pointer) raw.Status {
		return raw.TextClassifierBeginFit(context, settings.nativeEmbedder(), settings.options, (*raw.Fit)(out))
	})
	return valid(&TextClassifierFit[L]{fit{handle: h, progress: settings.progress}}, err)
}

// Add copies texts with one label each. A bad row refuses the batch, and the fit stays as it was.
func (f *TextClassifierFit[L]) Add(texts []string, labels []L) error {
	return f.add(singleLabel(texts, labels))
}

// AddMultiLabel is [TextClassifierFit.Add] for a multi-label model.
func (f *TextClassifierFit[L]) AddMultiLabel(texts []string, labels [][]L) error {
	return f.add(multiLabel(texts, labels))
}

func (f *TextClassifierFit[L]) add(rows labelledTexts[L]) error {
	return rows.locate(tellModel(operands{f.held()}, func(call *modelCall) error {
		texts, labels, counts := rows.columns(call)
		return call.run("fit_add_texts", func(context raw.Context) raw.Status {
			return raw.FitAddTexts(context, f.native(), texts.values, texts.lengths, labels.values, labels.lengths, counts)
		})
	}))
}

// Finish trains the model. If ctx ends first, it returns ctx.Err(), and another call goes on from there.
func (f *TextClassifierFit[L]) Finish(ctx context.Context) (*TextClassifier[L], error) {
	if err := f.train(ctx); err != nil {
		return nil, err
	}
	return makeTextClassifier[L]("text_classifier_finish_fit", operands{f.held()}, func(context raw.Context, out *raw.TextClassifier) raw.Status {
		return raw.TextClassifierFinishFit(context, f.native(), out)
	})
}
