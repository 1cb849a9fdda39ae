package strewn

import "strewn/internal/raw"

// Texts cross to and from C as string keys do: as their bytes end to end, and their lengths.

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
