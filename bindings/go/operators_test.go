package strewn_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"strewn"
)

func TestTheFirstErrorPassesThroughLaterCalls(t *testing.T) {
	c := newContext(t)
	bad := c.Take(newTable(c), ids(c, 1, 4), 0)
	values, positions := c.TopK(c.Concat(list(newTable(c), c.Relu(bad)), 0), nil, nil, 1, 0)
	for _, err := range []error{values.Err(), positions.Err(), c.Backward(values, nil), c.Split(bad, 0, 1, 1)[1].Err()} {
		var got *strewn.Error
		if !errors.As(err, &got) {
			t.Fatalf("%v is no *Error", err)
		}
		equal(t, *got, strewn.Error{
			Kind:     strewn.ErrIndex,
			Message:  "take: indices[1] is 4, outside [-4, 4) for axis 0 of shape [4, 2]",
			Function: "take", Argument: "indices", Value: 4, Position: 1, Limit: 4,
		})
		equal(t, errors.Is(err, strewn.ErrShape), false)
	}
}

func TestAFailedOptionalArgumentIsNotTakenForNone(t *testing.T) {
	c := newContext(t)
	fails(t, c.Linear(newTable(c), newTable(c), c.Take(newTable(c), ids(c, 9), 0)).Err(), strewn.ErrIndex)
}

func TestTan(t *testing.T) {
	c := newContext(t)
	holds(t, c, c.Tan(strewn.NewTensor(c, []float32{0, math.Pi / 4}, 2)), 0, 1)
}

func TestListsGoInAndComeOut(t *testing.T) {
	c := newContext(t)
	parts := c.Split(newTable(c), 0, 1, 3)
	holds(t, c, parts[0], 1, 2)
	holds(t, c, parts[1], 3, 4, 5, 6, 7, 8)
	bag := strewn.NewTensor(c, []int{0, 0}, 1, 2)
	holds(t, c, c.MultiEmbeddingBag(parts, list(bag, bag), nil, nil, strewn.ReduceSum), 2, 4, 6, 8)
	fails(t, c.MultiEmbeddingBag(parts, list(bag), nil, nil, strewn.ReduceSum).Err(), strewn.ErrArgument)
}

func TestOptionalResultsHaveAMethodOfTheirOwn(t *testing.T) {
	c := newContext(t)
	holds(t, c, c.Unique(ids(c, 5, 2, 5)), 2, 5)
	_, inverse, counts := c.UniqueWithInverseAndCounts(ids(c, 5, 2, 5))
	holds(t, c, inverse, 1, 0, 1)
	holds(t, c, counts, 1, 2)
}

func TestIntoWritesTheCallersTensor(t *testing.T) {
	c := newContext(t)
	out := c.Full(strewn.F32, []int{1, 2}, 0)
	check(t, c.TakeInto(out, newTable(c), ids(c, 9), 0, strewn.IndexClip))
	fails(t, c.TakeInto(out, newTable(c), ids(c, 9), 0), strewn.ErrIndex)
	holds(t, c, out, 7, 8)
}

func TestTheWholeCAPIIsBound(t *testing.T) {
	var sources strings.Builder
	for _, path := range must(filepath.Glob("*.go")) {
		sources.Write(must(os.ReadFile(path)))
	}
	used := map[string]bool{}
	for _, use := range regexp.MustCompile(`\braw\.(\w+)`).FindAllStringSubmatch(sources.String(), -1) {
		used[use[1]] = true
	}
	// A handle is never copied, a slice knows its length, and an embedder is saved to a folder.
	needless := regexp.MustCompile(`Retain$|SaveFiles$|^(GraphInput|GraphInitializer|ArchiveMetadata)Count$`)
	functions := regexp.MustCompile(`(?m)^func ([A-Z]\w*)\(`).FindAllSubmatch(must(os.ReadFile("internal/raw/raw.go")), -1)
	equal(t, len(functions) > 250, true)
	for _, function := range functions {
		if name := string(function[1]); !used[name] && !needless.MatchString(name) {
			t.Errorf("nothing calls %s of the raw layer", name)
		}
	}
}
