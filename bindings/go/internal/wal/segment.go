package wal

import (
	"fmt"
	"os"
	"path/filepath"
)

const segmentName = "log-%019d" // padded, so that names sort as positions do

type segment struct {
	path  string
	first int64
}

func listSegments(folder string) (segments []segment, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		found := segment{path: filepath.Join(folder, entry.Name())}
		_, _ = fmt.Sscanf(entry.Name(), segmentName, &found.first)
		if entry.Name() == fmt.Sprintf(segmentName, found.first) {
			segments = append(segments, found)
		}
	}
	return segments, err
}

// firstNeeded returns the place of the first segment that may have a record after position.
func firstNeeded(segments []segment, position int64) (place int) {
	for place+1 < len(segments) && segments[place+1].first <= position+1 {
		place++
	}
	return place
}

// createSegment opens the segment if it is there already, and empty.
func createSegment(folder string, first int64) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(folder, fmt.Sprintf(segmentName, first)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := SyncFolder(folder); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func removeSegments(folder string, segments []segment) error {
	for _, s := range segments {
		if err := os.Remove(s.path); err != nil {
			return err
		}
	}
	return SyncFolder(folder)
}

// recoverSegments replays the records that follow the position after, and returns the last position.
func recoverSegments(folder string, after int64, replay func(int64, []byte) error) (last int64, err error) {
	segments, err := listSegments(folder)
	if err != nil {
		return 0, err
	}
	last = after
	for i := firstNeeded(segments, after); i < len(segments); i++ {
		if segments[i].first > last+1 {
			return 0, fmt.Errorf("the records from %d to %d are missing before %s", last+1, segments[i].first-1, segments[i].path)
		}
		err := segments[i].recover(i == len(segments)-1, func(r record) error {
			if r.position <= last {
				return nil
			}
			last = r.position
			return replay(r.position, r.bytes)
		})
		if err != nil {
			return 0, err
		}
	}
	return last, nil
}

// recover visits each record, and cuts off a torn tail, which only the last segment can have. It syncs what
// a killed process had only written, since later records will build on that.
func (s segment) recover(isLast bool, visit func(record) error) error {
	bytes, err := os.ReadFile(s.path)
	if err != nil {
		return err
	}
	rest := bytes
	for position := s.first; len(rest) > 0; position++ {
		r, whole := readRecord(rest, position, position)
		if !whole {
			if !isLast || !isTorn(rest, position) {
				return fmt.Errorf("%s is damaged at byte %d, in record %d", s.path, len(bytes)-len(rest), position)
			}
			break
		}
		if err := visit(r); err != nil {
			return err
		}
		rest = rest[headerSize+len(r.bytes):]
	}
	if err := os.Truncate(s.path, int64(len(bytes)-len(rest))); err != nil {
		return err
	}
	return SyncFile(s.path)
}
