//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
)

// lockFile opens a file for this process alone. The system releases it when the process ends.
func lockFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	if file.Close(); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errHeld
	}
	return nil, err
}
