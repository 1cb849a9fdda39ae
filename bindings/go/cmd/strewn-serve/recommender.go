package main

import (
	"sync"

	"strewn"
)

var recommenderKind = kind{
	name: "recommender",
	routes: map[string]route{
		"/model":     get(recommender.describe),
		"/predict":   post(reads, recommender.predict),
		"/recommend": post(reads, recommender.recommend),
		"/similar":   post(reads, recommender.similar),
		"/feedback":  post(changes, recommender.learn),
		"/features":  post(changes, recommender.learnFeatures),
		"/forget":    post(erases, recommender.forget),
	},
	load:        loadRecommender,
	fingerprint: fingerprintFile,
}

const usualK = 10

type recommender struct {
	*strewn.Recommender[string, string]
	itemType strewn.KeyType
}

func loadRecommender(s settings, checkpoint *strewn.Archive) (model, error) {
	loaded, err := fromArchive(s, checkpoint, strewn.RecommenderFromArchive[string, string])
	if err != nil {
		return nil, err
	}
	itemType, err := loaded.ItemType()
	return recommender{loaded, itemType}, err
}

func (m recommender) close()                                              { m.Close() }
func (m recommender) snapshot(c *strewn.Context) (*strewn.Archive, error) { return m.ToArchive(c) }
func (m recommender) save(path string, _ sync.Locker) error               { return m.Save(path) }

func (m recommender) describe(r request) (map[string]any, error) {
	return map[string]any{"kind": "recommender", "users": m.UserCount(), "items": m.ItemCount(), "ratings": m.HasRatings(), "version": r.version}, nil
}

type pairScores struct {
	Scores  []float32 `json:"scores"`
	Version int64     `json:"version"`
}

func (m recommender) predict(r request, body struct{ Users, Items any }) (pairScores, error) {
	f := r.fields()
	users, items := f.ids("users", body.Users), f.ids("items", body.Items)
	if f.err != nil {
		return pairScores{}, f.err
	}
	scores, err := m.Predict(users, items)
	return pairScores{scores, r.version}, err
}

type itemList struct {
	Items   []any     `json:"items"`
	Scores  []float32 `json:"scores"`
	Version int64     `json:"version"`
}

func (m recommender) listOf(r request, f *fieldReader, find func() ([]strewn.Scored[string], error)) (itemList, error) {
	if f.err != nil {
		return itemList{}, f.err
	}
	best, err := find()
	items, scores := splitScored(best, m.itemType)
	return itemList{items, scores, r.version}, err
}

type recommendBody struct {
	User                    any
	Items, Ratings, Weights any // of somebody new
	Candidates              any
	K                       *int
}

func (m recommender) recommend(r request, body recommendBody) (itemList, error) {
	f := r.fields()
	k := f.count(body.K, usualK)
	var among []strewn.RecommendOption[string]
	if body.Candidates != nil {
		among = append(among, strewn.Among(f.ids("candidates", body.Candidates)))
	}
	switch {
	case body.User == nil && body.Items != nil:
		history := strewn.History[string]{
			Items:   f.ids("items", body.Items),
			Ratings: f.optionalNumbers("ratings", body.Ratings),
			Weights: f.optionalNumbers("weights", body.Weights),
		}
		return m.listOf(r, f, func() ([]strewn.Scored[string], error) { return m.RecommendFor(history, k, among...) })
	case body.User != nil && body.Items == nil && body.Ratings == nil && body.Weights == nil:
		user := f.id("user", body.User)
		return m.listOf(r, f, func() ([]strewn.Scored[string], error) { return m.Recommend(user, k, among...) })
	}
	return itemList{}, badRequest("give either a user, or the items of somebody new. Items to choose among are candidates")
}

type similarBody struct {
	Item any
	K    *int
}

func (m recommender) similar(r request, body similarBody) (itemList, error) {
	f := r.fields()
	item, k := f.id("item", body.Item), f.count(body.K, usualK)
	return m.listOf(r, f, func() ([]strewn.Scored[string], error) { return m.Similar(item, k) })
}

func (m recommender) learn(r request, body struct{ Users, Items, Ratings, Weights any }) (versionOnly, error) {
	f := r.fields()
	events := strewn.Events[string, string]{
		Users:   f.ids("users", body.Users),
		Items:   f.ids("items", body.Items),
		Ratings: f.optionalNumbers("ratings", body.Ratings),
		Weights: f.optionalNumbers("weights", body.Weights),
	}
	if f.err != nil {
		return versionOnly{}, f.err
	}
	return versionOnly{r.version}, m.Learn(events)
}

func (m recommender) learnFeatures(r request, body struct{ Users, Items, Features any }) (versionOnly, error) {
	side, field, learn := "users", body.Users, m.LearnUserFeatures
	if (body.Users == nil) == (body.Items == nil) {
		return versionOnly{}, badRequest("give either users or items, with a feature for each row")
	} else if body.Items != nil {
		side, field, learn = "items", body.Items, m.LearnItemFeatures
	}
	f := r.fields()
	ids, features := f.ids(side, field), f.ids("features", body.Features)
	if f.err != nil {
		return versionOnly{}, f.err
	}
	return versionOnly{r.version}, learn(ids, features)
}

func (m recommender) forget(r request, body struct{ Users any }) (versionOnly, error) {
	f := r.fields()
	users := f.ids("users", body.Users)
	if f.err != nil {
		return versionOnly{}, f.err
	}
	return versionOnly{r.version}, m.Forget(users...)
}
