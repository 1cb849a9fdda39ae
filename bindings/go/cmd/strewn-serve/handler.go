package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"strewn"
)

// A refusal is a failure with a status of its own.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, values ...any) error {
	return &refusal{status, fmt.Sprintf(format, values...)}
}

func badRequest(format string, values ...any) error {
	return refuse(http.StatusBadRequest, format, values...)
}

type route struct {
	method string
	answer func(body []byte) (any, error)
}

type handler struct {
	routes          map[string]route
	maxRequestBytes int64
}

func newHandler(s *service) http.Handler {
	return &handler{
		routes: map[string]route{
			"/model":    {http.MethodGet, func([]byte) (any, error) { return s.describe(), nil }},
			"/predict":  {http.MethodPost, withJSON(s.predict)},
			"/feedback": {http.MethodPost, withJSON(s.learn)},
			"/reload":   {http.MethodPost, func([]byte) (any, error) { return s.reload() }},
			"/save":     {http.MethodPost, func([]byte) (any, error) { return s.save() }},
		},
		maxRequestBytes: s.maxRequestBytes,
	}
}

func withJSON[Request, Reply any](answer func(Request) (Reply, error)) func([]byte) (any, error) {
	return func(body []byte) (any, error) {
		var request Request
		decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
		decoder.UseNumber()
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			return nil, badRequest("the body is not the JSON object that this route takes: %v", err)
		}
		if _, err := decoder.Token(); err != io.EOF {
			return nil, badRequest("the body goes on after its JSON object")
		}
		return answer(request)
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := h.answer(w, r)
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(statusOf(err))
		reply = map[string]string{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(reply) // fails only if the client has gone
}

func (h *handler) answer(w http.ResponseWriter, r *http.Request) (any, error) {
	route, known := h.routes[r.URL.Path]
	switch {
	case !known:
		return nil, refuse(http.StatusNotFound, "the routes are /model, /predict, /feedback, /reload and /save")
	case r.Method != route.method:
		w.Header().Set("Allow", route.method)
		return nil, refuse(http.StatusMethodNotAllowed, "%s takes %s", r.URL.Path, route.method)
	case r.Header.Get("Origin") != "":
		// Any page that is open in a browser can post to loopback.
		return nil, refuse(http.StatusForbidden, "requests from web pages are refused")
	}
	body, err := h.read(w, r)
	if err != nil {
		return nil, err
	}
	return route.answer(body)
}

func (h *handler) read(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength <= h.maxRequestBytes {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, h.maxRequestBytes))
		if tooLarge := new(http.MaxBytesError); !errors.As(err, &tooLarge) {
			return body, err
		}
	}
	return nil, refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", h.maxRequestBytes)
}

func statusOf(err error) int {
	var refused *refusal
	switch {
	case errors.As(err, &refused):
		return refused.status
	case errors.Is(err, strewn.ErrIndex), errors.Is(err, strewn.ErrShape),
		errors.Is(err, strewn.ErrDType), errors.Is(err, strewn.ErrArgument):
		return http.StatusBadRequest
	case errors.Is(err, strewn.ErrMemory):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
