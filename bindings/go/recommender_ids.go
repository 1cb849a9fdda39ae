package strewn

import "strewn/internal/raw"

// UserCount returns the number of users.
func (m *Recommender[U, I]) UserCount() int { return m.count(raw.USERS) }

// ItemCount returns the number of items.
func (m *Recommender[U, I]) ItemCount() int { return m.count(raw.ITEMS) }

func (m *Recommender[U, I]) count(side int64) int {
	return property(m.held(), func() int { return int(raw.RecommenderCount(m.native(), side)) })
}

// Users returns them all, in the order in which the model met them.
func (m *Recommender[U, I]) Users() ([]U, error) { return allIDs[U](m, raw.USERS) }

// Items returns them all, in the order in which the model met them.
func (m *Recommender[U, I]) Items() ([]I, error) { return allIDs[I](m, raw.ITEMS) }

func allIDs[T, U, I ID](m *Recommender[U, I], side int64) ([]T, error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([]T, error) {
		ids, err := m.listIDs(call, side)
		if err != nil {
			return nil, err
		}
		return readIDs[T](call.c, ids)
	})
}

// ItemType returns how the model stores its items, whatever I is. It costs a copy of their ids.
func (m *Recommender[U, I]) ItemType() (KeyType, error) {
	return callModel(operands{m.held()}, func(call *modelCall) (KeyType, error) {
		ids, err := m.listIDs(call, raw.ITEMS)
		return ids.keyType(), err
	})
}

func (m *Recommender[U, I]) listIDs(call *modelCall, side int64) (idResult, error) {
	return call.runForIDs("recommender_ids", func(context raw.Context, ids, lengths *raw.Tensor) raw.Status {
		return raw.RecommenderIds(context, m.native(), side, ids, lengths)
	})
}

// ContainsUsers reports whether the model has each of them.
func (m *Recommender[U, I]) ContainsUsers(users []U) ([]bool, error) {
	return containsIDs(m, raw.USERS, users)
}

// ContainsItems reports whether the model has each of them.
func (m *Recommender[U, I]) ContainsItems(items []I) ([]bool, error) {
	return containsIDs(m, raw.ITEMS, items)
}

func containsIDs[U, I, T ID](m *Recommender[U, I], side int64, wanted []T) ([]bool, error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([]bool, error) {
		ids := idColumn(call, wanted)
		return runForValues[bool](call, "recommender_contains", func(context raw.Context, out *raw.Tensor) raw.Status {
			return raw.RecommenderContains(context, m.native(), side, ids.values, ids.lengths, out)
		})
	})
}
