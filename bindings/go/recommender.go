package strewn

import (
	"unsafe"

	"strewn/internal/raw"
)

// A Recommender finds items of type I for users of type U. It comes from [FitRecommender], a
// [RecommenderFit] or [LoadRecommender].
//
// It is safe for use by many goroutines, also while it learns. A bad row refuses the whole call and
// changes nothing: the [Error] has the column in Argument, and the row in Position.
type Recommender[U, I ID] struct{ handle }

func (m *Recommender[U, I]) base() *handle {
	if m == nil {
		return nil
	}
	return &m.handle
}

func (m *Recommender[U, I]) held() operand           { return required("model", m.base()) }
func (m *Recommender[U, I]) native() raw.Recommender { return raw.Recommender(m.base().native()) }

func makeRecommender[U, I ID](function string, held operands, body func(raw.Context, *raw.Recommender) raw.Status) (*Recommender[U, I], error) {
	h, err := newModelHandle(function, recommenderKind, held, func(context raw.Context, out *unsafe.Pointer) raw.Status {
		return body(context, (*raw.Recommender)(out))
	})
	return valid(&Recommender[U, I]{h}, err)
}

// LoadRecommender maps a model's file, as [MapArchive] does. Learning never writes to the file.
func LoadRecommender[U, I ID](path string) (*Recommender[U, I], error) {
	m, err := makeRecommender[U, I]("recommender_load", operands{text("path", path)}, func(context raw.Context, out *raw.Recommender) raw.Status {
		return raw.RecommenderLoad(context, raw.NewText(path), out)
	})
	return m, readError(err, path)
}

// RecommenderFromArchive is [LoadRecommender] for an archive, such as one from [LoadArchiveBytes].
func RecommenderFromArchive[U, I ID](archive *Archive) (*Recommender[U, I], error) {
	return makeRecommender[U, I]("recommender_from_archive", operands{archive.read()}, func(context raw.Context, out *raw.Recommender) raw.Status {
		return raw.RecommenderFromArchive(context, archive.native(), out)
	})
}

// Close frees the model, which the collector would otherwise do. The error is always nil.
func (m *Recommender[U, I]) Close() error { return m.base().close() }

// Save writes one safetensors file, with all that learning needs: that includes each user's events.
// After a failure or a kill, the old file is whole.
func (m *Recommender[U, I]) Save(path string) error {
	return callAlone("recommender_save", operands{m.held(), text("path", path)}, func(context raw.Context) raw.Status {
		return raw.RecommenderSave(context, m.native(), raw.NewText(path))
	})
}

// ToArchive returns the model as it is now: for its bytes, or to store more beside it.
func (m *Recommender[U, I]) ToArchive(c *Context) (*Archive, error) {
	return makeArchive(c, "recommender_to_archive", operands{m.held()}, func(context raw.Context, out *raw.Archive) raw.Status {
		return raw.RecommenderToArchive(context, m.native(), out)
	})
}

// Quantize returns a smaller copy, with its items' vectors in 8 or 4 bits. It can learn too.
func (m *Recommender[U, I]) Quantize(bits int) (*Recommender[U, I], error) {
	return makeRecommender[U, I]("recommender_quantize", operands{m.held()}, func(context raw.Context, out *raw.Recommender) raw.Status {
		return raw.RecommenderQuantize(context, m.native(), int64(bits), out)
	})
}

// HasRatings reports whether it learned from ratings, and not from implicit feedback.
func (m *Recommender[U, I]) HasRatings() bool {
	return property(m.held(), func() bool { return raw.RecommenderHasRatings(m.native()) })
}

// Learn takes in more events, whose users and items may be new. They have ratings if the model has.
func (m *Recommender[U, I]) Learn(events Events[U, I]) error {
	return tellModel(operands{m.held()}, func(call *modelCall) error {
		users, items, ratings, weights := events.columns(call)
		return call.run("recommender_learn", func(context raw.Context) raw.Status {
			return raw.RecommenderLearn(context, m.native(), users.values, users.lengths, items.values, items.lengths, ratings, weights)
		})
	})
}

// LearnUserFeatures takes in users by their features, in rows as for [RecommenderFit.AddUserFeatures].
// Features that the last fit never met count from the next.
func (m *Recommender[U, I]) LearnUserFeatures(users []U, features []string) error {
	return learnFeatures(m, raw.USERS, users, features)
}

// LearnItemFeatures is [Recommender.LearnUserFeatures] for items.
func (m *Recommender[U, I]) LearnItemFeatures(items []I, features []string) error {
	return learnFeatures(m, raw.ITEMS, items, features)
}

func learnFeatures[U, I, T ID](m *Recommender[U, I], side int64, owners []T, features []string) error {
	return tellModel(operands{m.held()}, func(call *modelCall) error {
		ids, names := idColumn(call, owners), call.texts(features)
		return call.run("recommender_learn_features", func(context raw.Context) raw.Status {
			return raw.RecommenderLearnFeatures(context, m.native(), side, ids.values, ids.lengths, names.values, names.lengths)
		})
	})
}

// Forget erases the users' ids, events, features and vectors, so that no later save has them. That costs
// a fit, so give it many at once. Those that the model lacks are passed over.
func (m *Recommender[U, I]) Forget(users ...U) error {
	return tellModel(operands{m.held()}, func(call *modelCall) error {
		ids := idColumn(call, users)
		return call.run("recommender_forget", func(context raw.Context) raw.Status {
			return raw.RecommenderForget(context, m.native(), ids.values, ids.lengths)
		})
	})
}

// DropUsers erases all users and keeps what they taught, for a model that is given to others.
func (m *Recommender[U, I]) DropUsers() error {
	return tellModel(operands{m.held()}, func(call *modelCall) error {
		return call.run("recommender_drop_users", func(context raw.Context) raw.Status {
			return raw.RecommenderDropUsers(context, m.native())
		})
	})
}

// RecommenderMetrics measure a model beside a baseline. A figure that does not apply is NaN.
type RecommenderMetrics struct {
	Users         int     // how many the recall and the NDCG are the mean of
	RMSE          float64 // of the predicted ratings
	Recall        float64 // the share of a user's items that are among the best k
	NDCG          float64 // at k
	BaselineRMSE  float64 // of the mean rating
	PopularRecall float64 // of the most popular items that the user lacks
	PopularNDCG   float64
}

// Evaluate measures the model on events that it has not learned, whatever their weights. Of ratings,
// those of at least the model's mean are the ones to recommend.
func (m *Recommender[U, I]) Evaluate(events Events[U, I], k int) (RecommenderMetrics, error) {
	figures, err := callModel(operands{m.held()}, func(call *modelCall) ([]float64, error) {
		users, items, ratings, _ := events.columns(call)
		return runForValues[float64](call, "recommender_evaluate", func(context raw.Context, out *raw.Tensor) raw.Status {
			return raw.RecommenderEvaluate(context, m.native(), users.values, users.lengths, items.values, items.lengths, ratings, int64(k), out)
		})
	})
	if err != nil {
		return RecommenderMetrics{}, err
	}
	return RecommenderMetrics{
		Users:         int(figures[raw.RECOMMENDER_USERS]),
		RMSE:          figures[raw.RECOMMENDER_RMSE],
		Recall:        figures[raw.RECOMMENDER_RECALL],
		NDCG:          figures[raw.RECOMMENDER_NDCG],
		BaselineRMSE:  figures[raw.RECOMMENDER_BASELINE_RMSE],
		PopularRecall: figures[raw.RECOMMENDER_POPULAR_RECALL],
		PopularNDCG:   figures[raw.RECOMMENDER_POPULAR_NDCG],
	}, nil
}
