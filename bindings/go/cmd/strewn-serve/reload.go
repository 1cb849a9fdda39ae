package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
)

type reloaded struct {
	Version  int64  `json:"version"`
	Replaced bool   `json:"replaced"`
	Dropped  int64  `json:"dropped"`           // changes that the served model no longer has
	KeptIn   string `json:"kept_in,omitempty"` // where those are
}

// reload reads the model's file again while the old model serves. If that fails, the old one stays.
func (s *service) reload(body []byte) (reloaded, error) {
	var options struct{ Discard bool }
	if s.kind != &onnxKind && len(bytes.TrimSpace(body)) > 0 {
		if err := decodeJSON(body, &options); err != nil {
			return reloaded{}, err
		}
	}
	s.files.Lock()
	defer s.files.Unlock()
	if s.learns() && s.kind != &onnxKind && !options.Discard {
		fingerprint, _ := s.kind.fingerprint(s.modelPath) // replaceModel names a failure
		if file, known := s.origin.find(fingerprint); known && fingerprint != "" {
			return reloaded{Version: s.version.Load()}, s.setOrigin(origin{Model: file, Saved: s.origin.Saved})
		}
	}
	return s.replaceModel(options.Discard || s.discard)
}

// replaceModel swaps the model's file in. Changes wait, and go to the new model. What the old one has
// learned is set aside for an ONNX model. For any other it must be discarded in so many words, since
// a copy would keep the data of users who are later forgotten. The caller holds files.
func (s *service) replaceModel(discard bool) (reply reloaded, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.noChanges == errStopping {
		return reply, errStopping
	}
	spare, fingerprint, err := s.loadFile()
	if err != nil {
		return reply, refuse(http.StatusInternalServerError, "the old model stays: %v", err)
	}
	defer func() {
		if spare != nil {
			spare.close()
		}
	}()
	base, _ := s.origin.find(fingerprint)
	reply = reloaded{Version: s.version.Load() + 1, Replaced: true, Dropped: s.version.Load() - base.Version}
	fresh := origin{Model: modelFile{fingerprint, reply.Version}}
	if s.state != nil {
		if reply.KeptIn, err = s.dropState(fresh, reply.Dropped, discard); err != nil {
			return reloaded{}, err
		}
	}
	s.origin, s.saved, s.loggedBytes = fresh, reply.Version, 0
	s.checkpointed.Store(0)
	return reply, s.publish(reply.Version, func() error {
		s.model, spare = spare, s.model
		return nil
	})
}

func (s *service) dropState(fresh origin, changes int64, discard bool) (keptIn string, err error) {
	aside, fate := discardedFolder, "are discarded"
	switch {
	case changes == 0 || discard:
	case s.kind == &onnxKind:
		keptIn = filepath.Join(s.state.folder, replacedFolder)
		aside, fate = replacedFolder, "are kept in "+keptIn
	default:
		return "", refuse(http.StatusConflict, `%s has been replaced, and %s has %d changes to the earlier model. `+
			`To drop them, post {"discard": true} to /reload or start with -discard. To keep them, put the earlier file back`,
			s.modelPath, s.state.folder, changes)
	}
	if err := s.state.startOver(fresh, aside); err != nil {
		s.noteDiskFailure(err)
		s.askForCheckpoint()
		return "", refuse(http.StatusInternalServerError, "the old model stays: %v", err)
	}
	if changes > 0 {
		log.Printf("%s is served as its file has it. The %d changes before that %s", s.modelPath, changes, fate)
	}
	return keptIn, nil
}

// loadFile reads the model as its file has it. Only one that learns has a fingerprint.
func (s *service) loadFile() (loaded model, fingerprint string, err error) {
	before, _ := os.Stat(s.modelPath)
	if found, err := kindOf(s.modelPath); err != nil {
		return nil, "", err
	} else if found != s.kind {
		return nil, "", fmt.Errorf("%s is no %s now", s.modelPath, s.kind.name)
	}
	if s.learns() {
		if fingerprint, err = s.kind.fingerprint(s.modelPath); err != nil {
			return nil, "", err
		}
	}
	if loaded, err = s.kind.load(s.settings, nil); err != nil {
		return nil, "", err
	}
	if after, _ := os.Stat(s.modelPath); !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()) {
		loaded.close()
		return nil, "", fmt.Errorf("%s changed while it was read", s.modelPath)
	}
	return loaded, fingerprint, nil
}
