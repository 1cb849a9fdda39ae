package strewn_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"strewn"
)

type purchases = strewn.Events[int64, string]

// shop has 40 customers, each of whom has bought five of the eight teas or of the eight tools.
func shop() (events purchases) {
	for user := int64(0); user < 40; user++ {
		for i := int64(0); i < 5; i++ {
			events.Users = append(events.Users, user)
			events.Items = append(events.Items, fmt.Sprint([]string{"tea", "tool"}[user%2], (user/2+i)%8))
		}
	}
	return events
}

var small = []strewn.RecommenderOption{strewn.Width(2), strewn.Epochs(10), strewn.Penalty(0.1)}

// onShelf expects count items, best first, whose names start alike.
func onShelf(t *testing.T, list []strewn.Scored[string], count int, shelf string) {
	t.Helper()
	equal(t, len(list), count)
	for i, item := range list {
		if !strings.HasPrefix(item.ID, shelf) || i > 0 && item.Score > list[i-1].Score {
			t.Errorf("got %v, want the best of %s", list, shelf)
		}
	}
}

func TestARecommenderRecommendsInEachWay(t *testing.T) {
	model := must(strewn.FitRecommender(background, shop(), small...))
	onShelf(t, must(model.Recommend(0, 3)), 3, "tea")
	onShelf(t, must(model.Recommend(0, 3, strewn.Among([]string{"tea0", "tool1", "anvil"}))), 1, "tool1")
	onShelf(t, must(model.Recommend(0, 3, strewn.Among([]string(nil)))), 0, "")
	onShelf(t, must(model.RecommendFor(strewn.History[string]{Items: []string{"tool1", "tool2"}}, 4)), 4, "tool")
	onShelf(t, must(model.RecommendFor(strewn.History[string]{Items: []string{"tool1", "tea1"}, Weights: []float32{0, 1}}, 4)), 4, "tea")
	onShelf(t, must(model.Similar("tool3", 7)), 7, "tool")
	onShelf(t, must(must(model.Quantize(8)).Recommend(1, 3)), 3, "tool")
	fails(t, errorOf(model.Similar("anvil", 1)), strewn.ErrNotFound)

	lists := must(model.RecommendBatch([]int64{1, 999}, 100))
	equal(t, []int{len(lists[0]), len(lists[1])}, []int{11, 16})
	equal(t, lists[0], must(model.Recommend(1, 100)))
	equal(t, must(model.SimilarBatch([]string{"tea1", "tool3"}, 2))[1], must(model.Similar("tool3", 2)))
	if score := must(model.Predict([]int64{1}, []string{lists[0][0].ID}))[0]; math.Abs(float64(score-lists[0][0].Score)) > 1e-5 {
		t.Errorf("%v is predicted as %v", lists[0][0], score)
	}
}

func TestARecommenderLearnsForgetsAndIsSaved(t *testing.T) {
	model := must(strewn.FitRecommender(background, shop(), small...))
	before := bytesOf(t, model)
	refusesRow(t, model.Learn(purchases{Users: []int64{50, 51}, Items: []string{"saw", ""}}), "items", 1)
	refusesRow(t, model.Learn(purchases{Users: []int64{50, 51}, Items: []string{"saw", "saw"}, Weights: []float32{1, float32(math.NaN())}}), "weights", 1)
	sameBytes(t, bytesOf(t, model), before, true)

	check(t, model.Learn(purchases{Users: []int64{math.MinInt64, math.MinInt64}, Items: []string{"tool1", "saw"}}))
	check(t, model.Forget(0, 1, 999))
	path := filepath.Join(t.TempDir(), "shop.safetensors")
	check(t, model.Save(path))
	loaded := must(strewn.LoadRecommender[string, string](path))
	equal(t, []any{loaded.UserCount(), loaded.ItemCount(), loaded.HasRatings(), must(loaded.ItemType())}, []any{39, 17, false, strewn.KeysString})
	equal(t, []string{must(loaded.Users())[38], must(loaded.Items())[16]}, []string{"-9223372036854775808", "saw"})
	equal(t, must(loaded.ContainsUsers([]string{"1", "2"})), []bool{false, true})
	equal(t, must(loaded.ContainsItems([]string{"saw", "2"})), []bool{true, false})
	equal(t, must(loaded.Recommend("2", 5)), must(model.Recommend(2, 5)))
	check(t, model.DropUsers())
	equal(t, []int{model.UserCount(), model.ItemCount()}, []int{0, 17})
}

func TestFeaturesGiveAnswersBeforeAnyEvent(t *testing.T) {
	events, fit := shop(), must(strewn.NewRecommenderFit[int64, string](small...))
	defer fit.Close()
	check(t, fit.Add(events))
	for i, item := range events.Items {
		shelf := []string{item[:len(item)-1]}
		check(t, fit.AddItemFeatures(events.Items[i:i+1], shelf))
		check(t, fit.AddUserFeatures(events.Users[i:i+1], shelf))
	}
	model := must(fit.Finish(background))
	check(t, model.LearnUserFeatures([]int64{100, 101}, []string{"tea", "tool"}))
	check(t, model.LearnItemFeatures([]string{"sencha"}, []string{"tea"}))
	onShelf(t, must(model.Recommend(101, 3)), 3, "tool")
	onShelf(t, must(model.Similar("sencha", 3)), 3, "tea")
}

func TestAStreamedFitGivesTheSameRecommenderAndEachOptionAnother(t *testing.T) {
	events, done := shop(), 0.0
	fit := must(strewn.NewRecommenderFit[int64, string](append(small, strewn.Progress(func(share float64) { done = share }))...))
	check(t, fit.Add(purchases{Users: events.Users[:7], Items: events.Items[:7]}))
	check(t, fit.Add(purchases{Users: events.Users[7:], Items: events.Items[7:]}))
	want := bytesOf(t, must(fit.Finish(background)))
	equal(t, done, 1)
	sameBytes(t, bytesOf(t, must(strewn.FitRecommender(background, events, small...))), want, true)
	for _, other := range []strewn.RecommenderOption{strewn.Seed(4), strewn.Width(16), strewn.Epochs(1), strewn.Penalty(2)} {
		sameBytes(t, bytesOf(t, must(strewn.FitRecommender(background, events, append(small, other)...))), want, false)
	}
	check(t, fit.Close())
	fails(t, fit.Add(events), strewn.ErrClosed)
}

func TestARecommendersMetricsAreInTheirPlaces(t *testing.T) {
	model := must(strewn.FitRecommender(background, shop(), small...))
	got := must(model.Evaluate(purchases{Users: []int64{0, 0, 0, 1, 1, 1}, Items: []string{"tea5", "tea6", "tea7", "tool5", "tool6", "tool7"}}, 3))
	equal(t, []any{got.Users, got.Recall, got.NDCG, math.IsNaN(got.RMSE), got.PopularRecall < 1, got.PopularNDCG < 1}, []any{2, 1.0, 1.0, true, true, true})

	rated := must(strewn.FitRecommender(background, strewn.Events[int, int]{Users: []int{1, 1, 2, 2}, Items: []int{1, 2, 1, 2}, Ratings: []float32{5, 1, 5, 1}}))
	got = must(rated.Evaluate(strewn.Events[int, int]{Users: []int{3}, Items: []int{1}, Ratings: []float32{5}}, 1))
	if want := 5 - must(rated.Predict([]int{3}, []int{1}))[0]; got.BaselineRMSE != 2 || math.Abs(got.RMSE-float64(want)) > 1e-5 || !rated.HasRatings() {
		t.Errorf("got %+v, want an RMSE of %v", got, want)
	}
}

func TestGoroutinesShareModelsThatLearnAndLeaveNoTensors(t *testing.T) {
	before := liveTensors()
	recommender := must(strewn.FitRecommender(background, shop(), small...))
	classifier := must(strewn.FitTextClassifier(background, notes, noteLabels))
	var group sync.WaitGroup
	for g := 0; g < 4; g++ {
		group.Add(1)
		go func(first int) {
			defer group.Done()
			for n := first; n < first+10; n++ {
				name, user := []string{fmt.Sprint("new", n)}, int64(100+n)
				must(0, recommender.Learn(purchases{Users: []int64{user}, Items: name}))
				equal(t, len(must(recommender.Recommend(user, 5, strewn.Among(append(name, "tea1"))))), 1)
				must(0, classifier.Learn(name, name))
				equal(t, strings.Contains(fmt.Sprint(must(classifier.PredictTop(name, -1, 0))), name[0]+" "), true)
			}
		}(10 * g)
	}
	group.Wait()
	equal(t, []int{recommender.ItemCount(), classifier.LabelCount()}, []int{56, 42})
	recommender.Close()
	classifier.Close()
	if after := liveTensors(); after > before {
		t.Errorf("%d tensors became %d", before, after)
	}
}
