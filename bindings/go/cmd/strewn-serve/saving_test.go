package main

import (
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
	if r := finish(); r.Version != 2 {
		t.Errorf("got %s", r.text)
	}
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

func TestTheLastSaveEndsFeedbackAndFindsAnotherPlaceIfItMust(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	s := must(newService(must(parse("-save", filepath.Join(folder, "learned.onnx"), exported))))
	defer s.close()
	learn := withJSON(s.learn)
	must(learn([]byte(taught)))
	must(0, os.Remove(folder))

	_, rescue, found := strings.Cut(s.stopAndSave().Error(), "what was learned is in ")
	if !found {
		t.Fatal("no other place was named")
	}
	start(t, rescue).predicts(pyTorch[1].Scores)
	if _, err := learn([]byte(taught)); statusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("later feedback gave %v", err)
	}
}
