package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"strewn"
)

var embedderKind = kind{
	name: "embedder",
	routes: map[string]route{
		"/model":         get(embedder.describe),
		"/v1/embeddings": post(reads, embedder.createEmbeddings),
		"/v1/models":     get(embedder.listModels),
	},
	load: loadEmbedder,
}

type embedder struct {
	name      string
	loaded    time.Time
	embedder  *strewn.Embedder
	tokenizer *strewn.Tokenizer // only to count tokens
}

func loadEmbedder(s settings, _ *strewn.Archive) (model, error) {
	path, err := filepath.Abs(s.modelPath)
	if err != nil {
		return nil, err
	}
	m, folder := embedder{name: filepath.Base(path), loaded: time.Now()}, os.DirFS(path)
	err = strewn.Scope(func(c *strewn.Context) (err error) {
		if m.embedder, err = strewn.LoadEmbedderFS(c, folder, ""); err != nil {
			return fmt.Errorf("%s: %w", s.modelPath, err)
		}
		// sentence-transformers may keep the first module's files in a folder of their own.
		inModule, _ := fs.Glob(folder, "0_*/tokenizer.json")
		if m.tokenizer, err = strewn.LoadTokenizer(c, filepath.Join(path, append(inModule, "tokenizer.json")[0])); err != nil {
			return err
		}
		c.Keep(m.embedder, m.tokenizer)
		return nil
	})
	return m, err
}

func (m embedder) close() {
	m.embedder.Close()
	m.tokenizer.Close()
}

func (m embedder) describe(r request) (map[string]any, error) {
	return map[string]any{"kind": "embedder", "name": m.name, "width": m.embedder.Width(), "version": r.version}, nil
}

// embed returns the vectors end to end, and the number of tokens in the texts as they were given.
func (m embedder) embed(texts []string) (vectors []float32, tokens int, err error) {
	err = strewn.Scope(func(c *strewn.Context) (err error) {
		if vectors, err = strewn.Values[float32](c, m.embedder.Embed(c, texts)); err != nil {
			return err
		}
		ids, _ := m.tokenizer.Encode(c, texts, strewn.SpecialTokens(false), strewn.MaxLength(0))
		tokens = ids.Size()
		return ids.Err()
	})
	return vectors, tokens, err
}
