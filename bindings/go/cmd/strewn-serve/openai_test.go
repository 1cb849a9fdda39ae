package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"strewn"
)

var staticEmbedder = os.Getenv("STREWN_TEST_DATA") + "/model2vec/test-model-float32"

type embeddings[Vector any] struct {
	Object, Model string
	Data          []struct {
		Object    string
		Index     int
		Embedding Vector
	}
	Usage map[string]int
}

func embed[Vector any](c client, body string) (list embeddings[Vector]) {
	must(0, json.Unmarshal([]byte(c.post("/v1/embeddings", body).text), &list))
	return list
}

func TestEmbeddingsComeAsOpenAIsDo(t *testing.T) {
	c, own := startWithDefaults(t, staticEmbedder), must(strewn.NewContext())
	texts := []string{"the market fell", "cats"}
	want := must(strewn.Values[float32](own, must(strewn.LoadEmbedder(own, staticEmbedder)).Embed(own, texts)))
	width := len(want) / 2

	list := embed[[]float32](c, `{"model": "any", "input": ["the market fell", "cats"], "user": "u", "dimensions": null}`)
	equal(t, []string{list.Object, list.Model, list.Data[1].Object}, []string{"list", "test-model-float32", "embedding"})
	equal(t, list.Data[1].Index, 1)
	equal(t, append(list.Data[0].Embedding, list.Data[1].Embedding...), want)
	equal(t, list.Usage, map[string]int{"prompt_tokens": 4, "total_tokens": 4})

	equal(t, c.post("/reload", "").text, `{"version":2,"replaced":true,"dropped":0}`)
	decoded := make([]float32, width)
	encoded := embed[[]byte](c, `{"input": "cats", "encoding_format": "base64"}`).Data[0].Embedding
	must(0, binary.Read(bytes.NewReader(encoded), binary.LittleEndian, decoded))
	equal(t, decoded, want[width:])

	if got := c.get("/v1/models"); !strings.HasSuffix(got, `"id":"test-model-float32","object":"model","owned_by":"strewn"}],"object":"list"}`) {
		t.Errorf("got %s", got)
	}
}

func TestEmbeddingErrorsHaveOpenAIsShape(t *testing.T) {
	c := startWithDefaults(t, "-max-batch", "2", staticEmbedder)
	for body, param := range map[string]any{
		`{}`:                              "input",
		`{"input": []}`:                   "input",
		`{"input": ["a", ""]}`:            "input",
		`{"input": [[7, 8]]}`:             "input",
		`{"input": ["a", "b", "c"]}`:      "input",
		`{"input": "a", "dimensions": 3}`: "dimensions",
		`{"input"`:                        nil,

		`{"input": "a", "encoding_format": ["float"]}`: "encoding_format",
	} {
		r := c.send(c.request("/v1/embeddings", body))
		var failure struct{ Error map[string]any }
		must(0, json.Unmarshal([]byte(r.text), &failure))
		message, _ := failure.Error["message"].(string)
		want := map[string]any{"message": message, "type": "invalid_request_error", "param": param, "code": nil}
		if equal(t, failure.Error, want); r.status != http.StatusBadRequest || message == "" {
			t.Errorf("%s gave %d %s", body, r.status, r.text)
		}
	}
}
