package strewn

import "strewn/internal/raw"

// Tables are tensors with the same rows, such as vectors and biases, and what must follow when rows
// come or go. A change reaches all of them or none.
//
// A tensor never changes its shape, so a change gives new ones. The old ones can still be read, but
// no longer trained. Step first: a pending gradient refuses the change. A new tensor belongs to the
// scope of the one that it replaces, or to the caller, so it outlives the scope of a single step.
type Tables struct {
	Tensors   []*Tensor
	Optimizer *Optimizer // may be nil
	KeyMap    *KeyMap    // may be nil
}

func (t Tables) held() operands {
	held := operands{{name: "map", handle: t.KeyMap.base()}, {name: "optimizer", handle: t.Optimizer.base()}}
	return held.list("tables", t.Tensors, len(t.Tensors))
}

// replace makes the successor of each table, and gives it the same owner.
func (c *Context) replace(function string, tables Tables, held operands, body func(raw.Context, *raw.Tensor) raw.Status) ([]*Tensor, error) {
	successors, err := c.produceList(function, append(tables.held(), held...), len(tables.Tensors), body)
	if err != nil {
		return nil, err
	}
	for i, old := range tables.Tensors {
		c.handOver(successors[i].base(), func() *scope { return c.scope.ownerOf(old.ref) })
	}
	return successors, nil
}

// AddRows adds rows at the end, and returns the grown tensors.
//
// With a key map there is a row for each of keys that it lacks. Then values[i] broadcasts to a row
// of table i for each key given, and no values mean zeros. Without one, keys is nil and values[i] is
// the new rows.
func (c *Context) AddRows(tables Tables, keys Keys, values ...*Tensor) (grown []*Tensor, err error) {
	count := len(tables.Tensors)
	c.lendKeys(keys, func(keys, lengths *Tensor) {
		held := operands{keys.orNil("keys"), lengths.orNil("lengths")}.listOrNil("values", values, count)
		grown, err = c.replace("add_rows", tables, held, func(context raw.Context, slots *raw.Tensor) raw.Status {
			return raw.AddRows(context, natives(tables.Tensors), natives(values), int64(count),
				tables.Optimizer.native(), tables.KeyMap.native(), keys.native(), lengths.native(), slots)
		})
	})
	return grown, err
}

// DropRows returns copies of the tensors without those rows. The others close up, in their order.
func (c *Context) DropRows(tables Tables, rows *Tensor) ([]*Tensor, error) {
	return c.replace("drop_rows", tables, operands{rows.as("rows")}, func(context raw.Context, slots *raw.Tensor) raw.Status {
		return raw.DropRows(context, natives(tables.Tensors), int64(len(tables.Tensors)),
			tables.Optimizer.native(), tables.KeyMap.native(), rows.native(), slots)
	})
}
