package main

import (
	"context"
	"log"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"

	"strewn/internal/wal"
)

// A service shares one model among all requests. Its locks are taken in the order of their fields.
type service struct {
	settings
	turns chan struct{} // bounds how many reads have tensors at once

	files  sync.Mutex // held for a checkpoint, a save or a reload, so that an older model never replaces a newer
	origin origin
	saved  int64 // the latest version that -save need not write

	changing    sync.Mutex // held for a change and its entry in the log, so that both have one order
	noChanges   error      // why changes are refused, if they are
	state       *state     // nil for a server that takes none. Written under files too
	loggedBytes int        // since the last checkpoint

	// The library keeps changes whole. This lock keeps a model open while it is read, and hides an ONNX
	// model's step until it has passed its check.
	weights sync.RWMutex
	model   model
	version atomic.Int64 // goes up with every change, and is the position of that change in the log

	checkpointDue             chan struct{}
	checkpointed              atomic.Int64 // the version in the checkpoint, or 0
	checkpoints, diskFailures atomic.Int64
	diskFailing               atomic.Bool
}

func newService(given settings) (*service, error) {
	s := &service{settings: given, turns: make(chan struct{}, 2*runtime.GOMAXPROCS(0)), checkpointDue: make(chan struct{}, 1)}
	if err := s.start(); err != nil {
		s.close()
		return nil, err
	}
	s.saved = s.origin.Model.Version
	return s, nil
}

func (s *service) close() {
	s.files.Lock()
	defer s.files.Unlock()
	s.changing.Lock()
	defer s.changing.Unlock()
	s.noChanges = errStopping
	if s.model != nil {
		s.model.close()
	}
	s.state.close()
	s.state = nil
}

var (
	errStopping = refuse(http.StatusServiceUnavailable, "the service is stopping")
	errNoTurn   = refuse(http.StatusServiceUnavailable, "the request had no turn within -write-timeout")
)

// read answers a route that leaves the model as it is.
func (s *service) read(ctx context.Context, path string, body []byte) (any, error) {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return nil, errNoTurn
	}
	s.weights.RLock()
	defer s.weights.RUnlock()
	return s.kind.routes[path].answer(s.model, request{body: body, limits: s.limits, version: s.version.Load()})
}

// change answers a route that changes the model, once the change is on disk. The model goes first, so that
// the log has only what it took. The next change runs while this one waits for the disk.
func (s *service) change(ctx context.Context, path string, body []byte) (any, error) {
	reply, log, version, err := s.applyAndAppend(ctx, path, body)
	if err != nil {
		return nil, err
	}
	if err := log.Sync(version); err != nil {
		s.noteDiskFailure(err)
		s.askForCheckpoint()
		return nil, refuse(http.StatusInternalServerError, "the model has the change, but a kill may lose it: %v", err)
	}
	if s.kind.routes[path].effect == erases {
		return reply, s.eraseBefore(version)
	}
	return reply, nil
}

func (s *service) applyAndAppend(ctx context.Context, path string, body []byte) (reply any, log *wal.Log, version int64, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if ctx.Err() != nil {
		return nil, nil, 0, errNoTurn
	}
	if s.noChanges != nil {
		return nil, nil, 0, s.noChanges
	}
	if err := s.state.log.Err(); err != nil {
		s.askForCheckpoint()
		return nil, nil, 0, refuse(http.StatusServiceUnavailable, "changes are refused until the state can be written: %v", err)
	}
	if reply, err = s.apply(path, body, s.limits); err != nil {
		return nil, nil, 0, err
	}
	if s.loggedBytes += len(body); s.loggedBytes > maxLoggedBytes {
		s.askForCheckpoint()
	}
	return reply, s.state.log, s.state.log.Append(encodeChange(path, body)), nil
}

// apply makes the next version, or fails and changes nothing.
func (s *service) apply(path string, body []byte, limits limits) (any, error) {
	next := s.version.Load() + 1
	publish := func(write func() error) error { return s.publish(next, write) }
	reply, err := s.kind.routes[path].answer(s.model, request{body, limits, next, publish})
	if err == nil {
		s.version.Store(next)
	}
	return reply, err
}

// publish runs write with no reader beside it. If it succeeds, the next reader sees the version.
func (s *service) publish(version int64, write func() error) error {
	s.weights.Lock()
	defer s.weights.Unlock()
	err := write()
	if err == nil {
		s.version.Store(version)
	}
	return err
}

// stop refuses all later changes, and writes the last checkpoint and the -save file.
func (s *service) stop() error {
	s.files.Lock()
	defer s.files.Unlock()
	s.changing.Lock()
	s.noChanges = errStopping
	s.changing.Unlock()
	err := s.checkpointChanges()
	if s.savePath != "" && s.saved != s.version.Load() {
		if _, err := s.writeSave(); err == errNewModel {
			log.Printf("nothing is saved: %v", err)
		} else if err != nil {
			return err
		}
	}
	return err
}
