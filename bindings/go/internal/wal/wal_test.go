package wal

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(folder string, after int64) (l *Log, replayed []string, err error) {
	l, err = Open(folder, after, func(position int64, record []byte) error {
		replayed = append(replayed, fmt.Sprint(position, string(record)))
		return nil
	})
	return l, replayed, err
}

// reopen checks what a log replays, and leaves it open until the end of the test.
func reopen(t *testing.T, folder string, after int64, want ...string) *Log {
	t.Helper()
	l, replayed, err := open(folder, after)
	if err != nil || !reflect.DeepEqual(replayed, want) {
		t.Fatalf("replayed %q with the error %v, want %q", replayed, err, want)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// commit writes the records as one batch.
func commit(l *Log, records ...string) {
	var position int64
	for _, record := range records {
		position = l.Append([]byte(record))
	}
	must(0, l.Sync(position))
}

// segmentOf returns the bytes of a log of three batches, and a function that makes a folder of such bytes.
func segmentOf(t *testing.T) (bytes []byte, folderWith func([]byte) string) {
	l := reopen(t, t.TempDir(), 0)
	commit(l, "a")
	commit(l, "b")
	commit(l, "c", "d")
	return must(os.ReadFile(l.file.Name())), func(bytes []byte) string {
		folder := t.TempDir()
		must(0, os.WriteFile(folder+"/"+fmt.Sprintf(segmentName, 1), bytes, 0o600))
		return folder
	}
}

const recordSize = headerSize + 1

var allRecords = []string{"1a", "2b", "3c", "4d"}

func TestATailThatIsCutAnywhereIsDroppedAndTheLogGoesOn(t *testing.T) {
	bytes, folderWith := segmentOf(t)
	for size := 0; size <= len(bytes); size += 2 {
		folder, kept := folderWith(bytes[:size]), append([]string(nil), allRecords[:size/recordSize]...)
		commit(reopen(t, folder, 0, kept...), "e")
		reopen(t, folder, 0, append(kept, fmt.Sprint(len(kept)+1, "e"))...)
	}
}

func TestABadByteIsDamageUnlessItIsInTheLastBatch(t *testing.T) {
	bytes, folderWith := segmentOf(t)
	for at := range bytes {
		changed := append([]byte(nil), bytes...)
		changed[at] ^= 0x40
		if folder := folderWith(changed); at >= 2*recordSize {
			reopen(t, folder, 0, allRecords[:at/recordSize]...)
		} else if _, _, err := open(folder, 0); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("byte %d gave %v", at, err)
		}
	}
}

func TestABadTailBeforeAnotherSegmentIsDamageAndIsLeftAsItIs(t *testing.T) {
	bytes, folderWith := segmentOf(t)
	bytes[len(bytes)-1] ^= 0x40
	folder := folderWith(bytes)
	must(createSegment(folder, 5)).Close()
	if _, _, err := open(folder, 0); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
	if left := must(os.ReadFile(must(listSegments(folder))[0].path)); len(left) != len(bytes) {
		t.Errorf("%d of %d bytes are left", len(left), len(bytes))
	}
}

func TestRecordsThatACheckpointCoversAreNotReplayed(t *testing.T) {
	folder := t.TempDir()
	l := reopen(t, folder, 7)
	commit(l, "a", "b")
	l.Append([]byte("c"))
	must(0, l.Rotate())
	commit(l, "d")
	must(0, l.RemoveThrough(9))
	reopen(t, folder, 9, "10c", "11d")
	must(0, l.RemoveThrough(10))
	reopen(t, folder, 10, "11d")
	if _, _, err := open(folder, 9); err == nil || !strings.Contains(err.Error(), "from 10 to 10 are missing") {
		t.Errorf("got %v", err)
	}
}

func TestEverySyncedRecordIsOnDiskWhileSegmentsRotate(t *testing.T) {
	folder := t.TempDir()
	l, want := reopen(t, folder, 0), make([]string, 8*25)
	var group sync.WaitGroup
	for writer := 0; writer < 8; writer++ {
		group.Add(1)
		go func(name string) {
			defer group.Done()
			for i := 0; i < 25; i++ {
				position := l.Append([]byte(name))
				want[position-1] = fmt.Sprint(position, name)
				if must(0, l.Sync(position)); i%10 == 0 {
					must(0, l.Rotate())
				}
			}
		}(fmt.Sprint("writer ", writer))
	}
	group.Wait()
	reopen(t, folder, 0, want...)
}

func TestAfterAFailedWriteNothingMoreIsSynced(t *testing.T) {
	folder := t.TempDir()
	l := reopen(t, folder, 0)
	commit(l, "a")
	l.file.Close()
	if l.Sync(l.Append([]byte("b"))) == nil || l.Rotate() == nil || l.Sync(l.Append([]byte("c"))) == nil || l.Err() == nil {
		t.Error("a call succeeded")
	}
	must(0, l.Sync(1))
	l = must(Create(folder, 3)) // as after a checkpoint that has b and c
	defer l.Close()
	commit(l, "d")
	reopen(t, folder, 3, "4d")
}
