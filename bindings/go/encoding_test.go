package strewn_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"testing"

	"strewn"
)

func throughJSON(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

func throughGob(from, to any) error {
	var stream bytes.Buffer
	if err := gob.NewEncoder(&stream).Encode(from); err != nil {
		return err
	}
	return gob.NewDecoder(&stream).Decode(to)
}

var encodings = []func(from, to any) error{throughJSON, throughGob}

func TestATensorComesBackFromJSONAndGob(t *testing.T) {
	c := newContext(t)
	tensors := list(
		c.Parameter(newTable(c)), c.Transpose(newTable(c)), c.QuantizeRows(newTable(c), 4), strewn.Scalar(c, 0.1),
		c.Full(strewn.F32, []int{0, 3}, 0), ids(c, 7), strewn.NewTensor(c, []int64{math.MaxInt64, math.MinInt64}),
	)
	for _, dtype := range []strewn.DType{strewn.F16, strewn.BF16, strewn.I8, strewn.U8, strewn.I32, strewn.U32, strewn.Bool} {
		tensors = append(tensors, c.Cast(c.Range(strewn.F32, 0, 3, 0.7), dtype))
	}
	describe := func(tensor *strewn.Tensor) []any {
		return []any{tensor.String(), tensor.RequiresGrad(), tensor.QuantizedWidth(), must(strewn.Values[float64](c, tensor)), must(strewn.Values[int64](c, tensor))}
	}
	for _, through := range encodings {
		var decoded []*strewn.Tensor
		check(t, through(tensors, &decoded))
		for i, tensor := range tensors {
			equal(t, describe(decoded[i]), describe(tensor))
		}
	}
	equal(t, string(must(json.Marshal(strewn.NewTensor(c, []byte{1, 2}, 1, 2)))), `{"dtype":"u8","shape":[1,2],"values":[1,2]}`)
}

func TestATensorMayBeDecodedIntoTheMiddleOfAStruct(t *testing.T) {
	type record struct {
		Name    string
		Vectors [2]strewn.Tensor
	}
	c, before := newContext(t), liveTensors()
	for _, through := range encodings {
		decoded := new(record)
		check(t, through(record{"ana", [2]strewn.Tensor{*ids(c, 1), *ids(c, 2)}}, decoded))
		decoded.Vectors[0].Close()
		equal(t, liveTensors(), before+1)
		holds(t, c, &decoded.Vectors[1], 2)
	}
	equal(t, liveTensors(), before)
}

func TestDecodingIntoAnOpenTensorKeepsItsOptimizerAndGraph(t *testing.T) {
	c := newContext(t)
	for _, through := range encodings {
		table := c.Parameter(c.Full(strewn.F32, []int{4, 2}, 0))
		graph, optimizer := newMeans(c, table), must(strewn.NewOptimizer(c, strewn.SGD, list(table), strewn.LearningRate(1)))
		check(t, through(newTable(c), table))
		check(t, optimizer.Minimize(c, c.Embedding(table, ids(c, 0))))
		holds(t, c, runMeans(c, graph, 0, 0), 0, 1)
		fails(t, through(strewn.NewTensor(c, []float32{1, 2}), table), strewn.ErrShape)
	}
}

func TestWhatJSONCannotHoldIsAnError(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(newTable(c))
	for _, object := range []any{
		strewn.Scalar(c, math.NaN()), newMeans(c, table), must(strewn.NewArchive(c, nil)),
		must(strewn.NewKeyMap(c, strewn.KeysString)), must(strewn.NewOptimizer(c, strewn.SGD, list(table))),
	} {
		fails(t, errorOf(json.Marshal(object)), strewn.ErrArgument)
		_, isTensor := object.(*strewn.Tensor)
		equal(t, gob.NewEncoder(io.Discard).Encode(object) == nil, isTensor)
	}
	for _, through := range encodings {
		fails(t, through(c.Take(table, ids(c, 9), 0), new(strewn.Tensor)), strewn.ErrIndex)
	}
	for text, kind := range map[string]error{
		`{}`:                                              strewn.ErrFormat,
		`[1, 2]`:                                          strewn.ErrFormat,
		`{"dtype": "f32"}`:                                strewn.ErrFormat,
		`{"dtype": "f32", "values": [null]}`:              strewn.ErrFormat,
		`{"dtype": "f32", "values": [1e39]}`:              strewn.ErrFormat,
		`{"dtype": "u8", "values": [256]}`:                strewn.ErrFormat,
		`{"dtype": "i64", "values": [1.5]}`:               strewn.ErrFormat,
		`{"dtype": "i64", "shape": [2], "values": [1]}`:   strewn.ErrShape,
		`{"dtype": "i64", "shape": [], "values": [1, 2]}`: strewn.ErrShape,
	} {
		fails(t, json.Unmarshal([]byte(text), new(strewn.Tensor)), kind)
	}
}

func TestEachVerbPrintsATensor(t *testing.T) {
	c := newContext(t)
	pair := strewn.NewTensor(c, []float32{0.1, 2}, 1, 2)
	equal(t, fmt.Sprintf("%v|%9s|%+v|%.2f|%v", pair, pair, pair, pair, *pair), "f32[1 2]| f32[1 2]|f32[1 2] [[0.1 2]]|[[0.10 2.00]]|f32[1 2]")
	equal(t, fmt.Sprintf("%6.3f %d %t", strewn.Scalar(c, 0.5), c.Cast(pair, strewn.U8), strewn.Scalar(c, true)), " 0.500 [[0 2]] true")
	equal(t, fmt.Sprintf("%.1f", c.QuantizeRows(pair, 8)), "[[0.1 2.0]]")
	equal(t, fmt.Sprintf("%+v", c.Full(strewn.F32, []int{1001}, 0)), "f32[1001]")
	pair.Close()
	equal(t, fmt.Sprintf("%.2f", pair), pair.String())
}

func TestOtherObjectsPrintWhatTheyAre(t *testing.T) {
	c := newContext(t)
	table := c.Parameter(newTable(c))
	equal(t, fmt.Sprintln(
		newMeans(c, table), must(strewn.NewArchive(c, map[string]*strewn.Tensor{"table": table})),
		must(strewn.NewKeyMap(c, strewn.KeysString)), must(strewn.NewOptimizer(c, strewn.SGD, list(table))),
	), "graph from [ids] to [means] archive of [table] key map (rows: 1) optimizer (groups: 1)\n")
}
