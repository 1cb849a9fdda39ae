package strewn

import "strewn/internal/raw"

// Tables are tensors with the same rows, such as vectors and biases, and what must follow when rows
// come or go. A change reaches all of them or none.
//
// A tensor never changes its shape, so a change gives new ones. The old ones can still be read, but
// no longer trained. Step first: a pending gradient refuses the change.
type Tables struct {
	Tensors   []*Tensor
	Optimizer *Optimizer // may be nil
	KeyMap    *KeyMap    // may be nil
}

func (t Tables) held() operands {
	held := operands{{name: "map", handle: t.KeyMap.base()}}
	if t.Optimizer != nil {
		held = append(held, t.Optimizer.held())
	}
	return held.list("tables", t.Tensors, len(t.Tensors))
}

// AddRows adds rows at the end, and returns the grown tensors.
//
// With a key map there is a row for each of keys that it lacks. Then values[i] broadcasts to a row
// of table i for each key given, and no values mean zeros. Without one, keys is nil and values[i] is
// the new rows.
func (c *Context) AddRows(tables Tables, keys Keys, values ...*Tensor) (grown []*Tensor, err error) {
	count := len(tables.Tensors)
	c.lendKeys(keys, func(keys, lengths *Tensor) {
		held := append(tables.held(), keys.orNil("keys"), lengths.orNil("lengths")).listOrNil("values", values, count)
		grown, err = c.produceList("add_rows", held, count, func(context raw.Context, slots *raw.Tensor) raw.Status {
			return raw.AddRows(context, natives(tables.Tensors), natives(values), int64(count),
				tables.Optimizer.native(), tables.KeyMap.native(), keys.native(), lengths.native(), slots)
		})
	})
	return valid(grown, err)
}

// DropRows returns copies of the tensors without those rows. The others close up, in their order.
func (c *Context) DropRows(tables Tables, rows *Tensor) ([]*Tensor, error) {
	count := len(tables.Tensors)
	return valid(c.produceList("drop_rows", append(tables.held(), rows.as("rows")), count, func(context raw.Context, slots *raw.Tensor) raw.Status {
		return raw.DropRows(context, natives(tables.Tensors), int64(count),
			tables.Optimizer.native(), tables.KeyMap.native(), rows.native(), slots)
	}))
}
