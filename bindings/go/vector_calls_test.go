package strewn_test

import (
	"encoding/json"
	"reflect"
	"strings"

	"strewn"
)

// For each operator of the shared cases: its method, the names of its arguments in order, and those of
// its outputs.
var signatures = map[string]struct {
	method             any
	arguments, outputs string
}{
	"add":                     {(*strewn.Context).Add, "a b", "out"},
	"argsort":                 {(*strewn.Context).Argsort, "data axis", "out"},
	"cross_entropy":           {(*strewn.Context).CrossEntropy, "logits labels class_weights", "out"},
	"embedding":               {(*strewn.Context).Embedding, "table indices", "out"},
	"embedding_bag":           {(*strewn.Context).EmbeddingBag, "table indices offsets weights reduce", "out"},
	"gather_nd":               {(*strewn.Context).GatherND, "data indices", "out"},
	"hash_grid":               {(*strewn.Context).HashGrid, "table coordinates", "out"},
	"index_add":               {(*strewn.Context).IndexAdd, "data indices source axis", "out"},
	"index_add_inplace":       {(*strewn.Context).IndexAddInPlace, "data indices source axis", ""},
	"index_copy":              {(*strewn.Context).IndexCopy, "data indices source axis", "out"},
	"index_fill":              {(*strewn.Context).IndexFill, "data indices value axis", "out"},
	"index_reduce":            {(*strewn.Context).IndexReduce, "data indices source axis reduce", "out"},
	"invert_permutation":      {(*strewn.Context).InvertPermutation, "permutation", "out"},
	"linear":                  {(*strewn.Context).Linear, "data weight bias", "out"},
	"matmul":                  {(*strewn.Context).Matmul, "a b", "out"},
	"prod":                    {(*strewn.Context).Prod, "data axes", "out"},
	"quantize_rows":           {(*strewn.Context).QuantizeRows, "table bits", "out"},
	"scatter_nd":              {(*strewn.Context).ScatterND, "data indices source reduce", "out"},
	"search":                  {(*strewn.Context).Search, "table queries bias candidates excluded excluded_offsets k", "values positions"},
	"sum":                     {(*strewn.Context).Sum, "data axes", "out"},
	"take":                    {(*strewn.Context).Take, "data indices axis", "out"},
	"take_along_axis":         {(*strewn.Context).TakeAlongAxis, "data indices axis", "out"},
	"top_k":                   {(*strewn.Context).TopK, "data excluded excluded_offsets k axis", "values positions"},
	"unsorted_segment_reduce": {(*strewn.Context).UnsortedSegmentReduceWithPositions, "data ids segments reduce", "out positions"},
}

var enumValues = map[string]any{
	"reduce none": strewn.ReduceNone, "reduce sum": strewn.ReduceSum, "reduce mean": strewn.ReduceMean,
	"reduce prod": strewn.ReduceProd, "reduce min": strewn.ReduceMin, "reduce max": strewn.ReduceMax,
	"mode clip": strewn.IndexClip, "mode wrap": strewn.IndexWrap, "mode fill": strewn.IndexFill,
	"metric squared_distance": strewn.MetricSquaredDistance,
	"activation relu":         strewn.ActivationRelu,
	"sparse_rule row_steps":   strewn.SparseRowSteps, "sparse_rule dense": strewn.SparseDense,
}

var optionTypes = map[string]any{
	"alpha":               strewn.Alpha(0),
	"base_resolution":     strewn.BaseResolution(0),
	"batch_dims":          strewn.BatchDims(0),
	"descending":          strewn.Descending(false),
	"fill_value":          strewn.FillValue(0),
	"include_last_offset": strewn.IncludeLastOffset(false),
	"include_self":        strewn.IncludeSelf(false),
	"learning_rate":       strewn.LearningRate(0),
	"levels":              strewn.Levels(0),
	"momentum":            strewn.Momentum(0),
	"padding_index":       strewn.PaddingIndex(0),
	"scale_by_frequency":  strewn.ScaleByFrequency(false),
	"weight_decay":        strewn.WeightDecay(0),
}

// plainValue reads an enum by its word, and anything else as the type given.
func plainValue(name string, text json.RawMessage, as reflect.Type) reflect.Value {
	if text[0] == '"' {
		return reflect.ValueOf(enumValues[name+" "+decode[string](text)])
	}
	value := reflect.New(as)
	err := json.Unmarshal(text, value.Interface())
	return must(value.Elem(), err)
}

func option(name string, text json.RawMessage) any {
	return plainValue(name, text, reflect.TypeOf(optionTypes[name])).Interface()
}

type vectorCall struct {
	test    operatorCase
	tensors map[string]*strewn.Tensor
}

func (call vectorCall) argument(name string, as reflect.Type) reflect.Value {
	if tensor := call.tensors[name]; tensor != nil {
		return reflect.ValueOf(tensor)
	}
	for _, given := range call.test.Arguments {
		if given.Name == name {
			return plainValue(name, given.Value, as)
		}
	}
	return reflect.Zero(as)
}

func (call vectorCall) invoke(c *strewn.Context) (first *strewn.Tensor, outputs map[string]*strewn.Tensor, err error) {
	signature := signatures[call.test.Operator]
	method := reflect.ValueOf(signature.method)
	arguments := []reflect.Value{reflect.ValueOf(c)}
	for _, name := range strings.Fields(signature.arguments) {
		arguments = append(arguments, call.argument(name, method.Type().In(len(arguments))))
	}
	for _, given := range call.test.Options {
		arguments = append(arguments, reflect.ValueOf(option(given.Name, given.Value)))
	}
	results := method.Call(arguments)
	if signature.outputs == "" {
		err, _ = results[0].Interface().(error)
		return nil, call.tensors, err
	}
	outputs = map[string]*strewn.Tensor{}
	for i, name := range strings.Fields(signature.outputs) {
		outputs[name] = results[i].Interface().(*strewn.Tensor)
	}
	first = results[0].Interface().(*strewn.Tensor)
	return first, outputs, first.Err()
}
