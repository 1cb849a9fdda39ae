// Package wal is a write-ahead log: numbered records in a folder, which survive a kill or a power cut
// once [Log.Sync] has returned. Callers that wait at the same time share one fsync.
//
// The records are in segments, each a file named for the position of its first. After a checkpoint, the
// segments that it covers can be removed.
package wal

import (
	"os"
	"sync"
)

// A Log is safe for use by many goroutines. After one failure to write, all later calls fail, since
// nothing is known of what reached the disk.
type Log struct {
	folder string

	mutex   sync.Mutex
	written sync.Cond // signals the end of a write
	file    *os.File
	pending []byte // the batch for the next write
	batch   int64  // the position of its first record
	last    int64  // that of the last record appended
	synced  int64  // that of the last record on disk
	writing bool
	err     error
}

// Open calls replay with each record that follows the position after, and returns a log that goes on from
// the last. A write that was cut short is dropped. Any other damage is an error.
func Open(folder string, after int64, replay func(position int64, record []byte) error) (*Log, error) {
	last, err := recoverSegments(folder, after, replay)
	if err != nil {
		return nil, err
	}
	return start(folder, last)
}

// Create removes any log from the folder, and returns one whose first record will follow the position after.
func Create(folder string, after int64) (*Log, error) {
	segments, err := listSegments(folder)
	if err == nil {
		err = removeSegments(folder, segments)
	}
	if err != nil {
		return nil, err
	}
	return start(folder, after)
}

func start(folder string, last int64) (*Log, error) {
	file, err := createSegment(folder, last+1)
	if err != nil {
		return nil, err
	}
	l := &Log{folder: folder, file: file, batch: last + 1, last: last, synced: last}
	l.written.L = &l.mutex
	return l, nil
}

// Append gives a record the next position. It is not on disk before [Log.Sync].
func (l *Log) Append(record []byte) (position int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.last++
	l.pending = appendRecord(l.pending, l.last, l.batch, record)
	return l.last
}

// Sync returns once the records up to position are on disk.
func (l *Log) Sync(position int64) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.sync(position)
}

func (l *Log) sync(position int64) error {
	for l.synced < position {
		switch {
		case l.err != nil:
			return l.err
		case l.writing:
			l.written.Wait()
		default:
			l.writePending()
		}
	}
	return nil
}

// writePending lets go of the mutex meanwhile, so that the next batch gathers behind this one.
func (l *Log) writePending() {
	file, batch, last := l.file, l.pending, l.last
	l.pending, l.batch, l.writing = nil, last+1, true
	l.mutex.Unlock()
	_, err := file.Write(batch)
	if err == nil {
		err = file.Sync()
	}
	l.mutex.Lock()
	if l.writing, l.err = false, err; err == nil {
		l.synced = last
	}
	l.written.Broadcast()
}

// syncAll leaves no record pending and no write in progress.
func (l *Log) syncAll() error {
	for l.synced < l.last {
		if err := l.sync(l.last); err != nil {
			return err
		}
	}
	return l.err
}

// Rotate syncs all records, and starts a new segment for the next.
func (l *Log) Rotate() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.syncAll(); err != nil {
		return err
	}
	var next *os.File
	if next, l.err = createSegment(l.folder, l.last+1); l.err == nil {
		l.file.Close()
		l.file = next
	}
	return l.err
}

// RemoveThrough removes the segments that have no record after position.
func (l *Log) RemoveThrough(position int64) error {
	segments, err := listSegments(l.folder)
	if err != nil {
		return err
	}
	return removeSegments(l.folder, segments[:firstNeeded(segments, position)])
}

// Err returns the failure that has ended the log, if any.
func (l *Log) Err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.err
}

// Close syncs all records.
func (l *Log) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.syncAll()
	if l.file.Close(); err == nil {
		l.err = os.ErrClosed
	}
	return err
}
