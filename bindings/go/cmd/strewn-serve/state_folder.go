package main

// Which folder a server keeps its state in.

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

const maxServersOfAFile = 256

var errHeld = errors.New("another server is using it")

func (s settings) stateFolder() string {
	if s.statePath != "" {
		return s.statePath
	}
	return s.modelPath + ".state"
}

// choosesState reports whether other folders may stand in for stateFolder. A recommender or a classifier
// has only the one, since a user whom it forgets would stay in the others.
func (s settings) choosesState() bool { return s.kind == &onnxKind && s.statePath == "" }

// stateFolders lists the folders to try: those last used at this address, then the others that exist, and
// then new ones. Those beside the model come first, and the user's own last.
func (s settings) stateFolders() []string {
	stems := []string{s.stateFolder()}
	if !s.choosesState() {
		return stems
	}
	if s.savePath != "" {
		stems = append(stems, filepath.Join(filepath.Dir(s.savePath), filepath.Base(stems[0])))
	}
	if home, err := os.UserConfigDir(); err == nil {
		model, _ := filepath.Abs(s.modelPath)
		digest := sha256.Sum256([]byte(model))
		stems = append(stems, filepath.Join(home, "strewn-serve", fmt.Sprintf("%x.state", digest[:8])))
	}
	var own, others, unused []string
	for _, stem := range stems {
		for n, folder := 1, stem; n <= maxServersOfAFile; n, folder = n+1, fmt.Sprintf("%s.%d", stem, n+1) {
			switch address, _ := os.ReadFile(filepath.Join(folder, addressFile)); {
			case !exists(folder):
				unused = append(unused, folder)
			case string(address) == s.address:
				own = append(own, folder)
			default:
				others = append(others, folder)
			}
		}
	}
	return append(append(own, others...), unused...)
}

// lockState takes the first folder that it can, and makes it if need be.
func (s settings) lockState() (st *state, err error) {
	for _, folder := range s.stateFolders() {
		st = &state{folder: folder}
		failure := os.MkdirAll(folder, 0o700)
		if failure == nil {
			st.lock, failure = lockFile(filepath.Join(folder, "lock"))
		}
		if failure == nil {
			_ = os.WriteFile(filepath.Join(folder, addressFile), []byte(s.address), 0o600) // a full disk must not stop the start
			return st, nil
		}
		if s.choosesState() && failure != errHeld && exists(folder) {
			log.Printf("what was learned in %s is left out: %v", folder, failure)
		}
		if err == nil {
			err = fmt.Errorf("cannot keep feedback in %s: %w. Give -state another folder, or give -read-only", folder, failure)
		}
	}
	return nil, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
