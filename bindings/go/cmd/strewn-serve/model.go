package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"strewn"
)

// A model is what the service holds. Its kind has the routes to it.
type model interface{ close() }

// A learner is a model that takes feedback.
type learner interface {
	model
	// snapshot returns all that feedback changes, as it is now. No change runs meanwhile.
	snapshot(c *strewn.Context) (*strewn.Archive, error)
	// save writes a file of the kind that the model came from. Changes go on, unless it locks changing.
	save(path string, changing sync.Locker) error
}

// A kind is one of the four things that a path may hold.
type kind struct {
	name   string
	routes map[string]route
	// load reads the model, as the checkpoint has it if there is one. It maps no file, so that copying a
	// new model over the old one cannot end the process.
	load func(s settings, checkpoint *strewn.Archive) (model, error)
	// fingerprint tells one learner's file from another.
	fingerprint func(path string) (string, error)
}

type effect int

const (
	reads   effect = iota
	changes        // and so is logged
	erases         // changes, and then leaves no trace of the old model on disk
)

type route struct {
	method string
	effect effect
	answer func(m model, r request) (any, error)
}

func get[M model, Reply any](answer func(M, request) (Reply, error)) route {
	return route{http.MethodGet, reads, func(m model, r request) (any, error) { return answer(m.(M), r) }}
}

func post[M model, Body, Reply any](effect effect, answer func(M, request, Body) (Reply, error)) route {
	return route{http.MethodPost, effect, func(m model, r request) (any, error) {
		var body Body
		if err := decodeJSON(r.body, &body); err != nil {
			return nil, err
		}
		return answer(m.(M), r, body)
	}}
}

// A request is what a route gets, from a client or from the log. A change must follow from these and the
// model alone, so that a replay repeats it.
type request struct {
	body    []byte
	limits  limits
	version int64 // of the model that answers, or that the change will make
	// publish runs the part of a change that no reader may see half done. A ready-made model needs none.
	publish func(write func() error) error
}

type versionOnly struct {
	Version int64 `json:"version"`
}

func kindOf(path string) (*kind, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return &embedderKind, nil
	case !isSafetensors(file, info.Size()):
		return &onnxKind, nil
	}
	var format string
	err = strewn.Scope(func(c *strewn.Context) error {
		archive, err := strewn.MapArchive(c, path)
		format = archive.Metadata()["format"]
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(format, "strewn text classifier"):
		return &classifierKind, nil
	case strings.HasPrefix(format, "strewn recommender"):
		return &recommenderKind, nil
	}
	return nil, fmt.Errorf("%s has tensors, but no text classifier or recommender. For an embedder, give its folder", path)
}

// isSafetensors looks for the length of a header, and the start of its JSON.
func isSafetensors(file io.Reader, size int64) bool {
	var head [9]byte
	_, err := io.ReadFull(file, head[:])
	return err == nil && binary.LittleEndian.Uint64(head[:]) < uint64(size) && head[8] == '{'
}

// fromArchive makes a ready-made model of the checkpoint, or else of its file.
func fromArchive[M any](s settings, archive *strewn.Archive, open func(*strewn.Archive) (M, error)) (made M, err error) {
	err = strewn.Scope(func(c *strewn.Context) (err error) {
		if archive == nil {
			archive, err = strewn.LoadArchive(c, s.modelPath)
		}
		if err == nil {
			made, err = open(archive)
		}
		return err
	})
	return made, err
}
