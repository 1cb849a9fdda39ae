package main

import (
	"errors"
	"os"
	"syscall"
)

// lockFile opens a file for this process alone. The system releases it when the process ends.
func lockFile(path string) (*os.File, error) {
	const noSharing, sharingViolation = 0, syscall.Errno(32)
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, noSharing, nil, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case errors.Is(err, sharingViolation):
		return nil, errHeld
	case err != nil:
		return nil, err
	}
	return os.NewFile(uintptr(handle), path), nil
}
