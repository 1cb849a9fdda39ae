package strewn

import "strewn/internal/raw"

// A KeyMap gives each of a set of ids a row of a table, in the order of their arrival. It is safe for
// use by many goroutines, and a lookup sees all of a change or none of it.
type KeyMap struct{ handle }

func (m *KeyMap) base() *handle {
	if m == nil {
		return nil
	}
	return &m.handle
}

func (m *KeyMap) held() operand      { return required("map", m.base()) }
func (m *KeyMap) native() raw.KeyMap { return raw.KeyMap(m.base().native()) }

func makeKeyMap(c *Context, function string, held operands, body func(raw.Context, *raw.KeyMap) raw.Status) (*KeyMap, error) {
	m := &KeyMap{handle{kind: keyMapKind}}
	return valid(m, c.call(function, held, func(context raw.Context) raw.Status {
		return body(context, (*raw.KeyMap)(&m.pointer))
	}, &m.handle))
}

// NewKeyMap returns a map with no keys.
func NewKeyMap(c *Context, keyType KeyType, options ...KeyMapOption) (*KeyMap, error) {
	return makeKeyMap(c, "key_map_create", nil, func(context raw.Context, out *raw.KeyMap) raw.Status {
		return raw.KeyMapCreate(context, int64(keyType), keyMapOptions(options), out)
	})
}

// LoadKeyMap builds the map that [KeyMap.Save] put into the archive.
func LoadKeyMap(c *Context, archive *Archive, prefix string) (*KeyMap, error) {
	return makeKeyMap(c, "key_map_load", operands{archive.read(), text("prefix", prefix)}, func(context raw.Context, out *raw.KeyMap) raw.Status {
		return raw.KeyMapLoad(context, archive.native(), raw.NewText(prefix), out)
	})
}

// Copy returns a map with the same keys and rows, which later changes to either do not reach.
func (m *KeyMap) Copy(c *Context) (*KeyMap, error) {
	return makeKeyMap(c, "key_map_copy", operands{m.held()}, func(context raw.Context, out *raw.KeyMap) raw.Status {
		return raw.KeyMapCopy(context, m.native(), out)
	})
}

// Close frees the map. The error is always nil.
func (m *KeyMap) Close() error { return m.base().close() }

// Save puts a copy of the map into the archive, as tensors whose names start with prefix.
func (m *KeyMap) Save(c *Context, archive *Archive, prefix string) error {
	return c.call("key_map_save", operands{m.held(), archive.changed(), text("prefix", prefix)}, func(context raw.Context) raw.Status {
		return raw.KeyMapSave(context, m.native(), archive.native(), raw.NewText(prefix))
	})
}

// Type returns which keys the map takes.
func (m *KeyMap) Type() KeyType {
	return property(m.held(), func() KeyType { return KeyType(raw.KeyMapType(m.native())) })
}

// ReservedRows returns how many rows come before those of the keys.
func (m *KeyMap) ReservedRows() int {
	return property(m.held(), func() int { return int(raw.KeyMapReservedRows(m.native())) })
}

// RowCount returns the rows that a table for the map needs: the reserved ones, and one for each key.
func (m *KeyMap) RowCount() int {
	return property(m.held(), func() int { return int(raw.KeyMapRowCount(m.native())) })
}

// UnknownRow returns the row of every key that the map lacks, or -1 if such a key is an error.
func (m *KeyMap) UnknownRow(c *Context) (int, error) {
	row := int64(-1)
	err := c.call("key_map_unknown_row", operands{m.held()}, func(context raw.Context) raw.Status {
		row = raw.KeyMapUnknownRow(context, m.native())
		return raw.OK
	})
	return int(row), err
}

// SetUnknownRow sets it to a reserved row, to that of a key such as "[UNK]", or to -1.
func (m *KeyMap) SetUnknownRow(c *Context, row int) error {
	return c.call("key_map_set_unknown_row", operands{m.held()}, func(context raw.Context) raw.Status {
		return raw.KeyMapSetUnknownRow(context, m.native(), int64(row))
	})
}

// Add gives the next rows to the keys that the map lacks. [Context.AddRows] grows tables with it.
func (m *KeyMap) Add(c *Context, keys Keys) (err error) {
	c.lendKeys(keys, func(keys, lengths *Tensor) {
		err = c.call("key_map_add", operands{m.held(), keys.as("keys"), lengths.orNil("lengths")}, func(context raw.Context) raw.Status {
			return raw.KeyMapAdd(context, m.native(), keys.native(), lengths.native())
		})
	})
	return err
}

type keyLookup func(context raw.Context, m raw.KeyMap, keys, lengths raw.Tensor, out *raw.Tensor) raw.Status

func (m *KeyMap) lookUp(c *Context, function string, keys Keys, lookup keyLookup) *Tensor {
	out := new(Tensor)
	c.lendKeys(keys, func(keys, lengths *Tensor) {
		c.produce(function, operands{m.held(), keys.as("keys"), lengths.orNil("lengths")}, func(context raw.Context) raw.Status {
			return lookup(context, m.native(), keys.native(), lengths.native(), out.slot())
		}, out)
	})
	return out
}

// Find returns each key's row as I64, counted from the context's index base. For a graph's input, use
// [Graph.Rows]. With no unknown row, a key that the map lacks gives [ErrNotFound].
func (m *KeyMap) Find(c *Context, keys Keys) *Tensor {
	return m.lookUp(c, "key_map_find", keys, raw.KeyMapFind)
}

// Contains returns whether the map has each key, as Bool.
func (m *KeyMap) Contains(c *Context, keys Keys) *Tensor {
	return m.lookUp(c, "key_map_contains", keys, raw.KeyMapContains)
}

// readKeys lends read the keys of rows, if they are of the type wanted.
func (m *KeyMap) readKeys(c *Context, wanted KeyType, rows *Tensor, read func(keys, lengths *Tensor) error) error {
	if actual := m.Type(); actual != wanted && actual != 0 {
		return refusal(ErrDType, "key_map_keys", "map", "has keys of the other type")
	}
	return c.Scope(func(c *Context) error {
		keys, lengths := new(Tensor), new(Tensor)
		c.produce("key_map_keys", operands{m.held(), rows.orNil("rows")}, func(context raw.Context) raw.Status {
			return raw.KeyMapKeys(context, m.native(), rows.native(), keys.slot(), lengths.slot())
		}, keys, lengths)
		return read(keys, lengths)
	})
}

// Integers returns the keys of rows or, for nil, all keys in the order of their rows.
func (m *KeyMap) Integers(c *Context, rows *Tensor) (found []int64, err error) {
	err = m.readKeys(c, KeysInteger, rows, func(keys, _ *Tensor) error {
		found, err = Values[int64](c, keys)
		return err
	})
	return found, err
}

// Strings is [KeyMap.Integers] for a map of strings.
func (m *KeyMap) Strings(c *Context, rows *Tensor) (found []string, err error) {
	err = m.readKeys(c, KeysString, rows, func(keys, lengths *Tensor) error {
		found, err = splitStrings(c, keys, lengths)
		return err
	})
	return found, err
}
