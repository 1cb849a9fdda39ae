package strewn

import (
	"errors"
	"fmt"
	"strings"

	"strewn/internal/raw"
)

// labelledTexts have their labels one text after another.
type labelledTexts[L ID] struct {
	texts  []string
	labels []L
	counts []int // nil for one label a text
}

func singleLabel[L ID](texts []string, labels []L) labelledTexts[L] {
	return labelledTexts[L]{texts: texts, labels: labels}
}

func multiLabel[L ID](texts []string, labels [][]L) labelledTexts[L] {
	rows := labelledTexts[L]{texts: texts, counts: make([]int, len(labels))}
	for i, own := range labels {
		rows.labels, rows.counts[i] = append(rows.labels, own...), len(own)
	}
	return rows
}

func (rows labelledTexts[L]) columns(call *modelCall) (texts, labels column, counts raw.Tensor) {
	if rows.counts != nil {
		counts = call.input(NewTensor(call.c, rows.counts))
	}
	return call.texts(rows.texts), idColumn(call, rows.labels), counts
}

// locate gives a bad label's error the row of its text. The library counts the labels end to end.
func (rows labelledTexts[L]) locate(err error) error {
	var failure *Error
	if !errors.As(err, &failure) || failure.Argument != "labels" || failure.Position < 0 {
		return err
	}
	place := int(failure.Position)
	for row, count := range rows.counts {
		if place < count {
			failure.Message = strings.Replace(failure.Message, fmt.Sprintf("labels[%d]", failure.Position), fmt.Sprintf("labels[%d][%d]", row, place), 1)
			failure.Position = int64(row)
			break
		}
		place -= count
	}
	return err
}
