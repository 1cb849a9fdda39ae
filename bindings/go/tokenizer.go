package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// A Tokenizer turns texts into the ids that a model was trained on. It is safe for use by many
// goroutines. A text that is not UTF-8 gives [ErrArgument] with its position.
type Tokenizer struct{ handle }

func (t *Tokenizer) base() *handle {
	if t == nil {
		return nil
	}
	return &t.handle
}

func (t *Tokenizer) held() operand         { return required("tokenizer", t.base()) }
func (t *Tokenizer) native() raw.Tokenizer { return raw.Tokenizer(t.base().native()) }

func makeTokenizer(c *Context, function string, held operands, body func(raw.Context, *raw.Tokenizer) raw.Status) (*Tokenizer, error) {
	t := &Tokenizer{handle{kind: tokenizerKind}}
	return valid(t, c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.Tokenizer)(&t.pointer))
	}, &t.handle))
}

// LoadTokenizer reads a tokenizer.json, given its path or that of its folder.
func LoadTokenizer(c *Context, path string) (*Tokenizer, error) {
	t, err := makeTokenizer(c, "tokenizer_load", operands{text("path", path)}, func(context raw.Context, out *raw.Tokenizer) raw.Status {
		return raw.TokenizerLoad(context, raw.NewText(path), out)
	})
	return t, readError(err, path)
}

// LoadTokenizerBytes is [LoadTokenizer] for the bytes of the file, which it does not keep.
func LoadTokenizerBytes(c *Context, file []byte) (*Tokenizer, error) {
	return makeTokenizer(c, "tokenizer_load_bytes", nil, func(context raw.Context, out *raw.Tokenizer) raw.Status {
		return raw.TokenizerLoadBytes(context, raw.First(file), int64(len(file)), out)
	})
}

// Close frees the tokenizer. The error is always nil.
func (t *Tokenizer) Close() error { return t.base().close() }

// VocabularySize returns the rows that a table for this tokenizer has.
func (t *Tokenizer) VocabularySize() int {
	return property(t.held(), func() int { return int(raw.TokenizerVocabularySize(t.native())) })
}

// Vocabulary returns the token of each id in order, with "" for an unused id.
func (t *Tokenizer) Vocabulary(c *Context) ([]string, error) {
	return c.listTexts("tokenizer_vocabulary", t.held(), func(context raw.Context, tokens, lengths *raw.Tensor) raw.Status {
		return raw.TokenizerVocabulary(context, t.native(), tokens, lengths)
	})
}

// Encode returns the ids of all the texts in one vector, and where each text's start, as
// [Context.EmbeddingBag] takes them.
func (t *Tokenizer) Encode(c *Context, texts []string, options ...EncodeOption) (ids, offsets *Tensor) {
	ids, offsets = new(Tensor), new(Tensor)
	t.encode(c, "tokenizer_encode", texts, options, func(context raw.Context, in encodeInputs) raw.Status {
		return raw.TokenizerEncode(context, t.native(), in.texts, in.lengths, in.pairs, in.pairLengths, in.options, ids.slot(), offsets.slot())
	}, ids, offsets)
	return ids, offsets
}

// EncodePadded returns matrices with a row for each text, as an encoder takes them. mask is 1 for a
// token and 0 for padding, and typeIDs tells the two texts of a pair apart.
func (t *Tokenizer) EncodePadded(c *Context, texts []string, options ...EncodeOption) (ids, mask, typeIDs *Tensor) {
	ids, mask, typeIDs = new(Tensor), new(Tensor), new(Tensor)
	t.encode(c, "tokenizer_encode_padded", texts, options, func(context raw.Context, in encodeInputs) raw.Status {
		return raw.TokenizerEncodePadded(context, t.native(), in.texts, in.lengths, in.pairs, in.pairLengths, in.options, ids.slot(), mask.slot(), typeIDs.slot())
	}, ids, mask, typeIDs)
	return ids, mask, typeIDs
}

type encodeInputs struct {
	texts, lengths, pairs, pairLengths raw.Tensor
	options                            *raw.EncodeOptions
}

func (t *Tokenizer) encode(c *Context, function string, batch []string, options []EncodeOption, body func(raw.Context, encodeInputs) raw.Status, results ...*Tensor) {
	settings := newEncodeSettings(options)
	c.lendKeys(Strings(batch), func(texts, lengths *Tensor) {
		c.lendKeys(settings.pairs, func(pairs, pairLengths *Tensor) {
			held := operands{t.held(), texts.as("texts"), lengths.as("lengths"), pairs.orNil("pairs"), pairLengths.orNil("pair_lengths")}
			c.produce(function, held, func(context raw.Context) raw.Status {
				return body(context, encodeInputs{texts.native(), lengths.native(), pairs.native(), pairLengths.native(), settings.options})
			}, results...)
		})
	})
}

// An EncodeOption is [Pairs], [SpecialTokens] or [MaxLength].
type EncodeOption interface{ setEncode(*encodeSettings) }

// Pairs has a second text for each of the texts, such as a passage for a question.
type Pairs []string

// SpecialTokens says whether to add those of the file's template, such as [CLS]. The default is true.
type SpecialTokens bool

// MaxLength is the most ids of a text or a pair, or 0 for no limit. The default is the file's.
type MaxLength int

func (v Pairs) setEncode(s *encodeSettings)         { s.pairs = Strings(v) }
func (v SpecialTokens) setEncode(s *encodeSettings) { s.options.SpecialTokens = raw.Bool(bool(v)) }
func (v MaxLength) setEncode(s *encodeSettings)     { s.options.MaxLength = int64(v) }

type encodeSettings struct {
	pairs   Keys
	options *raw.EncodeOptions
}

func newEncodeSettings(list []EncodeOption) encodeSettings {
	settings := encodeSettings{options: new(raw.EncodeOptions)}
	raw.EncodeOptionsInit(settings.options, int64(unsafe.Sizeof(*settings.options)))
	for _, option := range list {
		option.setEncode(&settings)
	}
	return settings
}
