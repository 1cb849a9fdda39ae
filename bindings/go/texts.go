package strewn

import "strewn/internal/raw"

// Texts cross to and from C as string keys do: as their bytes end to end, and their lengths.

// HashTexts returns the features that a [TextClassifier] uses, for a model of your own: each text's words
// and pairs of words, and with charGrams its words' pieces of 3 to 5 characters, hashed into buckets rows.
// The results are as from [Tokenizer.Encode].
func (c *Context) HashTexts(texts []string, buckets int, charGrams bool) (ids, offsets *Tensor) {
	ids, offsets = new(Tensor), new(Tensor)
	c.mapTexts("hash_texts", operand{}, texts, func(context raw.Context, texts, lengths raw.Tensor) raw.Status {
		return raw.HashTexts(context, texts, lengths, int64(buckets), charGrams, ids.slot(), offsets.slot())
	}, ids, offsets)
	return ids, offsets
}

// mapTexts calls a function of model that fills results from a batch of texts.
func (c *Context) mapTexts(function string, model operand, batch []string, body func(context raw.Context, texts, lengths raw.Tensor) raw.Status, results ...*Tensor) {
	Strings(batch).lend(c, func(texts, lengths *Tensor) {
		c.produce(function, operands{model, texts.as("texts"), lengths.as("lengths")}, func(context raw.Context) raw.Status {
			return body(context, texts.native(), lengths.native())
		}, results...)
	})
}

// listTexts calls a function of model that gives a batch of texts.
func (c *Context) listTexts(function string, model operand, body func(context raw.Context, texts, lengths *raw.Tensor) raw.Status) ([]string, error) {
	texts, lengths := new(Tensor), new(Tensor)
	c.produce(function, operands{model}, func(context raw.Context) raw.Status {
		return body(context, texts.slot(), lengths.slot())
	}, texts, lengths)
	defer texts.Close()
	defer lengths.Close()
	return splitStrings(c, texts, lengths)
}

func splitStrings(c *Context, bytes, lengths *Tensor) ([]string, error) {
	sizes, err := Values[int](c, lengths)
	if err != nil {
		return nil, err
	}
	found := make([]string, len(sizes))
	return valid(found, View(bytes, func(joined []byte) {
		for i, size := range sizes {
			found[i], joined = string(joined[:size]), joined[size:]
		}
	}))
}
