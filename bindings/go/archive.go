package strewn

import (
	"sync"

	"strewn/internal/raw"
)

// A Format is a kind of file for tensors.
type Format int

// The formats. NumPy's two hold no BF16.
const (
	FormatSafetensors Format = raw.FORMAT_SAFETENSORS
	FormatNpy         Format = raw.FORMAT_NPY // one tensor, which is read as "arr_0", and no metadata
	FormatNpz         Format = raw.FORMAT_NPZ
)

// An Archive is a set of named tensors with metadata: a safetensors, npz or npy file. It is safe for
// use by many goroutines.
type Archive struct {
	handle
	mutex sync.RWMutex
}

func (a *Archive) base() *handle {
	if a == nil {
		return nil
	}
	return &a.handle
}

func (a *Archive) read() operand {
	if a == nil {
		return required("archive", nil)
	}
	return operand{name: "archive", handle: &a.handle, lock: a.mutex.RLocker()}
}

func (a *Archive) changed() operand {
	held := a.read()
	if a != nil {
		held.lock = &a.mutex
	}
	return held
}

func (a *Archive) native() raw.Archive { return raw.Archive(a.base().native()) }

func makeArchive(c *Context, function string, held operands, body func(raw.Context, *raw.Archive) raw.Status) (*Archive, error) {
	a := &Archive{handle: handle{kind: archiveKind}}
	return valid(a, c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.Archive)(&a.pointer))
	}, &a.handle))
}

// NewArchive returns an archive of the tensors as they are now. There may be none.
func NewArchive(c *Context, tensors map[string]*Tensor) (*Archive, error) {
	a, err := makeArchive(c, "archive_create", nil, raw.ArchiveCreate)
	if err != nil {
		return nil, err
	}
	for name, tensor := range tensors {
		if err := a.SetTensor(c, name, tensor); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

// LoadArchive reads a file into writable tensors on the CPU. Its contents tell the format.
func LoadArchive(c *Context, path string) (*Archive, error) {
	a, err := makeArchive(c, "archive_load", operands{text("path", path)}, func(context raw.Context, out *raw.Archive) raw.Status {
		return raw.ArchiveLoad(context, raw.NewText(path), out)
	})
	return a, readError(err, path)
}

// LoadArchiveBytes is [LoadArchive] for the bytes of a file, which it does not keep.
func LoadArchiveBytes(c *Context, file []byte) (*Archive, error) {
	return makeArchive(c, "archive_load_bytes", nil, func(context raw.Context, out *raw.Archive) raw.Status {
		return raw.ArchiveLoadBytes(context, raw.First(file), int64(len(file)), out)
	})
}

// MapArchive maps a file, so that only the rows used are read. The tensors are read-only. If another
// program truncates the file, the system ends this process at its next read.
func MapArchive(c *Context, path string) (*Archive, error) {
	a, err := makeArchive(c, "archive_map", operands{text("path", path)}, func(context raw.Context, out *raw.Archive) raw.Status {
		return raw.ArchiveMap(context, raw.NewText(path), out)
	})
	return a, readError(err, path)
}

// Close gives up the archive. Tensors that were taken from it stay open. The error is always nil.
func (a *Archive) Close() error { return a.base().close() }

// Save writes npy or npz if the path ends so, and otherwise safetensors. After a failure or a kill,
// the old file is whole.
func (a *Archive) Save(c *Context, path string) error {
	return c.call("archive_save", operands{a.read(), text("path", path)}, func(context raw.Context) raw.Status {
		return raw.ArchiveSave(context, a.native(), raw.NewText(path))
	})
}

// SaveBytes returns the bytes of a file.
func (a *Archive) SaveBytes(c *Context, format Format) ([]byte, error) {
	return c.produceBytes("archive_save_bytes", a.read(), func(context raw.Context, out *raw.Tensor) raw.Status {
		return raw.ArchiveSaveBytes(context, a.native(), int64(format), out)
	})
}

func (c *Context) produceBytes(function string, source operand, body func(raw.Context, *raw.Tensor) raw.Status) ([]byte, error) {
	file := new(Tensor)
	c.produce(function, operands{source}, func(context raw.Context) raw.Status { return body(context, file.slot()) }, file)
	defer file.Close()
	return Values[byte](c, file)
}

// SourceFormat returns the format that the archive was read from, or 0.
func (a *Archive) SourceFormat() Format {
	return property(a.read(), func() Format { return Format(raw.ArchiveSourceFormat(a.native())) })
}

// Len returns the number of tensors.
func (a *Archive) Len() int {
	return property(a.read(), func() int { return int(raw.ArchiveTensorCount(a.native())) })
}

// Names returns the names of the tensors, sorted.
func (a *Archive) Names() []string {
	return property(a.read(), func() []string {
		return listNames(func(i int64) raw.Text { return raw.ArchiveTensorName(a.native(), i) })
	})
}

// Tensor returns an entry, or a tensor that carries [ErrNotFound]. Writing to it leaves the archive as
// it is.
func (a *Archive) Tensor(c *Context, name string) *Tensor {
	out := new(Tensor)
	c.produce("archive_tensor", operands{a.read(), text("name", name)}, func(context raw.Context) raw.Status {
		return raw.ArchiveTensor(context, a.native(), raw.NewText(name), out.slot())
	}, out)
	return out
}

// Tensors returns [Archive.Tensor] for each name.
func (a *Archive) Tensors(c *Context) map[string]*Tensor {
	tensors := map[string]*Tensor{}
	for _, name := range a.Names() {
		tensors[name] = a.Tensor(c, name)
	}
	return tensors
}

// SetTensor adds or replaces an entry, with the values that the tensor has now.
func (a *Archive) SetTensor(c *Context, name string, t *Tensor) error {
	return c.call("archive_set_tensor", operands{a.changed(), text("name", name), t.as("tensor")}, func(context raw.Context) raw.Status {
		return raw.ArchiveSetTensor(context, a.native(), raw.NewText(name), t.native())
	})
}

// Unreadable returns, by name, why members of the file could not be read. A save in the same
// format keeps them.
func (a *Archive) Unreadable() map[string]string {
	return property(a.read(), func() map[string]string {
		return listEntries(
			func(i int64) raw.Text { return raw.ArchiveUnreadableName(a.native(), i) },
			func(name raw.Text) raw.Text { return raw.ArchiveUnreadableCause(a.native(), name) })
	})
}

// Metadata returns a copy of the metadata.
func (a *Archive) Metadata() map[string]string {
	return property(a.read(), func() map[string]string {
		return listEntries(
			func(i int64) raw.Text { return raw.ArchiveMetadataKey(a.native(), i) },
			func(key raw.Text) raw.Text { return raw.ArchiveMetadata(a.native(), key) })
	})
}

// SetMetadata adds or replaces an entry. Keys that start with "strewn." are reserved.
func (a *Archive) SetMetadata(c *Context, key, value string) error {
	return c.call("archive_set_metadata", operands{a.changed(), text("key", key), text("value", value)}, func(context raw.Context) raw.Status {
		return raw.ArchiveSetMetadata(context, a.native(), raw.NewText(key), raw.NewText(value))
	})
}
