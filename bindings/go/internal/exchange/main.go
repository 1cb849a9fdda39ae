// Exchange trains a text classifier, or predicts with one that another language trained, as
// bindings/vectors/README.md lays down.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"strewn"
)

const width, classes = 8, 3

type texts struct {
	labels, offsets []int
	words           strewn.Strings
}

func readTexts(path string) (t texts, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return t, err
	}
	for _, line := range strings.Split(strings.TrimSuffix(string(file), "\n"), "\n") {
		fields := strings.Split(line, " ")
		label, err := strconv.Atoi(fields[0])
		if err != nil {
			return t, err
		}
		t.labels, t.offsets = append(t.labels, label), append(t.offsets, len(t.words))
		t.words = append(t.words, fields[1:]...)
	}
	return t, nil
}

type weights map[string]*strewn.Tensor

func (w weights) logits(c *strewn.Context, ids, offsets *strewn.Tensor) *strewn.Tensor {
	return c.Linear(c.EmbeddingBag(w["table"], ids, offsets, nil, strewn.ReduceMean), w["weight"], w["bias"])
}

func (w weights) predict(c *strewn.Context, words *strewn.KeyMap, t texts) *strewn.Tensor {
	return c.Softmax(w.logits(c, words.Find(c, t.words), strewn.NewTensor(c, t.offsets)), -1)
}

func train(c *strewn.Context, t texts, folder string) (*strewn.Tensor, error) {
	words, err := strewn.NewKeyMap(c, strewn.KeysString)
	if err != nil {
		return nil, err
	}
	if err := words.Add(c, t.words); err != nil {
		return nil, err
	}
	random := func(shape ...int) *strewn.Tensor { return c.Parameter(c.RandomNormal(strewn.F32, shape, 0, 0.1)) }
	w := weights{"table": random(words.RowCount(), width), "weight": random(classes, width), "bias": random(classes)}
	optimizer, err := strewn.NewOptimizer(c, strewn.Adagrad, []*strewn.Tensor{w["table"], w["weight"], w["bias"]}, strewn.LearningRate(0.5))
	if err != nil {
		return nil, err
	}
	ids, offsets, labels := words.Find(c, t.words), strewn.NewTensor(c, t.offsets), strewn.NewTensor(c, t.labels)
	for step := 0; step < 50; step++ {
		if err := optimizer.Minimize(c, c.CrossEntropy(w.logits(c, ids, offsets), labels, nil)); err != nil {
			return nil, err
		}
	}
	if err := saveWeights(c, w, words, folder); err != nil {
		return nil, err
	}
	return w.predict(c, words, t), saveGraph(c, w, words, ids, offsets, folder)
}

func saveWeights(c *strewn.Context, w weights, words *strewn.KeyMap, folder string) error {
	archive, err := strewn.NewArchive(c, w)
	if err != nil {
		return err
	}
	if err := words.Save(c, archive, "words."); err != nil {
		return err
	}
	return archive.Save(c, filepath.Join(folder, "model.safetensors"))
}

func saveGraph(c *strewn.Context, w weights, words *strewn.KeyMap, ids, offsets *strewn.Tensor, folder string) error {
	graph, err := c.Capture(func(capture *strewn.Capture) error {
		for _, name := range []string{"table", "weight", "bias"} {
			capture.Parameter(name, w[name])
		}
		logits := w.logits(c, capture.Input("ids", ids), capture.Input("offsets", offsets))
		capture.Output("probabilities", c.Softmax(logits, -1))
		return nil
	})
	if err != nil {
		return err
	}
	if err := graph.SetKeyMap(c, "words", words); err != nil {
		return err
	}
	return graph.Save(c, filepath.Join(folder, "model.onnx"))
}

func fromWeights(c *strewn.Context, t texts, folder string) (*strewn.Tensor, error) {
	archive, err := strewn.LoadArchive(c, filepath.Join(folder, "model.safetensors"))
	if err != nil {
		return nil, err
	}
	words, err := strewn.LoadKeyMap(c, archive, "words.")
	if err != nil {
		return nil, err
	}
	return weights(archive.Tensors(c)).predict(c, words, t), nil
}

func fromGraph(c *strewn.Context, t texts, folder string) (*strewn.Tensor, error) {
	graph, err := strewn.LoadGraph(c, filepath.Join(folder, "model.onnx"))
	if err != nil {
		return nil, err
	}
	words, err := graph.KeyMap(c, "words")
	if err != nil {
		return nil, err
	}
	outputs, err := graph.RunNamed(c, map[string]*strewn.Tensor{
		"ids":     graph.Rows(c, words, t.words),
		"offsets": c.Add(strewn.NewTensor(c, t.offsets), strewn.Scalar(c, graph.IndexBase())),
	})
	return outputs["probabilities"], err
}

var commands = map[string]func(*strewn.Context, texts, string) (*strewn.Tensor, error){
	"train": train, "weights": fromWeights, "graph": fromGraph,
}

func run(c *strewn.Context) error {
	t, err := readTexts(os.Args[2])
	if err != nil {
		return err
	}
	predictions, err := commands[os.Args[1]](c, t, os.Args[3])
	if err != nil {
		return err
	}
	values, err := strewn.Values[float32](c, predictions)
	for ; len(values) >= classes; values = values[classes:] {
		fmt.Printf("%.9g %.9g %.9g\n", values[0], values[1], values[2])
	}
	return err
}

func main() {
	if len(os.Args) != 4 || commands[os.Args[1]] == nil {
		log.Fatal("usage: exchange train|weights|graph TEXTS FOLDER")
	}
	if err := strewn.Scope(run); err != nil {
		log.Fatal(err)
	}
}
