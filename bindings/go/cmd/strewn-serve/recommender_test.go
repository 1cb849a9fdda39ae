package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"strewn"
)

func fileOf(t *testing.T, model interface{ Save(string) error }) []byte {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, model.Save(path))
	return must(os.ReadFile(path))
}

// newShop has 40 customers, each of whom has bought five of the eight teas or of the eight tools.
func newShop(seed strewn.Seed) *strewn.Recommender[string, string] {
	fit := must(strewn.NewRecommenderFit[string, string](seed, strewn.Width(4), strewn.Epochs(5), strewn.Penalty(0.1)))
	defer fit.Close()
	for user := 0; user < 40; user++ {
		shelf := []string{"tea", "tool"}[user%2]
		for i := 0; i < 5; i++ {
			item := []string{fmt.Sprint(shelf, (user/2+i)%8)}
			must(0, fit.Add(strewn.Events[string, string]{Users: []string{fmt.Sprintf("customer-%02d", user)}, Items: item}))
			must(0, fit.AddItemFeatures(item, []string{"shelf: " + shelf}))
		}
	}
	return must(fit.Finish(context.Background()))
}

var shopBytes []byte

func shopFile(t *testing.T) []byte {
	if shopBytes == nil {
		shopBytes = fileOf(t, newShop(0))
	}
	return shopBytes
}

const (
	purchase    = `{"users": ["newcomer", "newcomer"], "items": ["tool1", "saw"], "weights": [2, 1]}`
	forNewcomer = `{"user": "newcomer", "k": 5}`
)

func (c client) lists(path, body string, want []strewn.Scored[string]) {
	c.Helper()
	r := c.post(path, body)
	items, scores := splitScored(want, strewn.KeysString)
	equal(c.T, r.Items, items)
	equal(c.T, r.Scores, scores)
}

func TestARecommendersRoutesAnswerAsTheModelDoes(t *testing.T) {
	path := place(t, shopFile(t))
	c, m := startWithDefaults(t, path), must(strewn.LoadRecommender[string, string](path))
	c.post("/feedback", purchase)
	must(0, m.Learn(strewn.Events[string, string]{Users: []string{"newcomer", "newcomer"}, Items: []string{"tool1", "saw"}, Weights: []float32{2, 1}}))
	c.post("/features", `{"items": ["sencha"], "features": ["shelf: tea"]}`)
	must(0, m.LearnItemFeatures([]string{"sencha"}, []string{"shelf: tea"}))

	equal(t, c.get("/model"), `{"items":18,"kind":"recommender","ratings":false,"users":41,"version":3}`)
	c.lists("/recommend", forNewcomer, must(m.Recommend("newcomer", 5)))
	c.lists("/recommend", `{"user": "stranger"}`, must(m.Recommend("stranger", 10)))
	c.lists("/recommend", `{"user": "newcomer", "candidates": ["tea1", "saw", "tool2"]}`, must(m.Recommend("newcomer", 2, strewn.Among([]string{"tea1", "tool2"}))))
	c.lists("/recommend", `{"user": "newcomer", "candidates": []}`, nil)
	c.lists("/recommend", `{"items": ["tea1", "tool2"], "weights": [3, 1], "k": 4}`,
		must(m.RecommendFor(strewn.History[string]{Items: []string{"tea1", "tool2"}, Weights: []float32{3, 1}}, 4)))
	c.lists("/similar", `{"item": "sencha", "k": 3}`, must(m.Similar("sencha", 3)))
	equal(t, c.post("/predict", `{"users": "newcomer", "items": "tool2"}`).Scores, must(m.Predict([]string{"newcomer"}, []string{"tool2"})))
	c.refuses(c.request("/similar", `{"item": "anvil"}`), http.StatusNotFound, "anvil")
}

func TestIDsAreExactTo64Bits(t *testing.T) {
	events := strewn.Events[int64, int64]{Users: []int64{1, 1, 2}, Items: []int64{1 << 53, 1<<53 + 1, 7}, Ratings: []float32{4, 5, 1}}
	c := startWithDefaults(t, place(t, fileOf(t, must(strewn.FitRecommender(context.Background(), events)))))
	c.post("/feedback", `{"users": [9223372036854775807, "9223372036854775806"], "items": ["9007199254740992", 7.0], "ratings": [3, 3]}`)
	const question = `{"user": "9223372036854775807", "candidates": [9007199254740992, 9007199254740993]}`
	if got := c.post("/recommend", question).text; !strings.HasPrefix(got, `{"items":[9007199254740993],`) {
		t.Errorf("got %s", got)
	}
	c.refusesRow("/feedback", `{"users": [1, 9223372036854775808], "items": [7, 7], "ratings": [3, 3]}`, "users", 1)
	c.refusesRow("/feedback", `{"users": [1, 1], "items": [7, "seven"], "ratings": [3, 3]}`, "items", 1)

	shop := startWithDefaults(t, place(t, shopFile(t)))
	shop.post("/feedback", `{"users": 1, "items": 18446744073709551615}`)
	equal(t, shop.post("/recommend", `{"user": 2, "candidates": ["18446744073709551615"]}`).Items, []any{"18446744073709551615"})
}

func TestABadRowIsRefusedByItsNumberAndChangesNothing(t *testing.T) {
	c := startWithDefaults(t, "-max-batch", "3", "-max-k", "5", place(t, shopFile(t)))
	before := c.get("/model")
	for _, id := range []string{`""`, `null`, `1.5`, `1e30`, `true`, `["a"]`, `"` + strings.Repeat("x", 4097) + `"`} {
		c.refusesRow("/feedback", `{"users": ["a", "b"], "items": ["c", `+id+`]}`, "items", 1)
		c.refusesRow("/forget", `{"users": ["customer-01", `+id+`]}`, "users", 1)
	}
	for _, weight := range []string{`null`, `"1"`, `1e39`, `-1`} {
		c.refusesRow("/feedback", `{"users": ["a", "b"], "items": ["c", "d"], "weights": [1, `+weight+`]}`, "weights", 1)
	}
	for _, test := range [][3]string{
		{"/feedback", `{"users": ["a"]}`, "items is missing"},
		{"/feedback", `{"users": ["a"], "items": ["c", "d"]}`, "rows"},
		{"/feedback", `{"users": ["a"], "items": ["c"], "ratings": [5]}`, "ratings"},
		{"/feedback", "{\"users\": [\"\xe9\"], \"items\": [\"c\"]}", "UTF-8"},
		{"/feedback", `{"users": [1, 2, 3, 4], "items": [1, 2, 3, 4]}`, "-max-batch is 3"},
		{"/features", `{"users": ["a"], "items": ["c"], "features": ["f"]}`, "either users or items"},
		{"/recommend", `{"user": "a", "items": ["tea1"]}`, "either a user"},
		{"/recommend", `{"user": "a", "k": 6}`, "-max-k"},
		{"/similar", `{"item": "tea1", "k": -1}`, "-max-k"},
	} {
		c.refuses(c.request(test[0], test[1]), http.StatusBadRequest, test[2])
	}
	equal(t, c.get("/model"), before)
	equal(t, len(c.post("/recommend", `{"user": "a"}`).Items), 5)
}

func TestIDsWithHalfACharacterAreRefusedAndNotMerged(t *testing.T) {
	c := startWithDefaults(t, place(t, shopFile(t)))
	for _, id := range []string{`ann\ud83d`, `ann\uDE00`, `\\\ud83d\u0041`, `\ud83d\ude00\ude00`} {
		c.refuses(c.request("/feedback", `{"users": "`+id+`", "items": "tea1"}`), http.StatusBadRequest, "half of a character")
	}
	c.post("/feedback", `{"users": ["\ud83d\uDE00", "\\ud83d", "\ud7ff"], "items": ["tea1", "tea1", "tea1"]}`)
}
