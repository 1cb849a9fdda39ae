package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"strewn"
)

const byteOrderMark = "\uFEFF"

// decodeJSON keeps the digits of numbers that go into an any, so that no id is rounded.
func decodeJSON(body []byte, into any) error {
	if !utf8.Valid(body) { // the decoder would put U+FFFD, and so merge ids
		return badRequest("the body is not UTF-8")
	}
	if half := loneSurrogate(body); half != nil { // likewise
		return badRequest("the body has %s, which is half of a character", half)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte(byteOrderMark))))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return badRequest("the body is not the JSON object that this route takes: %v", err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return badRequest("the body goes on after its JSON object")
	}
	return nil
}

// escape matches a surrogate pair, a lone surrogate, or an escaped backslash, which starts neither.
var escape = regexp.MustCompile(`\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..)|\\)`)

func loneSurrogate(body []byte) []byte {
	for match := escape.FindSubmatchIndex(body); match != nil; match = escape.FindSubmatchIndex(body) {
		if match[2] >= 0 {
			return body[match[0]:match[1]]
		}
		body = body[match[1]:]
	}
	return nil
}

// limits bound the work of one request to a ready-made model or an embedder.
type limits struct{ batch, k int }

// noLimits are for a replay, since the flags may have been lowered after a record was acknowledged.
var noLimits = limits{math.MaxInt, math.MaxInt}

// A fieldReader turns the fields of a body into columns, and keeps the first fault.
type fieldReader struct {
	limits
	err error
}

func (r request) fields() *fieldReader { return &fieldReader{limits: r.limits} }

func (f *fieldReader) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// readColumn gives nil for a field that is left out. A lone value is a column of one row.
func readColumn[T any](f *fieldReader, name string, field any, expected string, read func(any) (T, bool)) []T {
	if field == nil || f.err != nil {
		return nil
	}
	rows := asList(field)
	if len(rows) > f.batch {
		f.fail(badField(name, "has %d rows, and -max-batch is %d", len(rows), f.batch))
		return nil
	}
	column := make([]T, len(rows))
	for i, row := range rows {
		var ok bool
		if column[i], ok = read(row); !ok {
			f.fail(badRow(name, i, "must be "+expected))
			return nil
		}
	}
	return column
}

func asList(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

func (f *fieldReader) require(name string, field any) any {
	if field == nil {
		f.fail(badField(name, "is missing"))
	}
	return field
}

func (f *fieldReader) texts(name string, field any) []string {
	return readColumn(f, name, f.require(name, field), "a string", func(row any) (string, bool) {
		text, ok := row.(string)
		return text, ok
	})
}

func (f *fieldReader) optionalNumbers(name string, field any) []float32 {
	return readColumn(f, name, field, "a number that fits f32", func(row any) (float32, bool) {
		number, _ := row.(json.Number)
		parsed, err := strconv.ParseFloat(string(number), 32)
		return float32(parsed), err == nil
	})
}

const anID = "a string or an integer"

func (f *fieldReader) ids(name string, field any) []string {
	return readColumn(f, name, f.require(name, field), anID, readID)
}

func (f *fieldReader) id(name string, field any) string {
	id, ok := readID(f.require(name, field))
	if !ok {
		f.fail(badField(name, "must be "+anID))
	}
	return id
}

// readID spells an integer out, since a model takes 318 and "318" as the same id.
func readID(value any) (string, bool) {
	if id, isString := value.(string); isString {
		return id, true
	}
	if integer, ok := readInteger(value); ok {
		return strconv.FormatInt(integer, 10), true
	}
	digits, isNumber := value.(json.Number) // past int64, which a model with string ids takes
	return string(digits), isNumber && !strings.ContainsAny(string(digits), ".eE")
}

// readInteger also takes 3.0, as far as a float64 holds every integer.
func readInteger(element any) (int64, bool) {
	number, _ := element.(json.Number)
	if integer, err := number.Int64(); err == nil {
		return integer, true
	}
	whole, err := number.Float64()
	return int64(whole), err == nil && whole == math.Trunc(whole) && math.Abs(whole) < 1<<53
}

// count reads k, the length of a list.
func (f *fieldReader) count(k *int, usual int) int {
	switch {
	case k == nil && usual > f.k:
		return f.k
	case k == nil:
		return usual
	case *k < 1 || *k > f.k:
		f.fail(badField("k", "is %d, and must be from 1 to %d, which is -max-k", *k, f.k))
	}
	return *k
}

// writeID gives an id in the type that its model has.
func writeID(id string, stored strewn.KeyType) any {
	if stored == strewn.KeysInteger {
		return json.Number(id)
	}
	return id
}

func splitScored(list []strewn.Scored[string], stored strewn.KeyType) (ids []any, scores []float32) {
	ids, scores = make([]any, len(list)), make([]float32, len(list))
	for i, entry := range list {
		ids[i], scores[i] = writeID(entry.ID, stored), entry.Score
	}
	return ids, scores
}
