package wal

import (
	"os"
	"runtime"
)

// SyncFile makes a file's bytes survive a power cut.
func SyncFile(path string) error { return openAndSync(path, os.O_WRONLY) }

// SyncFolder does so for a folder's names. Windows refuses that call, and leaves them to its journal.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	return openAndSync(path, os.O_RDONLY)
}

func openAndSync(path string, access int) error {
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
