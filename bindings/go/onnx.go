package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// LoadGraph reads an ONNX model, and any external data in its folder. A file that is damaged, or that
// needs operators which Strewn lacks, gives [ErrFormat] with the cause.
func LoadGraph(c *Context, path string) (*Graph, error) {
	g, err := makeGraph(c, "graph_load", operands{text("path", path)}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphLoad(context, raw.NewText(path), out)
	})
	return g, readError(err, path)
}

// LoadGraphBytes is [LoadGraph] for the bytes of a model with no external data, which it does not keep.
func LoadGraphBytes(c *Context, file []byte) (*Graph, error) {
	return makeGraph(c, "graph_load_bytes", nil, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphLoadBytes(context, raw.First(file), int64(len(file)), out)
	})
}

// MapGraph maps the files as [MapArchive] does, so that only the rows used are read.
func MapGraph(c *Context, path string) (*Graph, error) {
	g, err := makeGraph(c, "graph_map", operands{text("path", path)}, func(context raw.Context, out *raw.Graph) raw.Status {
		return raw.GraphMap(context, raw.NewText(path), out)
	})
	return g, readError(err, path)
}

// A GraphSaveOption is [MostInlineBytes].
type GraphSaveOption interface{ setGraphSave(*raw.GraphSaveOptions) }

// MostInlineBytes is by default 1 GiB. Initializers that take more go to a second file beside the
// model, named PATH.CHECKSUM.data.
type MostInlineBytes int64

func (v MostInlineBytes) setGraphSave(o *raw.GraphSaveOptions) { o.MostInlineBytes = int64(v) }

// Save writes an ONNX model with the initializers of one moment, while other contexts go on running
// and training it. After a failure or a kill, the old model is whole.
func (g *Graph) Save(c *Context, path string, options ...GraphSaveOption) error {
	return c.call("graph_save", operands{g.read(), text("path", path)}, func(context raw.Context) raw.Status {
		settings := new(raw.GraphSaveOptions)
		raw.GraphSaveOptionsInit(settings, int64(unsafe.Sizeof(*settings)))
		for _, option := range options {
			option.setGraphSave(settings)
		}
		return raw.GraphSave(context, g.native(), raw.NewText(path), settings)
	})
}

// SaveBytes returns the bytes of an ONNX model of less than 2 GiB.
func (g *Graph) SaveBytes(c *Context) ([]byte, error) {
	return c.produceBytes("graph_save_bytes", g.read(), func(context raw.Context, out *raw.Tensor) raw.Status {
		return raw.GraphSaveBytes(context, g.native(), out)
	})
}
