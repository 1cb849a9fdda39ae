package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"strewn/internal/wal"
)

// A state is the folder that keeps what a model has learned:
//
//	lock                            held by the server that uses the folder
//	address                         the -listen of the last server that did
//	current/origin.json             the model's file that learning started from
//	current/checkpoint.safetensors  the model at one version
//	current/log-N                   the changes from version N on
//	replaced/                       what was current before an ONNX model's reload
//
// A kill at any point leaves a folder from which the next start finds every acknowledged change.
type state struct {
	folder string
	lock   *os.File
	log    *wal.Log
}

const (
	addressFile     = "address"
	currentFolder   = "current"
	replacedFolder  = "replaced"
	discardedFolder = ".strewn-discarded" // on its way out
	originFile      = "origin.json"
	checkpointFile  = "checkpoint.safetensors"
	partialSuffix   = ".partial" // of a file that is being written, by the library too
)

// A modelFile is a file that has all of a version.
type modelFile struct {
	Fingerprint string `json:"fingerprint"`
	Version     int64  `json:"version"`
}

// An origin lists the files that a state goes on from. Any other file is another model.
type origin struct {
	Model modelFile `json:"model"`
	Saved modelFile `json:"saved"` // the last that -save wrote
	// Overwriting is set while -save writes over the model's file, whose new fingerprint is not known yet.
	Overwriting bool `json:"overwriting"`
	// Saving is set while -save is written. It is how the path of the library's partial file starts.
	Saving string `json:"saving,omitempty"`
}

func (o origin) find(fingerprint string) (modelFile, bool) {
	switch {
	case fingerprint == o.Model.Fingerprint:
		return o.Model, true
	case fingerprint == o.Saved.Fingerprint:
		return o.Saved, true
	}
	return modelFile{fingerprint, o.Model.Version}, o.Overwriting
}

func (st *state) close() {
	if st == nil {
		return
	}
	if st.log != nil {
		st.log.Close()
	}
	st.lock.Close()
}

func (st *state) current(name string) string { return filepath.Join(st.folder, currentFolder, name) }

// readOrigin first removes what a kill left half done, which may hold the data of a forgotten user.
func (st *state) readOrigin() (o origin, found bool, err error) {
	if err := os.RemoveAll(filepath.Join(st.folder, discardedFolder)); err != nil {
		return o, false, err
	}
	if found, err = removePartialFiles(st.current(""), ""); err != nil || !found {
		return o, false, err
	}
	file, err := os.ReadFile(st.current(originFile))
	if err == nil {
		err = json.Unmarshal(file, &o)
	}
	if err != nil {
		return o, true, fmt.Errorf("%s is damaged: %w", st.current(originFile), err)
	}
	if o.Saving != "" {
		_, err = removePartialFiles(filepath.Split(o.Saving))
	}
	return o, true, err
}

// removePartialFiles removes those whose names have the prefix, and reports whether anything is left.
func removePartialFiles(folder, prefix string) (left bool, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, partialSuffix) {
			left = true
		} else if err == nil {
			err = os.Remove(filepath.Join(folder, name))
		}
	}
	return left, err
}

// writeOrigin is atomic, and makes the current folder if need be.
func (st *state) writeOrigin(o origin) error {
	file, _ := json.Marshal(o) // cannot fail
	path := st.current(originFile)
	return inOrder(
		func() error { return os.MkdirAll(st.current(""), 0o700) },
		func() error { return os.WriteFile(path+partialSuffix, file, 0o600) },
		func() error { return wal.SyncFile(path + partialSuffix) },
		func() error { return os.Rename(path+partialSuffix, path) },
		func() error { return wal.SyncFolder(st.current("")) },
		func() error { return wal.SyncFolder(st.folder) },
		func() error { return wal.SyncFolder(filepath.Join(st.folder, "..")) },
	)
}

// newLog starts an empty log after a version that the checkpoint or the model's file has.
func (st *state) newLog(version int64) error {
	log, err := wal.Create(st.current(""), version)
	if err == nil {
		st.log = log
	}
	return err
}

// begin fills a folder that has nothing current.
func (st *state) begin(o origin) error {
	if err := st.writeOrigin(o); err != nil {
		return err
	}
	return st.newLog(o.Model.Version)
}

// startOver moves what is current to the folder named aside, in one rename, and begins anew.
func (st *state) startOver(o origin, aside string) error {
	st.log.Close()
	aside = filepath.Join(st.folder, aside)
	return inOrder(
		func() error { return os.RemoveAll(aside) },
		func() error { return os.Rename(st.current(""), aside) },
		func() error { return os.RemoveAll(filepath.Join(st.folder, discardedFolder)) },
		func() error { return st.begin(o) },
	)
}

// inOrder stops at the first failure.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
