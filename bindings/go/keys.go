package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// Keys are a batch of ids for a [KeyMap]: [Strings], [Integers], or a [Tensor] of integers in any
// shape.
type Keys interface {
	// lend calls use with the keys as C takes them. There are lengths only for strings.
	lend(c *Context, use func(keys, lengths *Tensor))
}

// Strings are keys that are compared byte by byte.
type Strings []string

// Integers are keys of 64 bits. Convert a uint64 to the int64 with the same bits.
type Integers []int64

func (s Strings) lend(c *Context, use func(keys, lengths *Tensor)) {
	_ = c.Scope(func(c *Context) error {
		use(s.tensors(c))
		return nil
	})
}

// tensors returns the bytes end to end, and each string's number of them.
func (s Strings) tensors(c *Context) (bytes, lengths *Tensor) {
	sizes, total := make([]int64, len(s)), 0
	for i, key := range s {
		sizes[i] = int64(len(key))
		total += len(key)
	}
	joined := make([]byte, 0, total)
	for _, key := range s {
		joined = append(joined, key...)
	}
	return NewTensor(c, joined), NewTensor(c, sizes)
}

func (n Integers) lend(c *Context, use func(keys, lengths *Tensor)) {
	_ = c.Scope(func(c *Context) error {
		use(NewTensor(c, n), nil)
		return nil
	})
}

func (t *Tensor) lend(_ *Context, use func(keys, lengths *Tensor)) { use(t, nil) }

// lendKeys takes nil keys for none.
func (c *Context) lendKeys(keys Keys, use func(keys, lengths *Tensor)) {
	if keys == nil {
		use(nil, nil)
	} else {
		keys.lend(c, use)
	}
}

// A KeyType says which keys a [KeyMap] takes, or which ids a model stores.
type KeyType int

// The types of key.
const (
	KeysInteger KeyType = raw.KEYS_INTEGER
	KeysString  KeyType = raw.KEYS_STRING
)

// A KeyMapOption is [ReservedRows].
type KeyMapOption interface{ setKeyMap(*raw.KeyMapOptions) }

// ReservedRows come before those of the keys, and are by default 1. The first is the unknown row.
type ReservedRows int

func (v ReservedRows) setKeyMap(options *raw.KeyMapOptions) { options.ReservedRows = int64(v) }

func keyMapOptions(list []KeyMapOption) *raw.KeyMapOptions {
	options := new(raw.KeyMapOptions)
	raw.KeyMapOptionsInit(options, int64(unsafe.Sizeof(*options)))
	for _, option := range list {
		option.setKeyMap(options)
	}
	return options
}
