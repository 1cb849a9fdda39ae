package strewn

import (
	"sync/atomic"
	"unsafe"

	"strewn/internal/raw"
)

// A TextClassifier gives texts labels of type L. It comes from [FitTextClassifier],
// [FitMultiLabelClassifier], a [TextClassifierFit] or [LoadTextClassifier].
//
// It is safe for use by many goroutines, also while it learns. A bad row refuses the whole call and
// changes nothing: the [Error] has the column in Argument, and the row in Position.
type TextClassifier[L ID] struct {
	handle
	labels atomic.Pointer[[]L] // as last read; learning only appends to them
}

func (m *TextClassifier[L]) base() *handle {
	if m == nil {
		return nil
	}
	return &m.handle
}

func (m *TextClassifier[L]) held() operand              { return required("model", m.base()) }
func (m *TextClassifier[L]) native() raw.TextClassifier { return raw.TextClassifier(m.base().native()) }

func makeTextClassifier[L ID](function string, held operands, body func(raw.Context, *raw.TextClassifier) raw.Status) (*TextClassifier[L], error) {
	h, err := newModelHandle(function, textClassifierKind, held, func(context raw.Context, out *unsafe.Pointer) raw.Status {
		return body(context, (*raw.TextClassifier)(out))
	})
	return valid(&TextClassifier[L]{handle: h}, err)
}

// LoadTextClassifier maps a model's file, as [MapArchive] does. Learning never writes to the file.
func LoadTextClassifier[L ID](path string) (*TextClassifier[L], error) {
	m, err := makeTextClassifier[L]("text_classifier_load", operands{text("path", path)}, func(context raw.Context, out *raw.TextClassifier) raw.Status {
		return raw.TextClassifierLoad(context, raw.NewText(path), out)
	})
	return m, readError(err, path)
}

// TextClassifierFromArchive is [LoadTextClassifier] for an archive, such as one from [LoadArchiveBytes].
func TextClassifierFromArchive[L ID](archive *Archive) (*TextClassifier[L], error) {
	return makeTextClassifier[L]("text_classifier_from_archive", operands{archive.read()}, func(context raw.Context, out *raw.TextClassifier) raw.Status {
		return raw.TextClassifierFromArchive(context, archive.native(), out)
	})
}

// Close frees the model, which the collector would otherwise do. The error is always nil.
func (m *TextClassifier[L]) Close() error { return m.base().close() }

// Save writes one safetensors file, with all that learning needs. After a failure or a kill, the old
// file is whole.
func (m *TextClassifier[L]) Save(path string) error {
	return callAlone("text_classifier_save", operands{m.held(), text("path", path)}, func(context raw.Context) raw.Status {
		return raw.TextClassifierSave(context, m.native(), raw.NewText(path))
	})
}

// ToArchive returns the model as it is now: for its bytes, or to store more beside it.
func (m *TextClassifier[L]) ToArchive(c *Context) (*Archive, error) {
	return makeArchive(c, "text_classifier_to_archive", operands{m.held()}, func(context raw.Context, out *raw.Archive) raw.Status {
		return raw.TextClassifierToArchive(context, m.native(), out)
	})
}

// Quantize returns a smaller copy, with its table in 8 or 4 bits. It can learn too.
func (m *TextClassifier[L]) Quantize(bits int) (*TextClassifier[L], error) {
	return makeTextClassifier[L]("text_classifier_quantize", operands{m.held()}, func(context raw.Context, out *raw.TextClassifier) raw.Status {
		return raw.TextClassifierQuantize(context, m.native(), int64(bits), out)
	})
}

// IsMultiLabel reports whether a text may have any number of labels.
func (m *TextClassifier[L]) IsMultiLabel() bool {
	return property(m.held(), func() bool { return raw.TextClassifierIsMultiLabel(m.native()) })
}

// LabelCount returns the number of labels.
func (m *TextClassifier[L]) LabelCount() int {
	return property(m.held(), func() int { return int(raw.TextClassifierLabelCount(m.native())) })
}

// Labels returns them all, with the newest last.
func (m *TextClassifier[L]) Labels() ([]L, error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([]L, error) {
		labels, err := m.listLabels(call)
		if err != nil {
			return nil, err
		}
		return readIDs[L](call.c, labels)
	})
}

// LabelType returns how the model stores its labels, whatever L is.
func (m *TextClassifier[L]) LabelType() (KeyType, error) {
	return callModel(operands{m.held()}, func(call *modelCall) (KeyType, error) {
		labels, err := m.listLabels(call)
		return labels.keyType(), err
	})
}

func (m *TextClassifier[L]) listLabels(call *modelCall) (idResult, error) {
	return call.runForIDs("text_classifier_labels", func(context raw.Context, labels, lengths *raw.Tensor) raw.Status {
		return raw.TextClassifierLabels(context, m.native(), labels, lengths)
	})
}

// Learn takes in more texts, whose words and labels may be new.
func (m *TextClassifier[L]) Learn(texts []string, labels []L) error {
	return m.learn(singleLabel(texts, labels))
}

// LearnMultiLabel is [TextClassifier.Learn] for a multi-label model.
func (m *TextClassifier[L]) LearnMultiLabel(texts []string, labels [][]L) error {
	return m.learn(multiLabel(texts, labels))
}

func (m *TextClassifier[L]) learn(rows labelledTexts[L]) error {
	return rows.locate(tellModel(operands{m.held()}, func(call *modelCall) error {
		texts, labels, counts := rows.columns(call)
		return call.run("text_classifier_learn", func(context raw.Context) raw.Status {
			return raw.TextClassifierLearn(context, m.native(), texts.values, texts.lengths, labels.values, labels.lengths, counts)
		})
	}))
}

// ClassifierMetrics compare a model's answers with the right labels.
type ClassifierMetrics struct {
	Texts     int     // how many there were
	Unknown   int     // how many have a label that the model lacks; they count as wrong
	Accuracy  float64 // the share whose answer is exactly their labels
	Precision float64 // the share of the answered labels that are right
	Recall    float64 // the share of the right labels that were answered
	MacroF1   float64 // the mean F1 of the labels that are given or answered
}

// Evaluate measures the model on texts that it has not learned.
func (m *TextClassifier[L]) Evaluate(texts []string, labels []L) (ClassifierMetrics, error) {
	return m.evaluate(singleLabel(texts, labels))
}

// EvaluateMultiLabel is [TextClassifier.Evaluate] for a multi-label model.
func (m *TextClassifier[L]) EvaluateMultiLabel(texts []string, labels [][]L) (ClassifierMetrics, error) {
	return m.evaluate(multiLabel(texts, labels))
}

func (m *TextClassifier[L]) evaluate(rows labelledTexts[L]) (ClassifierMetrics, error) {
	figures, err := callModel(operands{m.held()}, func(call *modelCall) ([]float64, error) {
		texts, labels, counts := rows.columns(call)
		return runForValues[float64](call, "text_classifier_evaluate", func(context raw.Context, out *raw.Tensor) raw.Status {
			return raw.TextClassifierEvaluate(context, m.native(), texts.values, texts.lengths, labels.values, labels.lengths, counts, out)
		})
	})
	if err != nil {
		return ClassifierMetrics{}, rows.locate(err)
	}
	return ClassifierMetrics{
		Texts:     int(figures[raw.CLASSIFIER_TEXTS]),
		Unknown:   int(figures[raw.CLASSIFIER_UNKNOWN]),
		Accuracy:  figures[raw.CLASSIFIER_ACCURACY],
		Precision: figures[raw.CLASSIFIER_PRECISION],
		Recall:    figures[raw.CLASSIFIER_RECALL],
		MacroF1:   figures[raw.CLASSIFIER_MACRO_F1],
	}, nil
}
