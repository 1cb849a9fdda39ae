package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// checkSavePath finds a mistake at the start, and not at shutdown with all that was learned at stake.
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

// save writes the model while predictions and feedback go on. The file has at least the version that
// it returns.
func (s *service) save() (versionOnly, error) {
	if s.savePath == "" {
		return versionOnly{}, refuse(http.StatusConflict, "start the service with -save FILE to save")
	}
	s.files.Lock()
	defer s.files.Unlock()
	trainer := s.model.trainer
	s.changing.Lock()
	version, undone, err := s.version, trainer.undone, trainer.damage
	s.changing.Unlock()
	if err == nil {
		err = s.model.save(s.savePath)
	}

	s.changing.Lock()
	defer s.changing.Unlock()
	if err == nil && trainer.undone != undone { // the file may have the step that was taken back
		if version, err = s.version, trainer.damage; err == nil {
			err = s.model.save(s.savePath)
		}
	}
	if err != nil {
		return versionOnly{}, refuse(http.StatusInternalServerError, "the save failed: %v", err)
	}
	s.saved = version
	return versionOnly{version}, nil
}

// stopAndSave refuses all later feedback, and saves what is not saved yet: if need be, in a new folder
// for temporary files.
func (s *service) stopAndSave() error {
	s.files.Lock()
	defer s.files.Unlock()
	s.changing.Lock()
	defer s.changing.Unlock()
	s.stopping = true
	if s.savePath == "" || s.saved == s.version {
		return nil
	}
	if err := s.model.trainer.damage; err != nil {
		return err
	}
	failure := s.model.save(s.savePath)
	if failure == nil {
		return nil
	}
	folder, err := os.MkdirTemp("", "strewn-serve-")
	rescue := filepath.Join(folder, filepath.Base(s.savePath))
	if err == nil {
		err = s.model.save(rescue)
	}
	if err != nil {
		return fmt.Errorf("%w; nor could the model be saved elsewhere: %v", failure, err)
	}
	return fmt.Errorf("%w; what was learned is in %s", failure, rescue)
}
