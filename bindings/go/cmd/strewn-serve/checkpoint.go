package main

import (
	"context"
	"log"
	"net/http"
	"strconv"
	"time"

	"strewn"
	"strewn/internal/wal"
)

const (
	versionKey = "log_position" // in a checkpoint's metadata

	maxLoggedBytes = 64 << 20 // brings the next checkpoint forward, to bound the disk and the replay
	retryPause     = time.Second
)

// writeCheckpoints runs until ctx ends.
func (s *service) writeCheckpoints(ctx context.Context) {
	ticker := time.NewTicker(s.checkpointInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.checkpointDue:
		}
		s.files.Lock()
		err := s.checkpointChanges()
		s.files.Unlock()
		if err != nil {
			time.Sleep(retryPause)
		}
	}
}

func (s *service) askForCheckpoint() {
	select {
	case s.checkpointDue <- struct{}{}:
	default:
	}
}

func (s *service) noteDiskFailure(err error) {
	log.Printf("cannot write the state: %v", err)
	s.diskFailures.Add(1)
	s.diskFailing.Store(true)
}

func (s *service) checkpoint() (versionOnly, error) {
	s.files.Lock()
	defer s.files.Unlock()
	version := s.version.Load()
	return versionOnly{version}, s.checkpointChanges()
}

// checkpointChanges writes nothing for a model that is as its file has it. The caller holds files.
func (s *service) checkpointChanges() error {
	if version := s.version.Load(); version != s.origin.Model.Version {
		return s.checkpointThrough(version)
	}
	return s.checkpointThrough(0)
}

// eraseBefore leaves no file of the server's with a model or a change from before the version.
func (s *service) eraseBefore(version int64) error {
	s.files.Lock()
	defer s.files.Unlock()
	err := s.checkpointThrough(version)
	if err == nil && exists(s.savePath) && s.saved < version {
		if _, err = s.writeSave(); err == errNewModel {
			err = nil // the file is no longer one that the server wrote
		}
	}
	if err != nil {
		return refuse(http.StatusInternalServerError, "the model has forgotten, but the disk has not, so ask again: %v", err)
	}
	return nil
}

// checkpointThrough sees that the checkpoint has at least the version, and that the log works. Changes
// wait only for the snapshot. The caller holds files.
func (s *service) checkpointThrough(wanted int64) error {
	st := s.state
	if st == nil || s.checkpointed.Load() >= wanted && st.log.Err() == nil {
		return nil
	}
	if err := strewn.Scope(func(c *strewn.Context) error { return s.writeCheckpoint(c, st) }); err != nil {
		s.noteDiskFailure(err)
		return refuse(http.StatusInternalServerError, "the checkpoint failed: %v", err)
	}
	s.checkpoints.Add(1)
	s.diskFailing.Store(false)
	return nil
}

func (s *service) writeCheckpoint(c *strewn.Context, st *state) error {
	s.changing.Lock()
	version, logFailed := s.version.Load(), st.log.Rotate() != nil
	snapshot, err := s.model.(learner).snapshot(c)
	s.loggedBytes = 0
	s.changing.Unlock()
	if err != nil {
		return err
	}
	if logFailed { // perhaps with its folder
		if err := st.writeOrigin(s.origin); err != nil {
			return err
		}
	}
	err = inOrder(
		func() error { return snapshot.SetMetadata(c, versionKey, strconv.FormatInt(version, 10)) },
		func() error { return snapshot.Save(c, st.current(checkpointFile)) },
		func() error { return wal.SyncFolder(st.current("")) },
		func() error {
			if !logFailed {
				return st.log.RemoveThrough(version)
			}
			// A failed log has let no change through, so the checkpoint has them all.
			s.changing.Lock()
			defer s.changing.Unlock()
			st.log.Close()
			return st.newLog(version)
		},
	)
	if err == nil {
		s.checkpointed.Store(version)
	}
	return err
}
