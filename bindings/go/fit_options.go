package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// A TextClassifierOption is [Seed], [Epochs], [Penalty], [Progress] or the result of [StartFrom].
type TextClassifierOption interface{ setTextClassifier(*textClassifierSettings) }

// A RecommenderOption is [Seed], [Width], [Epochs], [Penalty] or [Progress].
type RecommenderOption interface{ setRecommender(*recommenderSettings) }

// Seed is by default 0. The same rows in the same order, with the same options, give the same model.
type Seed int64

// Width is the length of a user's or an item's vector. By default it is chosen from the data.
type Width int

// Epochs is the number of passes over the rows. By default it is chosen from the data.
type Epochs int

// Penalty is the strength of the L2 penalty. By default it is chosen from the data.
type Penalty float64

// Progress is told the share of the work that is done, about 20 times a second, on the goroutine that
// trains. The share never falls, and is 1 only at the end.
type Progress func(done float64)

// StartFrom has a classifier start from a copy of an embedder's static table, which helps most with
// few texts.
func StartFrom(embedder *Embedder) TextClassifierOption { return startFrom{embedder} }

type startFrom struct{ embedder *Embedder }

func (v Seed) setTextClassifier(s *textClassifierSettings)     { s.options.Seed = int64(v) }
func (v Epochs) setTextClassifier(s *textClassifierSettings)   { s.options.Epochs = int64(v) }
func (v Penalty) setTextClassifier(s *textClassifierSettings)  { s.options.Penalty = float64(v) }
func (v Progress) setTextClassifier(s *textClassifierSettings) { s.progress = v }
func (v startFrom) setTextClassifier(s *textClassifierSettings) {
	s.embedder = v.embedder.held()
}

func (v Seed) setRecommender(s *recommenderSettings)     { s.options.Seed = int64(v) }
func (v Width) setRecommender(s *recommenderSettings)    { s.options.Width = int64(v) }
func (v Epochs) setRecommender(s *recommenderSettings)   { s.options.Epochs = int64(v) }
func (v Penalty) setRecommender(s *recommenderSettings)  { s.options.Penalty = float64(v) }
func (v Progress) setRecommender(s *recommenderSettings) { s.progress = v }

type textClassifierSettings struct {
	options  *raw.TextClassifierOptions
	progress Progress
	embedder operand
}

func (s textClassifierSettings) nativeEmbedder() raw.Embedder {
	return raw.Embedder(s.embedder.handle.native())
}

func newTextClassifierSettings(list []TextClassifierOption) textClassifierSettings {
	settings := textClassifierSettings{options: new(raw.TextClassifierOptions)}
	raw.TextClassifierOptionsInit(settings.options, int64(unsafe.Sizeof(*settings.options)))
	for _, option := range list {
		option.setTextClassifier(&settings)
	}
	return settings
}

type recommenderSettings struct {
	options  *raw.RecommenderOptions
	progress Progress
}

func newRecommenderSettings(list []RecommenderOption) recommenderSettings {
	settings := recommenderSettings{options: new(raw.RecommenderOptions)}
	raw.RecommenderOptionsInit(settings.options, int64(unsafe.Sizeof(*settings.options)))
	for _, option := range list {
		option.setRecommender(&settings)
	}
	return settings
}
