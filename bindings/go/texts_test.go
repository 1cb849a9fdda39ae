package strewn_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"strewn"
)

var (
	model2vec = filepath.Join(os.Getenv("STREWN_TEST_DATA"), "model2vec/test-model-float32")
	languages = filepath.Join(os.Getenv("STREWN_TEST_DATA"), "fasttext/lid.176.ftz")
	hello     = []string{"hello world"}
)

// helloVector is what model2vec gives for hello.
func helloVector() []float64 {
	var rows [][]float64
	err := json.Unmarshal(must(os.ReadFile(model2vec+"/../embeddings_short.json")), &rows)
	return must(rows, err)[0]
}

func TestATokenizerGivesIDsWithOffsetsOrPadded(t *testing.T) {
	c := newContext(t)
	tokenizer := must(strewn.LoadTokenizerBytes(c, must(os.ReadFile(model2vec+"/tokenizer.json"))))
	ids, offsets := tokenizer.Encode(c, []string{"Café 中", "", "a\x00b"}, strewn.SpecialTokens(false))
	holds(t, c, ids, 6674, 752, 10119)
	holds(t, c, offsets, 0, 2, 2)
	vocabulary := must(tokenizer.Vocabulary(c))
	equal(t, []any{len(vocabulary), tokenizer.VocabularySize(), vocabulary[752]}, []any{29528, 29528, "中"})

	ids, mask, typeIDs := tokenizer.EncodePadded(c, []string{"hello world", "hello"}, strewn.Pairs{"cafe", "world"})
	holds(t, c, ids, 101, 6598, 1094, 102, 6674, 102, 101, 6598, 102, 1094, 102, 0)
	holds(t, c, mask, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0)
	holds(t, c, typeIDs, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0)
	ids, _ = tokenizer.Encode(c, hello, strewn.MaxLength(3))
	holds(t, c, ids, 101, 6598, 102)
	ids, _ = tokenizer.Encode(c, hello, strewn.Pairs(nil))
	fails(t, ids.Err(), strewn.ErrShape)
}

func TestATextThatIsNotUTF8IsNamed(t *testing.T) {
	c := newContext(t)
	ids, _ := must(strewn.LoadTokenizer(c, model2vec)).Encode(c, []string{"a", "b"}, strewn.Pairs{"tea", "caf\xe9"})
	var failure *strewn.Error
	equal(t, errors.As(ids.Err(), &failure), true)
	equal(t, []any{failure.Kind, failure.Argument, failure.Position}, []any{strewn.ErrArgument, "pairs", int64(1)})
}

func TestEmptyBatchesOfTexts(t *testing.T) {
	c := newContext(t)
	_, offsets := must(strewn.LoadTokenizer(c, model2vec)).Encode(c, nil)
	equal(t, offsets.Shape(), []int{0})
	equal(t, must(strewn.LoadEmbedder(c, model2vec)).Embed(c, nil).Shape(), []int{0, 2})
	equal(t, must(must(strewn.LoadFastText(c, languages)).Predict(c, nil, 1, 0)), [][]strewn.Prediction{})
}

func TestAnEmbedderComesFromAFolderOrAFileSystem(t *testing.T) {
	c := newContext(t)
	holds(t, c, must(strewn.LoadEmbedder(c, model2vec)).Embed(c, hello), helloVector()...)
	holds(t, c, must(strewn.LoadEmbedderFS(c, os.DirFS(model2vec), "")).Embed(c, hello), helloVector()...)
	fails(t, errorOf(strewn.LoadEmbedder(c, "absent")), fs.ErrNotExist)
	fails(t, errorOf(strewn.LoadEmbedderFS(c, fstest.MapFS{}, "")), strewn.ErrFormat)
	fails(t, errorOf(strewn.LoadEmbedderFS(c, fstest.MapFS{"modules.json/is a folder": {}}, "")), strewn.ErrIO)
}

func TestAnEmbedderIsFineTunedQuantisedAndSaved(t *testing.T) {
	c, folder := newContext(t), t.TempDir()
	original := must(strewn.LoadEmbedder(c, model2vec))
	tuned, target := must(original.Trainable(c)), strewn.NewTensor(c, []float32{1, 0}, 1, 2)
	optimizer := must(strewn.NewOptimizer(c, strewn.Adagrad, list(tuned.Table(c)), strewn.LearningRate(2)))
	for step := 0; step < 100; step++ {
		check(t, optimizer.Minimize(c, c.SquaredLoss(tuned.Embed(c, hello), target)))
	}
	check(t, must(tuned.Quantize(c, 8)).Save(c, folder))
	saved := must(strewn.LoadEmbedder(c, folder))
	equal(t, []int{saved.Width(), saved.Table(c).QuantizedBits()}, []int{2, 8})
	equal(t, must(strewn.Item[float64](c, c.SquaredLoss(saved.Embed(c, hello), target))) < 1e-3, true)
	holds(t, c, original.Embed(c, hello), helloVector()...)
}

// The figures are those of fastText's own program.
func TestFastTextNamesLanguagesAtAnyIndexBase(t *testing.T) {
	c := newContext(t)
	model := must(strewn.LoadFastTextBytes(c, must(os.ReadFile(languages))))
	for base := 0; base < 2; base++ {
		check(t, c.SetIndexBase(base))
		rows := must(model.Predict(c, []string{"Good morning, how are you?", "こんにちは世界"}, 2, 0.04))
		equal(t, len(rows), 2)
		for i, want := range []string{"[{__label__en 0.988}]", "[{__label__ja 0.940} {__label__zh 0.050}]"} {
			var got []string
			for _, found := range rows[i] {
				got = append(got, fmt.Sprintf("{%s %.3f}", found.Label, found.Probability))
			}
			equal(t, fmt.Sprint(got), want)
		}
	}
	equal(t, []any{model.Width(), len(model.Labels()), must(model.Words(c))[1]}, []any{16, 176, "de"})
	holds(t, c, c.Slice(model.WordVectors(c, []string{"hello"}), 1, 0, 2, 1), -1.0835, -0.039108)
	holds(t, c, c.Slice(model.Embed(c, hello), 1, 0, 2, 1), -0.65101, 0.10776)
}

func TestTextModelsEndWithTheirScope(t *testing.T) {
	c, before := newContext(t), liveTensors()
	var tokenizer *strewn.Tokenizer
	var embedder, kept *strewn.Embedder
	var model *strewn.FastText
	check(t, c.Scope(func(c *strewn.Context) error {
		tokenizer, model = must(strewn.LoadTokenizer(c, model2vec)), must(strewn.LoadFastText(c, languages))
		embedder = must(strewn.LoadEmbedderFS(c, os.DirFS(model2vec), ""))
		kept = must(embedder.Trainable(c))
		c.Keep(kept)
		return errorOf(model.Predict(c, hello, 1, 0))
	}))
	fails(t, errorOf(tokenizer.Vocabulary(c)), strewn.ErrClosed)
	fails(t, embedder.Embed(c, hello).Err(), strewn.ErrClosed)
	fails(t, errorOf(model.Predict(c, hello, 1, 0)), strewn.ErrClosed)
	equal(t, []int{embedder.Width(), kept.Width()}, []int{0, 2})
	check(t, kept.Close())
	equal(t, liveTensors() <= before, true)
}
