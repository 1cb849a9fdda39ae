package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// checkSavePath finds a mistake at the start, and not at shutdown.
func checkSavePath(path string) error {
	if found, err := os.Stat(path); err == nil && !found.Mode().IsRegular() {
		return fmt.Errorf("-save is %q, which is no regular file", path)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".strewn-serve-")
	if err != nil {
		return fmt.Errorf("-save is %q, which cannot be written: %w", path, err)
	}
	probe.Close()
	return os.Remove(probe.Name())
}

func (s *service) save() (versionOnly, error) {
	if s.savePath == "" {
		return versionOnly{}, refuse(http.StatusConflict, "start the service with -save FILE to save")
	}
	s.files.Lock()
	defer s.files.Unlock()
	return s.writeSave()
}

var errNewModel = refuse(http.StatusConflict, "the model's file has been replaced, and -save would write over the new one: reload it, or move it away")

// writeSave writes the -save file while reads and changes go on. The file has at least the version that
// it returns. The caller holds files.
//
// The file may later be served with this state, and may have changes past that version. A checkpoint goes
// first, so that the log is never replayed onto the file.
func (s *service) writeSave() (versionOnly, error) {
	version, o := s.version.Load(), s.origin
	overwrites := isSameFile(s.savePath, s.modelPath)
	if overwrites && s.fileIsNew() {
		return versionOnly{}, errNewModel
	}
	checkpointing := s.checkpointThrough(version)
	var saved modelFile
	err := inOrder(
		func() error {
			if overwrites && checkpointing != nil {
				return checkpointing
			}
			if err := s.setOrigin(origin{o.Model, o.Saved, overwrites, partialPrefix(s.savePath)}); overwrites {
				return err
			}
			return nil // a failing state is the more reason to save elsewhere
		},
		func() error { return s.model.(learner).save(s.savePath, &s.changing) },
		func() (err error) {
			saved.Version = version
			saved.Fingerprint, err = s.kind.fingerprint(s.savePath)
			return err
		},
	)
	if err == nil && checkpointing == nil {
		if o.Saved = saved; overwrites {
			o.Model = saved
		}
	}
	if recording := s.setOrigin(o); err == nil {
		err = recording
	}
	if err != nil {
		folder := "memory"
		if s.state != nil {
			folder = s.state.folder
		}
		return versionOnly{}, refuse(http.StatusInternalServerError, "the save failed, and what was learned stays in %s: %v", folder, err)
	}
	s.saved = version
	return versionOnly{version}, nil
}

// fileIsNew reports whether another model has been put at the model's path. The caller holds files.
func (s *service) fileIsNew() bool {
	fingerprint, _ := s.kind.fingerprint(s.modelPath) // one that is half copied is new too
	_, known := s.origin.find(fingerprint)
	return !known || fingerprint == ""
}

// partialPrefix is how the path starts of the file that the library writes first, when this process saves.
func partialPrefix(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder, _ := filepath.Abs(filepath.Dir(path))
	return filepath.Join(folder, fmt.Sprintf(".strewn-%d-", os.Getpid()))
}

func isSameFile(path, other string) bool {
	first, _ := os.Stat(path)
	second, _ := os.Stat(other)
	return os.SameFile(first, second)
}
