package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTwoServersCannotShareAState(t *testing.T) {
	model := place(t, shopFile(t))
	startWithDefaults(t, model).post("/feedback", purchase)
	failsToStart(t, "another server is using it", model)
	replica := startWithDefaults(t, "-read-only", model)
	replica.refuses(replica.request("/feedback", purchase), http.StatusConflict, "-read-only")
	equal(t, replica.post("/recommend", forNewcomer).Version, 1)
}

func TestEachServerOfAnONNXFileLearnsAndFindsItsOwnStateAgain(t *testing.T) {
	const otherAddress = "127.0.0.1:00" // a free port too
	model := place(t, must(os.ReadFile(exported)))
	first, second := startWithDefaults(t, model), startWithDefaults(t, "-listen", otherAddress, model)
	first.post("/feedback", taught)
	second.post("/feedback", taught)
	second.post("/feedback", taught)
	killed := asKilled(t, model)
	startWithDefaults(t, "-listen", otherAddress, killed).predicts(pyTorch[2].Scores)
	startWithDefaults(t, killed).predicts(pyTorch[1].Scores)
	startWithDefaults(t, killed).predicts(pyTorch[0].Scores)

	first.stop()
	startWithDefaults(t, "-listen", "127.0.0.1:000", "-save", filepath.Join(t.TempDir(), "learned.onnx"), model).predicts(pyTorch[1].Scores)
}

// setHome moves the folder of the user's settings, on any system.
func setHome(t *testing.T, folder string) {
	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(variable, folder)
	}
}

func TestAnONNXModelLearnsWhereNoStateCanGoBesideIt(t *testing.T) {
	// No name can be longer, which stops root too, as a read-only folder would not.
	model := write(t, filepath.Join(t.TempDir(), strings.Repeat("m", 255)), must(os.ReadFile(exported)))
	setHome(t, t.TempDir())
	c := startWithDefaults(t, model)
	c.post("/feedback", taught)
	c.stop()
	startWithDefaults(t, model).predicts(pyTorch[1].Scores)

	setHome(t, model)
	c = startWithDefaults(t, model)
	c.predicts(pyTorch[0].Scores)
	c.refuses(c.request("/feedback", taught), http.StatusConflict, "-state")
	c.post("/reload", "")
}

func TestFeedbackOutlivesAChangeOfTheSaveFile(t *testing.T) {
	model := place(t, shopFile(t))
	c := startWithDefaults(t, "-save", filepath.Join(t.TempDir(), "saved"), model)
	c.post("/feedback", purchase)
	want := c.post("/recommend", forNewcomer).text
	c.stop()
	equal(t, startWithDefaults(t, model).post("/recommend", forNewcomer).text, want)
}

func TestAFailedStartLeavesNoFolder(t *testing.T) {
	model := place(t, must(os.ReadFile(exported)))
	failsToStart(t, "cannot train", "-train", "tail.bias", model)
	equal(t, exists(model+".state"), false)
}
