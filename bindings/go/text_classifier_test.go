package strewn_test

import (
	"context"
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"strewn"
)

var (
	background = context.Background()

	notes      = []string{"green tea leaves", "black tea pot", "a cup of tea", "steel hammer head", "claw hammer", "hammer and nails"}
	noteLabels = []string{"tea", "tea", "tea", "tool", "tool", "tool"}
)

// refusesRow expects the error of a bad row.
func refusesRow(t *testing.T, err error, column string, row int64) {
	t.Helper()
	var failure *strewn.Error
	if !errors.As(err, &failure) || failure.Argument != column || failure.Position != row {
		t.Errorf("got the error %#v, want one for %s[%d]", err, column, row)
	}
}

// bytesOf returns all of a model, to compare it with another.
func bytesOf(t *testing.T, model interface {
	ToArchive(*strewn.Context) (*strewn.Archive, error)
}) []byte {
	c := newContext(t)
	return must(must(model.ToArchive(c)).SaveBytes(c, strewn.FormatSafetensors))
}

func sameBytes(t *testing.T, got, want []byte, same bool) {
	t.Helper()
	if (string(got) == string(want)) != same {
		t.Errorf("that the models are the same should be %v", same)
	}
}

func TestAClassifierPredictsLearnsANewLabelAndIsSaved(t *testing.T) {
	model := must(strewn.FitTextClassifier(background, notes, noteLabels))
	equal(t, must(model.Predict([]string{"tea", "hammer"})), []string{"tea", "tool"})
	equal(t, must(model.Predict(nil)), []string{})
	for i := 0; i < 10; i++ {
		check(t, model.Learn([]string{"violin strings", "violin bow"}, []string{"music", "music"}))
	}
	equal(t, must(model.Labels()), []string{"tea", "tool", "music"})
	equal(t, []any{model.LabelCount(), model.IsMultiLabel(), must(model.LabelType())}, []any{3, false, strewn.KeysString})

	questions := []string{"violin strings", "green tea"}
	all := must(model.PredictTop(questions, -1, 0))
	equal(t, []any{len(all[1]), all[0][0].ID, all[1][0].ID}, []any{3, "music", "tea"})
	equal(t, must(model.PredictTop(questions[1:], 2, float64(all[1][0].Score+all[1][1].Score)/2))[0], all[1][:1])

	path := filepath.Join(t.TempDir(), "notes.safetensors")
	fails(t, errorOf(strewn.LoadTextClassifier[string](path)), fs.ErrNotExist)
	check(t, model.Save(path))
	equal(t, must(must(strewn.LoadTextClassifier[string](path)).PredictTop(questions, -1, 0)), all)
	fromBytes := must(strewn.TextClassifierFromArchive[string](must(strewn.LoadArchiveBytes(newContext(t), bytesOf(t, model)))))
	equal(t, must(fromBytes.PredictTop(questions, -1, 0)), all)
	equal(t, must(must(model.Quantize(8)).Predict(questions)), []string{"music", "tea"})
	fails(t, errorOf(strewn.LoadRecommender[string, string](path)), strewn.ErrFormat)
	fails(t, errorOf(must(strewn.LoadTextClassifier[int](path)).Predict(questions)), strewn.ErrDType)

	check(t, model.Close())
	fails(t, errorOf(model.Predict(questions)), strewn.ErrClosed)
}

func TestAClassifiersMetricsAreInTheirPlaces(t *testing.T) {
	model := must(strewn.FitTextClassifier(background, notes, noteLabels))
	got := must(model.Evaluate([]string{"tea", "tea", "hammer", "hammer"}, []string{"tea", "tea", "tool", "music"}))
	equal(t, float32(got.MacroF1), (1+2.0/3+0)/3)
	equal(t, got, strewn.ClassifierMetrics{Texts: 4, Unknown: 1, Accuracy: 0.75, Precision: 0.75, Recall: 0.75, MacroF1: got.MacroF1})
}

func TestAMultiLabelClassifierWithLabelsOfItsOwnType(t *testing.T) {
	type shelf int64
	const tea, tool, hot shelf = 1 << 60, 2, 3
	labels := [][]shelf{{tea}, {tea}, {tea}, {tool, hot}, {tool, hot}, {tool, hot}}
	model := must(strewn.FitMultiLabelClassifier(background, notes, labels))
	answers := must(model.PredictMultiLabel([]string{notes[0], notes[3]}))
	equal(t, []any{answers[0], len(answers[1]), model.IsMultiLabel(), must(model.LabelType())}, []any{labels[0], 2, true, strewn.KeysInteger})
	metrics := must(model.EvaluateMultiLabel(notes[3:4], [][]shelf{{tool}}))
	equal(t, []float64{metrics.Precision, metrics.Recall}, []float64{0.5, 1})

	refusesRow(t, errorOf(strewn.FitMultiLabelClassifier(background, notes[:3], [][]string{{"a", "b"}, nil, {"a", ""}})), "labels", 2)
	check(t, model.LearnMultiLabel([]string{"violin", "nothing"}, [][]shelf{{4}, nil}))
	asStrings := must(strewn.TextClassifierFromArchive[string](must(model.ToArchive(newContext(t)))))
	equal(t, must(asStrings.Labels()), []string{"1152921504606846976", "2", "3", "4"})
}

func TestAStreamedFitPassesOverARefusedBatchAndGivesTheSameClassifier(t *testing.T) {
	options := []strewn.TextClassifierOption{strewn.Seed(3), strewn.Epochs(4), strewn.Penalty(0.5)}
	fit := must(strewn.NewTextClassifierFit[string](options...))
	defer fit.Close()
	check(t, fit.Add(notes[:2], noteLabels[:2]))
	refusesRow(t, fit.Add([]string{"fine", "\xff"}, []string{"new", "new"}), "texts", 1)
	check(t, fit.Add(notes[2:], noteLabels[2:]))
	model := must(fit.Finish(background))
	refusesRow(t, model.Learn([]string{"a", "b", "c"}, []string{"new", "new", ""}), "labels", 2)
	fails(t, model.Learn(notes, noteLabels[1:]), strewn.ErrShape)

	whole := must(strewn.FitTextClassifier(background, notes, noteLabels, options...))
	equal(t, must(model.PredictTop(notes, -1, 0)), must(whole.PredictTop(notes, -1, 0)))
	want := bytesOf(t, whole)
	for _, other := range []strewn.TextClassifierOption{strewn.Seed(4), strewn.Epochs(1), strewn.Penalty(2)} {
		sameBytes(t, bytesOf(t, must(strewn.FitTextClassifier(background, notes, noteLabels, append(options, other)...))), want, false)
	}
}

func TestAClassifierFromAnEmbedderKnowsWordsThatItNeverSaw(t *testing.T) {
	embedder := must(strewn.LoadEmbedder(newContext(t), os.Getenv("STREWN_TEST_DATA")+"/model2vec/test-model-float32"))
	model := must(strewn.FitTextClassifier(background, notes, noteLabels, strewn.StartFrom(embedder)))
	check(t, embedder.Close())
	equal(t, must(model.Predict([]string{"coffee", "wrench"})), []string{"tea", "tool"})
	fails(t, errorOf(strewn.NewTextClassifierFit[string](strewn.StartFrom(embedder))), strewn.ErrClosed)
}

func TestACancelledFitStopsAndCanGoOn(t *testing.T) {
	file := must(os.Open(os.Getenv("STREWN_TEST_DATA") + "/banking77/train.csv"))
	defer file.Close()
	var texts, labels []string
	for _, row := range must(csv.NewReader(file).ReadAll())[1:] {
		texts, labels = append(texts, row[0]), append(labels, row[1])
	}

	// This many epochs would take many minutes.
	ctx, cancel := context.WithCancel(background)
	var shares []float64
	note := strewn.Progress(func(done float64) {
		shares = append(shares, done)
		cancel()
	})
	fails(t, errorOf(strewn.FitTextClassifier(ctx, texts, labels, note, strewn.Epochs(10_000))), context.Canceled)
	if len(shares) != 1 || shares[0] >= 1 {
		t.Errorf("the progress was %v", shares)
	}

	fit := must(strewn.NewTextClassifierFit[string](note))
	check(t, fit.Add(notes, noteLabels))
	fails(t, errorOf(fit.Finish(ctx)), context.Canceled)
	equal(t, must(must(fit.Finish(background)).Predict(notes)), noteLabels)
	equal(t, shares[len(shares)-1], 1)
}

func TestHashedTextsAreBagsOfWordsAndPairs(t *testing.T) {
	c := newContext(t)
	words, offsets := c.HashTexts([]string{"green tea", "green"}, 1000, false)
	found := must(strewn.Values[int](c, words))
	equal(t, must(strewn.Values[int](c, offsets))[0], 0)
	withPieces, _ := c.HashTexts([]string{"green tea", "green"}, 1000, true)
	if second := must(strewn.Values[int](c, offsets))[1]; second <= len(found)-second || withPieces.Size() <= len(found) {
		t.Errorf("got %v, of which the second text starts at %d, and %d with pieces", found, second, withPieces.Size())
	}
}
