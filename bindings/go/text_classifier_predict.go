package strewn

import "strewn/internal/raw"

// Predict returns each text's most probable label.
func (m *TextClassifier[L]) Predict(texts []string) ([]L, error) {
	rows, err := m.PredictTop(texts, 1, 0)
	labels := make([]L, len(rows))
	for i, row := range rows {
		for _, best := range row {
			labels[i] = best.ID
		}
	}
	return valid(labels, err)
}

// PredictMultiLabel returns for each text all the labels that a multi-label model takes to apply,
// best first.
func (m *TextClassifier[L]) PredictMultiLabel(texts []string) ([][]L, error) {
	rows, err := m.PredictTop(texts, 0, 0)
	return valid(convert(rows, func(row []Scored[L]) []L {
		return convert(row, func(label Scored[L]) L { return label.ID })
	}), err)
}

// PredictTop returns each text's k most probable labels, best first, of those whose probability is at
// least threshold. A k of -1 means all. A k of 0 means the model's answer: the best label, or for a
// multi-label model all that apply.
func (m *TextClassifier[L]) PredictTop(texts []string, k int, threshold float64) ([][]Scored[L], error) {
	var places []int
	probabilities, err := callModel(operands{m.held()}, func(call *modelCall) (_ []float32, err error) {
		batch, placed, probable := call.texts(texts), call.output(), call.output()
		err = call.run("text_classifier_predict", func(context raw.Context) raw.Status {
			return raw.TextClassifierPredict(context, m.native(), batch.values, batch.lengths, int64(k), threshold, placed.slot(), probable.slot())
		})
		if err != nil {
			return nil, err
		}
		if places, err = Values[int](call.c, placed); err != nil {
			return nil, err
		}
		return Values[float32](call.c, probable)
	})
	if err != nil {
		return nil, err
	}
	labels, err := m.currentLabels()
	if err != nil {
		return nil, err
	}
	return rankedRows(len(texts), places, 0, func(i, place int) Scored[L] {
		return Scored[L]{labels[place], probabilities[i]}
	}), nil
}

// currentLabels reads them again only when the model has learned a new one.
func (m *TextClassifier[L]) currentLabels() ([]L, error) {
	// A model that was closed meanwhile counts 0, and gives its error below.
	if known := m.labels.Load(); known != nil && len(*known) == m.LabelCount() {
		return *known, nil
	}
	labels, err := m.Labels()
	if err == nil {
		m.labels.Store(&labels)
	}
	return labels, err
}
