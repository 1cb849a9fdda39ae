package strewn

import "strewn/internal/raw"

func natives(tensors []*Tensor) []raw.Tensor {
	return convert(tensors, (*Tensor).native)
}

func widen(values []int) []int64 {
	return convert(values, func(value int) int64 { return int64(value) })
}

func convert[From, To any](values []From, one func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = one(value)
	}
	return converted
}

// textOrNull is for the settings whose default is asked for with null.
func textOrNull(value string) raw.Text {
	if value == "" {
		return raw.Text{}
	}
	return raw.NewText(value)
}

// listNames reads a list that ends with null.
func listNames(at func(index int64) raw.Text) (names []string) {
	for {
		name := at(int64(len(names)))
		if name.IsNull() {
			return names
		}
		names = append(names, name.String())
	}
}

// listEntries looks up the text that goes with each of the keys.
func listEntries(keyAt func(index int64) raw.Text, valueOf func(key raw.Text) raw.Text) map[string]string {
	entries := map[string]string{}
	for _, key := range listNames(keyAt) {
		entries[key] = valueOf(raw.NewText(key)).String()
	}
	return entries
}

// rankedRows turns a matrix of places into rows of entries. It leaves out the padding at the end of each
// row, which is below base. entry gets an element's position, and its place from 0.
func rankedRows[T any](count int, places []int, base int, entry func(i, place int) T) [][]T {
	rows, all := make([][]T, count), make([]T, 0, len(places))
	for row := range rows {
		k, start := len(places)/count, len(all)
		for i := row * k; i < (row+1)*k && places[i] >= base; i++ {
			all = append(all, entry(i, places[i]-base))
		}
		rows[row] = all[start:len(all):len(all)]
	}
	return rows
}
