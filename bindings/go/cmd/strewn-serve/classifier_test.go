package main

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"strewn"
)

var notes = []string{"green tea leaves", "black tea pot", "a cup of tea", "steel hammer head", "claw hammer", "hammer and nails"}

func notesFile(t *testing.T) []byte {
	return fileOf(t, must(strewn.FitTextClassifier(context.Background(), notes, []string{"tea", "tea", "tea", "tool", "tool", "tool"})))
}

const newLabel = `{"texts": ["violin strings", "violin bow"], "labels": ["music", ["music"]]}`

func TestAClassifierPredictsAndLearnsNewLabelsAsTheModelDoes(t *testing.T) {
	path := place(t, notesFile(t))
	c, m := startWithDefaults(t, "-max-batch", "2", path), must(strewn.LoadTextClassifier[string](path))
	if got := c.post("/predict", `{"texts": ["tea", "hammer"]}`).text; !strings.HasPrefix(got, `{"labels":[["tea"],["tool"]],"probabilities":[[`) {
		t.Errorf("got %s", got)
	}
	c.refusesRow("/feedback", `{"texts": ["a", "b"], "labels": ["new", ["one", "two"]]}`, "labels", 1)
	c.refusesRow("/feedback", `{"texts": ["a", "b"], "labels": ["new", ""]}`, "labels", 1)
	c.refusesRow("/feedback", `{"texts": ["a", 7], "labels": ["new", "new"]}`, "texts", 1)
	c.refuses(c.request("/predict", `{"texts": ["a", "b"], "k": 1000}`), http.StatusBadRequest, "times -max-batch")
	c.post("/feedback", newLabel)
	must(0, m.Learn([]string{"violin strings", "violin bow"}, []string{"music", "music"}))

	equal(t, c.get("/model"), `{"kind":"text classifier","labels":["tea","tool","music"],"multi_label":false,"version":2}`)
	labels, probabilities := splitScored(must(m.PredictTop([]string{"violin"}, 3, 0.01))[0], strewn.KeysString)
	want := must(json.Marshal(labelLists{[][]any{labels}, [][]float32{probabilities}, 2}))
	equal(t, c.post("/predict", `{"texts": "violin", "k": 3, "threshold": 0.01}`).text, string(want))
}

func TestAMultiLabelClassifierTakesListsAndAnswersInItsOwnType(t *testing.T) {
	m := must(strewn.FitMultiLabelClassifier(context.Background(), notes, [][]int{{1, 3}, {1, 3}, {1, 3}, {2}, {2}, {2}}))
	c := startWithDefaults(t, place(t, fileOf(t, m)))
	c.refusesRow("/feedback", `{"texts": ["a", "b"], "labels": [[1, 2], [null]]}`, "labels", 1)
	c.refusesRow("/feedback", `{"texts": ["a", "b"], "labels": [[1, 2], ["x"]]}`, "labels", 1)
	c.post("/feedback", `{"texts": ["violin", "nothing", "hammer"], "labels": [[4, "5"], [], 2]}`)
	equal(t, c.get("/model"), `{"kind":"text classifier","labels":[1,3,2,4,5],"multi_label":true,"version":2}`)
}

func TestAllTheLabelsThatApplyAreBoundedAsKIs(t *testing.T) {
	m := must(strewn.FitMultiLabelClassifier(context.Background(), notes, [][]int{{1, 3}, {1, 3}, {1, 3}, {2}, {2}, {2}}))
	many := make([]int, 300)
	for i := range many {
		many[i] = 10 + i
	}
	must(0, m.LearnMultiLabel([]string{"violin"}, [][]int{many}))
	c := startWithDefaults(t, "-max-batch", "40", place(t, fileOf(t, m)))
	full := `{"texts": [` + strings.Repeat(`"claw hammer", `, 39)
	c.refusesRow("/predict", full+`"violin"]}`, "texts", 39)
	c.post("/predict", full+`"violin"], "k": 100}`)
	c.post("/predict", full+`"black tea pot"]}`)
	c.post("/predict", `{"texts": "violin"}`)
}
