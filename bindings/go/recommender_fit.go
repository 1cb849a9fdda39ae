package strewn

import (
	"context"
	"unsafe"

	"strewn/internal/raw"
)

// Events are rows of a user and an item. Implicit feedback on one pair adds up, and a later rating
// replaces an earlier one.
type Events[U, I ID] struct {
	Users   []U
	Items   []I
	Ratings []float32 // nil for implicit feedback, such as plays and purchases
	Weights []float32 // how much each counts, or nil for 1; 0 only marks the item as one that the user has
}

func (events Events[U, I]) columns(call *modelCall) (users, items column, ratings, weights raw.Tensor) {
	return idColumn(call, events.Users), idColumn(call, events.Items), call.numbers(events.Ratings), call.numbers(events.Weights)
}

// FitRecommender trains a model. If ctx ends first, it returns ctx.Err().
func FitRecommender[U, I ID](ctx context.Context, events Events[U, I], options ...RecommenderOption) (*Recommender[U, I], error) {
	if settings := newRecommenderSettings(options); !needsPieces(ctx, settings.progress) {
		return fitRecommenderAtOnce(events, settings)
	}
	f, err := NewRecommenderFit[U, I](options...)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := f.Add(events); err != nil {
		return nil, err
	}
	return f.Finish(ctx)
}

func fitRecommenderAtOnce[U, I ID](events Events[U, I], settings recommenderSettings) (*Recommender[U, I], error) {
	return callModel(nil, func(call *modelCall) (*Recommender[U, I], error) {
		users, items, ratings, weights := events.columns(call)
		return makeRecommender[U, I]("recommender_fit", call.held, func(context raw.Context, out *raw.Recommender) raw.Status {
			return raw.RecommenderFit(context, users.values, users.lengths, items.values, items.lengths, ratings, weights, settings.options, out)
		})
	})
}

// A RecommenderFit takes events a batch at a time, and features too. The model does not depend on how
// they were cut into batches. Goroutines that share one take turns.
type RecommenderFit[U, I ID] struct{ fit }

// NewRecommenderFit returns a fit with no events yet.
func NewRecommenderFit[U, I ID](options ...RecommenderOption) (*RecommenderFit[U, I], error) {
	settings := newRecommenderSettings(options)
	h, err := newModelHandle("recommender_begin_fit", fitKind, nil, func(context raw.Context, out *unsafe.Pointer) raw.Status {
		return raw.RecommenderBeginFit(context, settings.options, (*raw.Fit)(out))
	})
	return valid(&RecommenderFit[U, I]{fit{handle: h, progress: settings.progress}}, err)
}

// Add copies events. A bad row refuses the batch, and the fit stays as it was.
func (f *RecommenderFit[U, I]) Add(events Events[U, I]) error {
	return tellModel(operands{f.held()}, func(call *modelCall) error {
		users, items, ratings, weights := events.columns(call)
		return call.run("fit_add_events", func(context raw.Context) raw.Status {
			return raw.FitAddEvents(context, f.native(), users.values, users.lengths, items.values, items.lengths, ratings, weights)
		})
	})
}

// AddUserFeatures says that users[i] has features[i], such as "country: Peru". A user that has features
// gets answers before any event.
func (f *RecommenderFit[U, I]) AddUserFeatures(users []U, features []string) error {
	return addFeatures(&f.fit, raw.USERS, users, features)
}

// AddItemFeatures says that items[i] has features[i], such as "genre: comedy".
func (f *RecommenderFit[U, I]) AddItemFeatures(items []I, features []string) error {
	return addFeatures(&f.fit, raw.ITEMS, items, features)
}

func addFeatures[T ID](f *fit, side int64, owners []T, features []string) error {
	return tellModel(operands{f.held()}, func(call *modelCall) error {
		ids, names := idColumn(call, owners), call.texts(features)
		return call.run("fit_add_features", func(context raw.Context) raw.Status {
			return raw.FitAddFeatures(context, f.native(), side, ids.values, ids.lengths, names.values, names.lengths)
		})
	})
}

// Finish trains the model. If ctx ends first, it returns ctx.Err(), and another call goes on from there.
func (f *RecommenderFit[U, I]) Finish(ctx context.Context) (*Recommender[U, I], error) {
	if err := f.train(ctx); err != nil {
		return nil, err
	}
	return makeRecommender[U, I]("recommender_finish_fit", operands{f.held()}, func(context raw.Context, out *raw.Recommender) raw.Status {
		return raw.RecommenderFinishFit(context, f.native(), out)
	})
}
