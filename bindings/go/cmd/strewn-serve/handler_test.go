package main

import (
	"net/http"
	"strings"
	"testing"

	"strewn"
)

func TestABadRequestFailsAloneAndTeachesNothing(t *testing.T) {
	c := start(t, exported)
	for _, test := range []struct{ old, new, message string }{
		{"42", "50", "is 50"},
		{"42", "-1", "ids[1] must be an integer from 0"},
		{"42", "4.5", "ids[1] must be an integer"},
		{"42", "1e30", "ids[1] must be an integer"},
		{"42", `"42"`, "ids[1] must be an integer"},
		{"42", "null", "ids[1] must be an integer"},
		{"[0, 2, 3]", "[[0], [2, 3]]", "offsets[1] must be an array of 1"},
		{"[0, 2, 3]", "[[0, 2, 3]]", "offsets"},
		{"[0, 2, 3]", "[[[[[[[[[0]]]]]]]]]", "more than 8 axes"},
		{"offsets", "starts", `"offsets" is missing`},
		{`"ids"`, `"more": 1, "ids"`, `only the inputs ["ids" "offsets"]`},
		{"inputs", "input", `unknown field "input"`},
		{"}", "", "JSON"},
		{"{", "{} {", "goes on after"},
	} {
		for path, body := range map[string]string{"/predict": asked, "/feedback": taught} {
			c.refuses(c.request(path, strings.Replace(body, test.old, test.new, 1)), http.StatusBadRequest, test.message)
		}
	}
	for targets, message := range map[string]string{"[2, 0, 3]": "is 3", "[2, 0]": "labels", "null": "targets must be"} {
		c.refuses(c.request("/feedback", strings.Replace(taught, "[2, 0, 1]", targets, 1)), http.StatusBadRequest, message)
	}
	c.predicts(pyTorch[0].Scores)
	c.post("/feedback", "\uFEFF"+taught+"\r\n")
	c.predicts(pyTorch[1].Scores)
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	c := start(t, "-max-request-bytes", "100", exported)
	full := asked + strings.Repeat(" ", 100-len(asked))
	declared, chunked := c.request("/predict", full+" "), c.request("/predict", full+" ")
	chunked.ContentLength = -1
	c.refuses(declared, http.StatusRequestEntityTooLarge, "limit of 100 bytes")
	c.refuses(chunked, http.StatusRequestEntityTooLarge, "limit of 100 bytes")
	c.post("/predict", full)
}

func TestARequestOverTheMemoryLimitFailsAlone(t *testing.T) {
	c := start(t, "-max-memory-bytes", "500000", exported)
	t.Cleanup(func() { must(0, strewn.SetMemoryLimit(0)) })
	large := strings.Replace(asked, "42,", strings.Repeat("1,", 70_000), 1)
	c.refuses(c.request("/predict", large), http.StatusServiceUnavailable, "limit")
	c.predicts(pyTorch[0].Scores)
}

func TestWrongRoutesAndWebPagesAreRefused(t *testing.T) {
	c := start(t, exported)
	c.refuses(c.request("/", ""), http.StatusNotFound, "/predict")
	c.refuses(c.request("/model", ""), http.StatusMethodNotAllowed, "takes GET")
	c.refuses(c.request("/save", ""), http.StatusConflict, "-save")
	fromPage := c.request("/feedback", taught)
	fromPage.Header.Set("Origin", "null")
	c.refuses(fromPage, http.StatusForbidden, "web pages")
}
