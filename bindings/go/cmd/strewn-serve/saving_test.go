//go:build unix

package main

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// holdSave posts to /save, and returns once the weights are being written. The library locks the folder
// before it puts a model in place, so the save cannot end until finish is called.
func (c client) holdSave(path string) (finish func() reply) {
	folder := must(os.Open(filepath.Dir(path)))
	c.Cleanup(func() { folder.Close() })
	must(0, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	replies := make(chan reply, 1)
	go func() { replies <- c.send(c.request("/save", "")) }()
	for len(must(filepath.Glob(filepath.Join(folder.Name(), ".*.partial")))) == 0 {
		if len(replies) > 0 {
			c.Fatalf("the save did not wait: %s", (<-replies).text)
		}
		time.Sleep(time.Millisecond)
	}
	return func() reply {
		folder.Close()
		return <-replies
	}
}

func TestWhatWasLearnedIsSavedOnRequestAndAtShutdown(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "learned.onnx")
	c := start(t, "-save", saved, exported)
	c.post("/feedback", taught)
	c.post("/save", "")
	start(t, saved).predicts(pyTorch[1].Scores)
	c.post("/feedback", taught)
	c.stop()
	start(t, saved).predicts(pyTorch[2].Scores)
}

func TestLearningAndServingGoOnDuringASave(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "learned.onnx")
	c := start(t, "-save", saved, exported)
	c.post("/feedback", taught)
	finish := c.holdSave(saved)
	c.post("/feedback", taught)
	c.predicts(pyTorch[2].Scores)
	if r := finish(); r.Version != 2 {
		t.Errorf("got %s", r.text)
	}
	start(t, saved).predicts(pyTorch[1].Scores)
	c.stop()
	start(t, saved).predicts(pyTorch[2].Scores)
}

func TestOfTwoSavesThatOverlapTheLaterStays(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "learned.onnx")
	c := start(t, "-save", saved, exported)
	finish := c.holdSave(saved)
	c.post("/feedback", taught)
	later := make(chan reply)
	go func() { later <- c.post("/save", "") }()
	if first, second := finish(), <-later; first.Version != 1 || second.Version != 2 {
		t.Errorf("got %s and %s", first.text, second.text)
	}
	start(t, saved).predicts(pyTorch[1].Scores)
}

func TestASaveBesideAStepThatIsTakenBackIsMadeAgain(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "learned.onnx")
	c := start(t, "-save", saved, "-loss", "squared", saveRoots(t))
	finish := c.holdSave(saved)
	c.refuses(c.request("/feedback", belowZero), http.StatusBadRequest, "NaN")
	c.post("/feedback", aboveZero)
	finish()
	const question = `{"inputs": {"x": [0]}}`
	equal(t, start(t, saved).post("/predict", question).Outputs, c.post("/predict", question).Outputs)
}

func TestWhatAFailedSaveMissedIsSavedAtShutdown(t *testing.T) {
	folder := t.TempDir()
	saved := filepath.Join(folder, "learned.onnx")
	c := start(t, "-save", saved, exported)
	c.post("/feedback", taught)
	must(0, os.Remove(folder))
	c.refuses(c.request("/save", ""), http.StatusInternalServerError, "learned.onnx")
	must(0, os.Mkdir(folder, 0o700))
	c.stop()
	start(t, saved).predicts(pyTorch[1].Scores)
}

func TestTheLastSaveEndsFeedbackAndItsFailureLosesNothing(t *testing.T) {
	folder, state := t.TempDir(), t.TempDir()
	s := must(newService(must(parse("-state", state, "-save", filepath.Join(folder, "learned.onnx"), exported))))
	must(s.change(context.Background(), "/feedback", []byte(taught)))
	must(0, os.Remove(folder))
	if err := s.stop(); err == nil || !strings.Contains(err.Error(), "stays in "+state) {
		t.Errorf("stopping gave %v", err)
	}
	_, err := s.change(context.Background(), "/feedback", []byte(taught))
	equal(t, err, errStopping)
	s.close()
	start(t, "-state", state, exported).predicts(pyTorch[1].Scores)
}

func TestAModelThatIsSavedOverItsFileLearnsNothingTwice(t *testing.T) {
	model := place(t, must(os.ReadFile(exported)))
	c := startWithDefaults(t, "-save", model, model)
	finish := c.holdSave(model)
	c.post("/feedback", taught)
	during := asKilled(t, model)
	finish()
	c.post("/save", "")
	c.post("/feedback", taught)
	startWithDefaults(t, asKilled(t, model)).predicts(pyTorch[2].Scores)

	write(t, during, must(os.ReadFile(model))) // the kill came just after the file was replaced
	startWithDefaults(t, during).predicts(pyTorch[1].Scores)
}

func TestASaveLeavesANewModelAtThePathAlone(t *testing.T) {
	model, retrained := place(t, shopFile(t)), fileOf(t, newShop(1))
	c := startWithDefaults(t, "-save", model, model)
	c.post("/feedback", purchase)
	write(t, model, retrained)
	c.refuses(c.request("/save", ""), http.StatusConflict, "has been replaced")
	c.post("/forget", `{"users": "newcomer"}`)
	c.stop()
	equal(t, bytes.Equal(must(os.ReadFile(model)), retrained), true)
	equal(t, filesWith(model+".state", "newcomer"), nil)
}

// That copy would keep the users who are forgotten later.
func TestAStartRemovesTheSaveThatAKillCutShort(t *testing.T) {
	model, folder := place(t, must(os.ReadFile(exported))), t.TempDir()
	c := startWithDefaults(t, "-state", model+".state", "-save", folder+"/learned.onnx", model)
	c.post("/feedback", taught)
	finish := c.holdSave(folder + "/learned.onnx")
	ofAnotherProgram := write(t, folder+"/.strewn-0-0.partial", nil)
	startWithDefaults(t, asKilled(t, model)).predicts(pyTorch[1].Scores)
	equal(t, must(filepath.Glob(folder+"/*")), []string{ofAnotherProgram})
	finish()
}
