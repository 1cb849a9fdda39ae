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
	s.origin.Model.Version = 1
	if s.readOnly {
		s.noChanges = refuse(http.StatusConflict, "the server was started with -read-only")
		if exists(s.stateFolder()) {
			log.Printf("the file is served as it is, without what was learned in %s", s.stateFolder())
		}
	}
	if !s.learns() || !exists(s.stateFolders()[0]) { // so that a bad file or flag leaves no folder behind
		if err := s.needModel(); err != nil || !s.learns() {
			return err
		}
	}
	if s.state, err = s.lockState(); err != nil {
		return s.doWithoutState(err)
	}
	earlier, found, err := s.state.readOrigin()
	switch {
	case err != nil:
		return err
	case found:
		if s.model != nil { // another server has come and gone meanwhile
			s.model.close()
		}
		s.model, s.origin = nil, earlier
		return s.resume()
	}
	if err := s.needModel(); err != nil {
		return err
	}
	if err := s.state.begin(s.origin); err != nil {
		return s.doWithoutState(err)
	}
	return nil
}

func (s *service) needModel() (err error) {
	if s.model == nil {
		s.model, s.origin.Model.Fingerprint, err = s.loadFile()
	}
	return err
}

// doWithoutState lets an ONNX model answer where nothing can be written.
func (s *service) doWithoutState(cause error) error {
	if !s.choosesState() {
		return cause
	}
	log.Printf("the file is served as it is, and feedback is refused: %v", cause)
	s.state.close()
	s.state, s.noChanges = nil, refuse(http.StatusConflict, "%v", cause)
	return s.needModel()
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

// setOrigin needs files.
func (s *service) setOrigin(o origin) error {
	changed := o != s.origin
	if s.origin = o; !changed || s.state == nil {
		return nil
	}
	return s.state.writeOrigin(o)
}
