package main

// The requests and answers of OpenAI's embeddings API.

import (
	"encoding/binary"
	"math"
	"net/http"
)

const openAIPrefix = "/v1/"

// The body is a map since clients send fields for other servers, which are passed over.
func (m embedder) createEmbeddings(r request, body map[string]any) (embeddingList, error) {
	f, width := r.fields(), m.embedder.Width()
	texts := readColumn(f, "input", f.require("input", body["input"]), "a text that is not empty: token ids are not taken", func(row any) (string, bool) {
		text, _ := row.(string)
		return text, text != ""
	})
	if len(texts) == 0 {
		f.fail(badField("input", "is empty"))
	}
	encode := func(vector []float32) any { return vector }
	switch body["encoding_format"] {
	case nil, "float":
	case "base64":
		encode = littleEndian
	default:
		f.fail(badField("encoding_format", `must be "float" or "base64"`))
	}
	if asked, _ := readInteger(body["dimensions"]); body["dimensions"] != nil && asked != int64(width) {
		f.fail(badField("dimensions", "must be %d, which is this model's width", width))
	}
	if f.err != nil {
		return embeddingList{}, f.err
	}

	vectors, tokens, err := m.embed(texts)
	if err != nil {
		return embeddingList{}, err
	}
	reply := embeddingList{"list", make([]embedding, len(texts)), m.name, usage{tokens, tokens}}
	for i := range texts {
		reply.Data[i] = embedding{"embedding", i, encode(vectors[i*width:][:width])}
	}
	return reply, nil
}

// littleEndian gives bytes, which JSON has in base64.
func littleEndian(vector []float32) any {
	bytes := make([]byte, 0, 4*len(vector))
	for _, value := range vector {
		bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(value))
	}
	return bytes
}

type embeddingList struct {
	Object string      `json:"object"`
	Data   []embedding `json:"data"`
	Model  string      `json:"model"`
	Usage  usage       `json:"usage"`
}

type embedding struct {
	Object    string `json:"object"`
	Index     int    `json:"index"`
	Embedding any    `json:"embedding"`
}

type usage struct {
	PromptTokens int `json:"prompt_tokens"`
	TotalTokens  int `json:"total_tokens"`
}

func (m embedder) listModels(request) (map[string]any, error) {
	served := map[string]any{"id": m.name, "object": "model", "created": m.loaded.Unix(), "owned_by": "strewn"}
	return map[string]any{"object": "list", "data": []any{served}}, nil
}

func openAIError(r *refusal) map[string]any {
	failure := map[string]any{"message": r.Message, "type": "invalid_request_error", "param": nil, "code": nil}
	if r.status >= http.StatusInternalServerError {
		failure["type"] = "server_error"
	}
	if r.Field != "" {
		failure["param"] = r.Field
	}
	return map[string]any{"error": failure}
}
