package main

import (
	"errors"
	"fmt"
	"net/http"

	"strewn"
)

// A refusal is a failure as the client is told it.
type refusal struct {
	status  int
	Message string `json:"error"`
	Field   string `json:"field,omitempty"`
	Row     *int   `json:"row,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, values ...any) error {
	return &refusal{status: status, Message: fmt.Sprintf(format, values...)}
}

func badRequest(format string, values ...any) error {
	return refuse(http.StatusBadRequest, format, values...)
}

// badField says "FIELD PROBLEM".
func badField(field, format string, values ...any) error {
	return &refusal{http.StatusBadRequest, field + " " + fmt.Sprintf(format, values...), field, nil}
}

// badRow says "FIELD[ROW] PROBLEM".
func badRow(field string, row int, problem string) error {
	return &refusal{http.StatusBadRequest, fmt.Sprintf("%s[%d] %s", field, row, problem), field, &row}
}

var statuses = map[error]int{
	strewn.ErrArgument: http.StatusBadRequest,
	strewn.ErrShape:    http.StatusBadRequest,
	strewn.ErrDType:    http.StatusBadRequest,
	strewn.ErrIndex:    http.StatusBadRequest,
	strewn.ErrNotFound: http.StatusNotFound,
	strewn.ErrMemory:   http.StatusServiceUnavailable,
}

func refusalOf(err error) *refusal {
	r := &refusal{status: http.StatusInternalServerError, Message: err.Error()}
	var failure *strewn.Error
	if errors.As(err, &r) || !errors.As(err, &failure) || statuses[failure.Kind] == 0 {
		return r
	}
	r.status = statuses[failure.Kind]
	// A bad index has its position in an operator's argument, which is no field of the request.
	if row := int(failure.Position); row >= 0 && failure.Kind != strewn.ErrIndex {
		r.Field, r.Row = failure.Argument, &row
	}
	return r
}
