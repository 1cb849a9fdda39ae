package strewn

import (
	"errors"
	"io/fs"

	"strewn/internal/raw"
)

// An Embedder turns texts into vectors, with a static table (model2vec) or an encoder in an ONNX file
// (sentence-transformers). It is safe for use by many goroutines.
type Embedder struct{ handle }

func (e *Embedder) base() *handle {
	if e == nil {
		return nil
	}
	return &e.handle
}

func (e *Embedder) held() operand        { return required("embedder", e.base()) }
func (e *Embedder) native() raw.Embedder { return raw.Embedder(e.base().native()) }

func makeEmbedder(c *Context, function string, held operands, body func(raw.Context, *raw.Embedder) raw.Status) (*Embedder, error) {
	e := &Embedder{handle{kind: embedderKind}}
	return valid(e, c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.Embedder)(&e.pointer))
	}, &e.handle))
}

// LoadEmbedder reads a model's folder, given its path or that of one of the ONNX files in it. The
// weights are mapped, as by [MapArchive].
func LoadEmbedder(c *Context, path string) (*Embedder, error) {
	e, err := makeEmbedder(c, "embedder_load", operands{text("path", path)}, func(context raw.Context, out *raw.Embedder) raw.Status {
		return raw.EmbedderLoad(context, raw.NewText(path), out)
	})
	return e, readError(err, path)
}

// LoadEmbedderFS is [LoadEmbedder] for the root of a file system, such as an embedded folder or a zip
// file. It reads only the files that it needs. onnxFile is a name in it, or "" for the usual one.
func LoadEmbedderFS(c *Context, folder fs.FS, onnxFile string) (*Embedder, error) {
	files, err := NewArchive(c, nil)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	for {
		e, err := makeEmbedder(c, "embedder_load_files", operands{files.read(), text("onnx_file", onnxFile)}, func(context raw.Context, out *raw.Embedder) raw.Status {
			return raw.EmbedderLoadFiles(context, files.native(), textOrNull(onnxFile), false, out)
		})
		var wanted *Error
		if !errors.As(err, &wanted) || wanted.Kind != ErrNotFound {
			return e, err
		}
		if err := addFile(c, files, folder, wanted.Argument); err != nil {
			return nil, err
		}
	}
}

// addFile enters a file that the folder lacks as an empty one.
func addFile(c *Context, files *Archive, folder fs.FS, name string) error {
	file, err := fs.ReadFile(folder, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		failure := refusal(ErrIO, "embedder_load_files", "folder", "cannot be read: "+err.Error())
		failure.cause = err
		return failure
	}
	bytes := NewTensor(c, file)
	defer bytes.Close()
	return files.SetTensor(c, name, bytes)
}

// Close frees the embedder. The error is always nil.
func (e *Embedder) Close() error { return e.base().close() }

// Width returns the length of the vectors.
func (e *Embedder) Width() int {
	return property(e.held(), func() int { return int(raw.EmbedderWidth(e.native())) })
}

// Embed returns F32 [texts, width], which has a gradient if the embedder's table requires one.
func (e *Embedder) Embed(c *Context, texts []string) *Tensor {
	out := new(Tensor)
	c.mapTexts("embedder_embed", e.held(), texts, func(context raw.Context, texts, lengths raw.Tensor) raw.Status {
		return raw.EmbedderEmbed(context, e.native(), texts, lengths, out.slot())
	}, out)
	return out
}

// Table returns a static embedder's own table: later calls see what is written to it.
func (e *Embedder) Table(c *Context) *Tensor {
	out := new(Tensor)
	c.produce("embedder_table", operands{e.held()}, func(context raw.Context) raw.Status {
		return raw.EmbedderTable(context, e.native(), out.slot())
	}, out)
	return out
}

// Trainable returns an embedder with an F32 copy of the table that requires gradients. To fine-tune
// it, give its [Embedder.Table] to an optimizer.
func (e *Embedder) Trainable(c *Context) (*Embedder, error) {
	return makeEmbedder(c, "embedder_trainable", operands{e.held()}, func(context raw.Context, out *raw.Embedder) raw.Status {
		return raw.EmbedderTrainable(context, e.native(), out)
	})
}

// Quantize returns an embedder with the table in 8 or 4 bits.
func (e *Embedder) Quantize(c *Context, bits int) (*Embedder, error) {
	return makeEmbedder(c, "embedder_quantize", operands{e.held()}, func(context raw.Context, out *raw.Embedder) raw.Status {
		return raw.EmbedderQuantize(context, e.native(), int64(bits), out)
	})
}

// Save writes a static embedder as a model2vec folder, which it makes if need be.
func (e *Embedder) Save(c *Context, folder string) error {
	return c.call("embedder_save", operands{e.held(), text("folder", folder)}, func(context raw.Context) raw.Status {
		return raw.EmbedderSave(context, e.native(), raw.NewText(folder))
	})
}
