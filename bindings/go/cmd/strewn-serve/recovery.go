package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"strconv"

	"strewn"
	"strewn/internal/wal"
)

// start loads the model, with all that its state has.
func (s *service) start() (err error) {
	s.version.Store(1)
	folder := s.stateFolder()
	// An ONNX file may be served from a read-only folder, or by many servers, with no flag to say so. Only
	// its feedback needs a state.
	optional := s.kind == &onnxKind && s.statePath == ""
	switch {
	case s.learns() && (!optional || exists(folder)):
		if s.state, err = lockState(folder); err != nil && !optional {
			return err
		} else if err != nil {
			log.Printf("the file is served as it is, and feedback is refused: %v", err)
		}
	case s.readOnly && exists(folder):
		log.Printf("the file is served as it is, without what was learned in %s", folder)
	}
	var found bool
	if s.state != nil {
		if s.origin, found, err = s.state.readOrigin(); err != nil {
			return err
		}
	}
	if found {
		return s.resume()
	}
	s.origin.Model.Version = 1
	if s.model, s.origin.Model.Fingerprint, err = s.loadFile(); err != nil || s.state == nil {
		return err
	}
	return s.state.begin(s.origin)
}

// needState begins the state that start left out. The caller holds changing.
func (s *service) needState() error {
	switch {
	case s.stopping:
		return errStopping
	case s.readOnly:
		return refuse(http.StatusConflict, "the server was started with -read-only")
	case s.state != nil:
		return nil
	}
	st, err := lockState(s.stateFolder())
	if err == nil {
		var found bool
		if _, found, err = st.readOrigin(); found {
			err = fmt.Errorf("another server has written %s: restart this one to go on from there", st.folder)
		} else if err == nil {
			err = st.begin(s.origin)
		}
	}
	if err != nil {
		st.close()
		return refuse(http.StatusConflict, "%v", err)
	}
	s.state = st
	return nil
}

// resume loads the checkpoint and replays the log. If the model's file has been replaced meanwhile, it
// does what a reload would.
func (s *service) resume() error {
	fingerprint, err := s.kind.fingerprint(s.modelPath)
	if err != nil {
		return err
	}
	file, known := s.origin.find(fingerprint)
	if err := s.readCheckpoint(known); err != nil {
		return err
	}
	replayed := 0
	s.state.log, err = wal.Open(s.state.current(""), s.version.Load(), func(position int64, record []byte) error {
		if replayed++; known {
			return s.replay(position, record)
		}
		s.version.Store(position)
		return nil
	})
	switch {
	case err != nil:
		return err
	case !known:
		_, err = s.replaceModel(s.discard)
		return err
	case replayed > 0:
		s.askForCheckpoint()
	}
	log.Printf("resuming version %d from %s, with %d changes from the log", s.version.Load(), s.state.folder, replayed)
	if err := s.state.log.RemoveThrough(s.checkpointed.Load()); err != nil {
		return err
	}
	return s.setOrigin(origin{Model: file, Saved: s.origin.Saved})
}

// readCheckpoint sets the version that the log goes on from, and if asked loads the model of that version.
func (s *service) readCheckpoint(load bool) error {
	s.version.Store(s.origin.Model.Version)
	return strewn.Scope(func(c *strewn.Context) (err error) {
		var checkpoint *strewn.Archive
		if path := s.state.current(checkpointFile); exists(path) {
			if checkpoint, err = strewn.LoadArchive(c, path); err != nil {
				return err
			}
			version, err := strconv.ParseInt(checkpoint.Metadata()[versionKey], 10, 64)
			if err != nil {
				return fmt.Errorf("%s is no checkpoint: it has no %s", path, versionKey)
			}
			s.version.Store(version)
			s.checkpointed.Store(version)
		}
		if load {
			s.model, err = s.kind.load(s.settings, checkpoint)
		}
		return err
	})
}

// A change in the log is its route, a line break, and the body that the client sent.
func encodeChange(path string, body []byte) []byte { return append([]byte(path+"\n"), body...) }

func (s *service) replay(position int64, record []byte) (err error) {
	path, body, _ := bytes.Cut(record, []byte("\n"))
	if s.kind.routes[string(path)].effect == reads {
		err = fmt.Errorf("%q is no change of this %s", path, s.kind.name)
	} else {
		_, err = s.apply(string(path), body, noLimits)
	}
	if err != nil {
		return fmt.Errorf("cannot replay version %d from %s, so start with the flags that took it: %w", position, s.state.folder, err)
	}
	return nil
}

// setOrigin needs files, and not changing.
func (s *service) setOrigin(o origin) error {
	s.changing.Lock()
	changed, st := o != s.origin, s.state
	s.origin = o
	s.changing.Unlock()
	if !changed || st == nil {
		return nil
	}
	return st.writeOrigin(o)
}
