package strewn

import "strewn/internal/raw"

// Predict returns each pair's rating, or for implicit feedback its score in a recommendation. A user or
// an item that the model lacks counts as one with no events.
func (m *Recommender[U, I]) Predict(users []U, items []I) ([]float32, error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([]float32, error) {
		users, items := idColumn(call, users), idColumn(call, items)
		return runForValues[float32](call, "recommender_predict", func(context raw.Context, out *raw.Tensor) raw.Status {
			return raw.RecommenderPredict(context, m.native(), users.values, users.lengths, items.values, items.lengths, out)
		})
	})
}

// A RecommendOption is the result of [Among].
type RecommendOption[I ID] struct{ candidates []I }

// Among limits a recommendation to the candidates, of which there may be none. Those that the model
// lacks are passed over.
func Among[I ID](candidates []I) RecommendOption[I] { return RecommendOption[I]{candidates} }

func candidateColumn[I ID](call *modelCall, options []RecommendOption[I]) (candidates column) {
	for _, option := range options {
		candidates = idColumn(call, option.candidates)
	}
	return candidates
}

// Recommend returns the user's k best items, best first, without those that the user has. A stranger
// gets the popular ones.
func (m *Recommender[U, I]) Recommend(user U, k int, options ...RecommendOption[I]) ([]Scored[I], error) {
	return onlyList(m.RecommendBatch([]U{user}, k, options...))
}

// RecommendBatch is [Recommender.Recommend] for each of the users.
func (m *Recommender[U, I]) RecommendBatch(users []U, k int, options ...RecommendOption[I]) ([][]Scored[I], error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([][]Scored[I], error) {
		users, among := idColumn(call, users), candidateColumn(call, options)
		return runForLists[I](call, "recommender_recommend", func(context raw.Context, best, lengths, scores, counts *raw.Tensor) raw.Status {
			return raw.RecommenderRecommend(context, m.native(), users.values, users.lengths, among.values, among.lengths, int64(k), best, lengths, scores, counts)
		})
	})
}

// A History is the events of one user, with columns as in [Events]. For a model of ratings, nil Ratings
// mean that the user likes the items.
type History[I ID] struct {
	Items            []I
	Ratings, Weights []float32
}

// RecommendFor is [Recommender.Recommend] for somebody new. The model does not change, and items that it
// lacks are passed over.
func (m *Recommender[U, I]) RecommendFor(history History[I], k int, options ...RecommendOption[I]) ([]Scored[I], error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([]Scored[I], error) {
		items, among := idColumn(call, history.Items), candidateColumn(call, options)
		ratings, weights := call.numbers(history.Ratings), call.numbers(history.Weights)
		return runForScored[I](call, "recommender_recommend_for", func(context raw.Context, best, lengths, scores *raw.Tensor) raw.Status {
			return raw.RecommenderRecommendFor(context, m.native(), items.values, items.lengths, ratings, weights, among.values, among.lengths, int64(k), best, lengths, scores)
		})
	})
}

// Similar returns the k other items that are most like one, best first. An item that the model lacks
// gives [ErrNotFound].
func (m *Recommender[U, I]) Similar(item I, k int) ([]Scored[I], error) {
	return onlyList(m.SimilarBatch([]I{item}, k))
}

// SimilarBatch is [Recommender.Similar] for each of the items.
func (m *Recommender[U, I]) SimilarBatch(items []I, k int) ([][]Scored[I], error) {
	return callModel(operands{m.held()}, func(call *modelCall) ([][]Scored[I], error) {
		items := idColumn(call, items)
		return runForLists[I](call, "recommender_similar", func(context raw.Context, best, lengths, scores, counts *raw.Tensor) raw.Status {
			return raw.RecommenderSimilar(context, m.native(), items.values, items.lengths, int64(k), best, lengths, scores, counts)
		})
	})
}

// runForScored is run for a function that gives ids and their scores.
func runForScored[I ID](call *modelCall, function string, body func(context raw.Context, best, lengths, scores *raw.Tensor) raw.Status) ([]Scored[I], error) {
	best := call.idOutput()
	scores, err := runForValues[float32](call, function, func(context raw.Context, scores *raw.Tensor) raw.Status {
		return body(context, best.values.slot(), best.lengths.slot(), scores)
	})
	if err != nil {
		return nil, err
	}
	ids, err := readIDs[I](call.c, best)
	return pairWithScores(ids, scores), err
}

// runForLists is runForScored for several lists end to end, with the length of each.
func runForLists[I ID](call *modelCall, function string, body func(context raw.Context, best, lengths, scores, counts *raw.Tensor) raw.Status) ([][]Scored[I], error) {
	counted := call.output()
	all, err := runForScored[I](call, function, func(context raw.Context, best, lengths, scores *raw.Tensor) raw.Status {
		return body(context, best, lengths, scores, counted.slot())
	})
	if err != nil {
		return nil, err
	}
	counts, err := Values[int](call.c, counted)
	return convert(counts, func(count int) (list []Scored[I]) {
		list, all = all[:count:count], all[count:]
		return list
	}), err
}

func onlyList[I ID](lists [][]Scored[I], err error) ([]Scored[I], error) {
	if err != nil {
		return nil, err
	}
	return lists[0], nil
}
