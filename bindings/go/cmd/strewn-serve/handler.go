package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"sort"
	"strings"
	"time"
)

// An endpoint is a route of the model or of the service, as HTTP sees it.
type endpoint struct {
	method string
	access access
	answer func(ctx context.Context, body []byte) (any, error)
}

type access int

const (
	ordinary   access = iota
	privileged        // changes the model or its files
	monitoring        // answers however many requests are in progress
)

type handler struct {
	service   *service
	guard     guard
	endpoints map[string]endpoint
	// A channel holds an element for each request in progress. Changes have their own, so that those which
	// queue behind a long fit or a reload leave room for predictions.
	slots    map[access]chan struct{}
	requests requestMetrics
}

func newHandler(s *service, g guard) http.Handler {
	h := &handler{service: s, guard: g}
	h.slots = map[access]chan struct{}{ordinary: make(chan struct{}, s.maxConcurrent), privileged: make(chan struct{}, s.maxConcurrent)}
	h.endpoints = map[string]endpoint{
		"/health":  {http.MethodGet, monitoring, func(context.Context, []byte) (any, error) { return s.health(), nil }},
		"/metrics": {http.MethodGet, monitoring, func(context.Context, []byte) (any, error) { return h.metrics(), nil }},
		"/reload":  {http.MethodPost, privileged, func(_ context.Context, body []byte) (any, error) { return s.reload(body) }},
	}
	if s.learns() {
		h.endpoints["/checkpoint"] = endpoint{http.MethodPost, privileged, func(context.Context, []byte) (any, error) { return s.checkpoint() }}
		h.endpoints["/save"] = endpoint{http.MethodPost, privileged, func(context.Context, []byte) (any, error) { return s.save() }}
	}
	for path, route := range s.kind.routes {
		path, access, answer := path, privileged, s.change
		if route.effect == reads {
			access, answer = ordinary, s.read
		}
		h.endpoints[path] = endpoint{route.method, access, func(ctx context.Context, body []byte) (any, error) { return answer(ctx, path, body) }}
	}
	h.requests = newRequestMetrics(h.paths())
	return h
}

func (h *handler) paths() (paths []string) {
	for path := range h.endpoints {
		paths = append(paths, path)
	}
	sort.Strings(paths)
	return paths
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, status := time.Now(), http.StatusOK
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := h.answer(w, r); err != nil {
		status = writeRefusal(w, r, refusalOf(err))
	}
	h.requests.observe(r.URL.Path, status, time.Since(start))
}

// answer writes nothing if it fails.
func (h *handler) answer(w http.ResponseWriter, r *http.Request) error {
	e, known := h.endpoints[r.URL.Path]
	if err := h.guard.admit(r, e.access); err != nil {
		return err
	}
	switch {
	case !known:
		return refuse(http.StatusNotFound, "the routes of this %s are %s", h.service.kind.name, strings.Join(h.paths(), ", "))
	case r.Method != e.method && !(r.Method == http.MethodHead && e.method == http.MethodGet):
		w.Header().Set("Allow", e.method)
		return refuse(http.StatusMethodNotAllowed, "%s takes %s", r.URL.Path, e.method)
	case e.access == monitoring:
		return respond(r.Context(), w, e, nil)
	}
	select {
	case h.slots[e.access] <- struct{}{}:
		defer func() { <-h.slots[e.access] }()
	default:
		return refuse(http.StatusServiceUnavailable, "%d such requests are in progress, which is -max-concurrent", h.service.maxConcurrent)
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.service.writeTimeout)
	defer cancel()
	body, err := h.readBody(w, r)
	if err != nil {
		return err
	}
	return respond(ctx, w, e, body)
}

func (h *handler) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limit := h.service.maxRequestBytes
	if r.ContentLength <= limit {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
		switch tooLarge := new(http.MaxBytesError); {
		case err == nil:
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, refuse(http.StatusRequestTimeout, "the request took over %v to arrive, which is -read-timeout", h.service.readTimeout)
		case !errors.As(err, &tooLarge):
			return nil, badRequest("the body could not be read: %v", err)
		}
	}
	return nil, refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", limit)
}

func respond(ctx context.Context, w http.ResponseWriter, e endpoint, body []byte) error {
	reply, err := e.answer(ctx, body)
	if err != nil {
		return err
	}
	if text, isText := reply.(exposition); isText {
		w.Header().Set("Content-Type", expositionType)
		_, _ = w.Write(text)
		return nil
	}
	text, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	_, _ = w.Write(append(text, '\n')) // fails only if the client has gone
	return nil
}

func writeRefusal(w http.ResponseWriter, r *http.Request, refused *refusal) (status int) {
	switch refused.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusInternalServerError:
		log.Printf("%s: %q", r.URL.Path, refused.Message)
	}
	var reply any = refused
	if strings.HasPrefix(r.URL.Path, openAIPrefix) {
		reply = openAIError(refused)
	}
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(reply)
	return refused.status
}
