package strewn

import "strewn/internal/raw"

// A FastText is a classifier or word vectors that fastText trained. It is safe for use by many
// goroutines.
type FastText struct {
	handle
	labels []string
}

// A Prediction is one of a text's labels.
type Prediction struct {
	Label       string // such as "__label__en"
	Probability float32
}

func (m *FastText) base() *handle {
	if m == nil {
		return nil
	}
	return &m.handle
}

func (m *FastText) held() operand        { return required("model", m.base()) }
func (m *FastText) native() raw.FastText { return raw.FastText(m.base().native()) }

func makeFastText(c *Context, function string, held operands, body func(raw.Context, *raw.FastText) raw.Status) (*FastText, error) {
	m := &FastText{handle: handle{kind: fastTextKind}}
	err := c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.FastText)(&m.pointer))
	}, &m.handle)
	if err != nil {
		return nil, err
	}
	m.labels, err = c.listTexts("fasttext_labels", m.held(), func(context raw.Context, labels, lengths *raw.Tensor) raw.Status {
		return raw.FastTextLabels(context, m.native(), labels, lengths)
	})
	if err != nil {
		m.Close()
	}
	return valid(m, err)
}

// LoadFastText maps a .bin or .ftz file, as [MapArchive] does.
func LoadFastText(c *Context, path string) (*FastText, error) {
	m, err := makeFastText(c, "fasttext_load", operands{text("path", path)}, func(context raw.Context, out *raw.FastText) raw.Status {
		return raw.FastTextLoad(context, raw.NewText(path), out)
	})
	return m, readError(err, path)
}

// LoadFastTextBytes is [LoadFastText] for the bytes of the file, which it does not keep.
func LoadFastTextBytes(c *Context, file []byte) (*FastText, error) {
	return makeFastText(c, "fasttext_load_bytes", nil, func(context raw.Context, out *raw.FastText) raw.Status {
		return raw.FastTextLoadBytes(context, raw.First(file), int64(len(file)), out)
	})
}

// Close frees the model. The error is always nil.
func (m *FastText) Close() error { return m.base().close() }

// Width returns the length of the vectors.
func (m *FastText) Width() int {
	return property(m.held(), func() int { return int(raw.FastTextWidth(m.native())) })
}

// Labels returns those of a classifier.
func (m *FastText) Labels() []string {
	return property(m.held(), func() []string { return append([]string(nil), m.labels...) })
}

// Words returns those that have vectors of their own.
func (m *FastText) Words(c *Context) ([]string, error) {
	return c.listTexts("fasttext_words", m.held(), func(context raw.Context, words, lengths *raw.Tensor) raw.Status {
		return raw.FastTextWords(context, m.native(), words, lengths)
	})
}

// Predict returns each text's k most probable labels, best first, of those whose probability is at
// least threshold. A k of -1 means all.
func (m *FastText) Predict(c *Context, texts []string, k int, threshold float64) ([][]Prediction, error) {
	labels, probabilities := new(Tensor), new(Tensor)
	c.mapTexts("fasttext_predict", m.held(), texts, func(context raw.Context, texts, lengths raw.Tensor) raw.Status {
		return raw.FastTextPredict(context, m.native(), texts, lengths, int64(k), threshold, labels.slot(), probabilities.slot())
	}, labels, probabilities)
	defer labels.Close()
	defer probabilities.Close()
	return m.predictions(c, labels, probabilities)
}

// predictions names the labels.
func (m *FastText) predictions(c *Context, labels, probabilities *Tensor) ([][]Prediction, error) {
	places, err := Values[int](c, labels)
	if err != nil {
		return nil, err
	}
	values, err := Values[float32](c, probabilities)
	if err != nil {
		return nil, err
	}
	return rankedRows(labels.Extent(0), places, c.IndexBase(), func(i, place int) Prediction {
		return Prediction{m.labels[place], values[i]}
	}), nil
}

// WordVectors returns F32 [words, width]. A word that the model lacks gets the mean of its subwords.
func (m *FastText) WordVectors(c *Context, words []string) *Tensor {
	out := new(Tensor)
	c.mapTexts("fasttext_word_vectors", m.held(), words, func(context raw.Context, words, lengths raw.Tensor) raw.Status {
		return raw.FastTextWordVectors(context, m.native(), words, lengths, out.slot())
	}, out)
	return out
}

// Embed returns F32 [texts, width]: what fastText calls sentence vectors.
func (m *FastText) Embed(c *Context, texts []string) *Tensor {
	out := new(Tensor)
	c.mapTexts("fasttext_embed", m.held(), texts, func(context raw.Context, texts, lengths raw.Tensor) raw.Status {
		return raw.FastTextEmbed(context, m.native(), texts, lengths, out.slot())
	}, out)
	return out
}
