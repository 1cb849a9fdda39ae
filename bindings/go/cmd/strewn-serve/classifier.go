package main

import (
	"fmt"
	"sync"

	"strewn"
)

var classifierKind = kind{
	name: "text classifier",
	routes: map[string]route{
		"/model":    get(classifier.describe),
		"/predict":  post(reads, classifier.predict),
		"/feedback": post(changes, classifier.learn),
	},
	load:        loadClassifier,
	fingerprint: fingerprintFile,
}

// A full batch may ask for this many labels a text. Without such a bound, two moderate limits would
// multiply into an answer of hundreds of megabytes.
const maxKOfFullBatch = 100

type classifier struct {
	*strewn.TextClassifier[string]
	labelType strewn.KeyType
}

func loadClassifier(s settings, checkpoint *strewn.Archive) (model, error) {
	loaded, err := fromArchive(s, checkpoint, strewn.TextClassifierFromArchive[string])
	if err != nil {
		return nil, err
	}
	labelType, err := loaded.LabelType()
	return classifier{loaded, labelType}, err
}

func (m classifier) close()                                              { m.Close() }
func (m classifier) snapshot(c *strewn.Context) (*strewn.Archive, error) { return m.ToArchive(c) }
func (m classifier) save(path string, _ sync.Locker) error               { return m.Save(path) }

func (m classifier) describe(r request) (map[string]any, error) {
	labels, err := m.Labels()
	written := make([]any, len(labels))
	for i, label := range labels {
		written[i] = writeID(label, m.labelType)
	}
	return map[string]any{"kind": "text classifier", "labels": written, "multi_label": m.IsMultiLabel(), "version": r.version}, err
}

type classifyBody struct {
	Texts     any
	K         *int
	Threshold float64
}

type labelLists struct {
	Labels        [][]any     `json:"labels"`
	Probabilities [][]float32 `json:"probabilities"`
	Version       int64       `json:"version"`
}

func (m classifier) predict(r request, body classifyBody) (labelLists, error) {
	f := r.fields()
	texts, k := f.texts("texts", body.Texts), f.count(body.K, 0)
	if f.isTooManyLabels(len(texts), k) {
		f.fail(badField("k", "times the number of texts is over %d times -max-batch", maxKOfFullBatch))
	}
	if f.err == nil && k == 0 && m.IsMultiLabel() && f.isTooManyLabels(len(texts), m.LabelCount()) {
		f.fail(m.checkLabelsThatApply(f.limits, texts, body.Threshold))
	}
	if f.err != nil {
		return labelLists{}, f.err
	}
	rows, err := m.PredictTop(texts, k, body.Threshold)
	reply := labelLists{make([][]any, len(rows)), make([][]float32, len(rows)), r.version}
	for i, row := range rows {
		reply.Labels[i], reply.Probabilities[i] = splitScored(row, m.labelType)
	}
	return reply, err
}

func (l limits) isTooManyLabels(texts, each int) bool { return texts*each/maxKOfFullBatch > l.batch }

// checkLabelsThatApply holds an answer with no k to the same bound, by trying a few texts at a time.
func (m classifier) checkLabelsThatApply(l limits, texts []string, threshold float64) error {
	const piece = 32
	for start := 0; start < len(texts); start += piece {
		some := texts[start:]
		if len(some) > piece {
			some = some[:piece]
		}
		rows, err := m.PredictTop(some, 0, threshold)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if l.isTooManyLabels(len(texts), len(row)) {
				return badRow("texts", start+i, fmt.Sprintf("has %d labels, which is too many among %d texts: give k, or fewer texts", len(row), len(texts)))
			}
		}
	}
	return nil
}

func (m classifier) learn(r request, body struct{ Texts, Labels any }) (versionOnly, error) {
	f := r.fields()
	texts := f.texts("texts", body.Texts)
	var learn func() error
	if m.IsMultiLabel() {
		labels := readColumn(f, "labels", f.require("labels", body.Labels), "a list of strings or integers", readLabels)
		learn = func() error { return m.LearnMultiLabel(texts, labels) }
	} else {
		labels := readColumn(f, "labels", f.require("labels", body.Labels), "one label: "+anID, readSingleLabel)
		learn = func() error { return m.Learn(texts, labels) }
	}
	if f.err != nil {
		return versionOnly{}, f.err
	}
	return versionOnly{r.version}, learn()
}

func readLabels(row any) (labels []string, ok bool) {
	for _, value := range asList(row) {
		label, ok := readID(value)
		if !ok {
			return nil, false
		}
		labels = append(labels, label)
	}
	return labels, true
}

// readSingleLabel also takes a list of one, as a prediction has it.
func readSingleLabel(row any) (string, bool) {
	if labels, _ := readLabels(row); len(labels) == 1 {
		return labels[0], true
	}
	return "", false
}
