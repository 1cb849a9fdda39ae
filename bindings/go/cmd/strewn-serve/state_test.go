package main

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"strewn"
)

func TestEachKindComesBackAsItWasAndGoesOnLearningAlike(t *testing.T) {
	const rows = `{"inputs": {"x": [[0, 1], [2, 5], [1, 3]]}`
	for name, test := range map[string]struct {
		file                     []byte
		feedback, path, question string
	}{
		"recommender": {shopFile(t), purchase, "/recommend", forNewcomer},
		"classifier":  {notesFile(t), newLabel, "/predict", `{"texts": "violin", "k": 3}`},
		"adagrad":     {must(os.ReadFile(exported)), taught, "/predict", asked},
		"dropout":     {must(os.ReadFile(normalized)), rows + `, "targets": [0, 1, 0]}`, "/predict", rows + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			model := place(t, test.file)
			c := startWithDefaults(t, model)
			// The copies have only a log, only a checkpoint, and both.
			for _, step := range [][2]string{{"/feedback", test.feedback}, {"/checkpoint", ""}, {"/feedback", test.feedback}} {
				c.post(step[0], step[1])
				resumed := startWithDefaults(t, asKilled(t, model))
				for _, request := range [][2]string{{test.path, test.question}, {"/feedback", test.feedback}, {test.path, test.question}} {
					equal(t, resumed.post(request[0], request[1]).text, c.post(request[0], request[1]).text)
				}
				resumed.stop()
			}
			last := c.post(test.path, test.question).text
			c.stop()
			equal(t, startWithDefaults(t, model).post(test.path, test.question).text, last)
			equal(t, bytes.Equal(must(os.ReadFile(model)), test.file), true)
		})
	}
}

func onlySegment(t *testing.T, model string) string {
	segments := must(filepath.Glob(model + ".state/current/log-*"))
	equal(t, len(segments), 1)
	return segments[0]
}

func TestALogThatTheCheckpointCoversIsNotAppliedAgain(t *testing.T) {
	model := place(t, shopFile(t))
	c := startWithDefaults(t, model)
	c.post("/feedback", purchase)
	killed := asKilled(t, model) // between the checkpoint and the removal of the log
	c.post("/checkpoint", "")
	const checkpoint = ".state/current/" + checkpointFile
	write(t, killed+checkpoint, must(os.ReadFile(model+checkpoint)))
	equal(t, startWithDefaults(t, killed).post("/recommend", forNewcomer).text, c.post("/recommend", forNewcomer).text)
}

func TestATornTailIsDroppedAndDamageStopsTheStart(t *testing.T) {
	model := place(t, shopFile(t))
	c := startWithDefaults(t, model)
	c.post("/feedback", purchase)
	want := c.post("/recommend", forNewcomer).text
	c.post("/feedback", purchase)
	torn, damaged, log := asKilled(t, model), asKilled(t, model), must(os.ReadFile(onlySegment(t, model)))

	write(t, onlySegment(t, torn), log[:len(log)-1])
	equal(t, startWithDefaults(t, "-max-batch", "1", torn).post("/recommend", forNewcomer).text, want)
	write(t, onlySegment(t, damaged), bytes.Replace(log, []byte("saw"), []byte("awl"), 1))
	failsToStart(t, "is damaged", damaged)
}

func TestLearnedONNXWeightsOutliveAChangeOfFlags(t *testing.T) {
	model := place(t, must(os.ReadFile(exported)))
	for _, flags := range []string{"", "-learning-rate 0", "-learning-rate 0 -optimizer adam -train head.bias", "-learning-rate 0"} {
		c := startWithDefaults(t, append(strings.Fields(flags), model)...)
		c.post("/feedback", taught)
		c.predicts(pyTorch[1].Scores)
		c.stop()
	}
}

func filesWith(folder, text string) (found []string) {
	must(0, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if file, _ := os.ReadFile(path); bytes.Contains(file, []byte(text)) {
			found = append(found, entry.Name())
		}
		return err
	}))
	return found
}

func TestAForgottenUserIsInNoFileOfTheServers(t *testing.T) {
	model := place(t, shopFile(t))
	folder := filepath.Dir(model)
	c := startWithDefaults(t, "-save", folder+"/saved", model)
	c.post("/feedback", purchase)
	c.post("/save", "")
	c.post("/feedback", purchase)
	equal(t, len(filesWith(folder, "newcomer")), 3)
	killed := asKilled(t, model)

	c.post("/forget", `{"users": ["newcomer", "customer-07"]}`)
	equal(t, filesWith(folder, "newcomer"), nil)
	equal(t, filesWith(folder, "customer-07"), []string{"model"})
	c.post("/reload", "")
	equal(t, startWithDefaults(t, asKilled(t, model)).get("/model"), `{"items":16,"kind":"recommender","ratings":false,"users":39,"version":4}`)

	write(t, killed+".state/current/.strewn-1-0.partial", []byte("newcomer")) // a checkpoint that the kill cut short
	startWithDefaults(t, killed).post("/forget", `{"users": "newcomer"}`)
	equal(t, filesWith(killed+".state", "newcomer"), nil)
}

func TestAFailingDiskStopsFeedbackButNotAnswersUntilItWorksAgain(t *testing.T) {
	model := place(t, shopFile(t))
	c, current := startWithDefaults(t, model), model+".state/current"
	c.post("/feedback", purchase)
	must(0, os.RemoveAll(current))
	write(t, current, nil)
	c.refuses(c.request("/checkpoint", ""), http.StatusInternalServerError, "the checkpoint failed")
	c.refuses(c.request("/feedback", purchase), http.StatusServiceUnavailable, "changes are refused")
	equal(t, c.get("/health"), `{"status":"degraded","version":2}`)
	equal(t, c.post("/recommend", forNewcomer).Version, 2)

	must(0, os.Remove(current))
	for c.send(c.request("/feedback", purchase)).status != http.StatusOK {
		time.Sleep(10 * time.Millisecond)
	}
	c.post("/checkpoint", "")
	c.post("/feedback", purchase)
	equal(t, c.get("/health"), `{"status":"ok","version":4}`)
	equal(t, startWithDefaults(t, asKilled(t, model)).post("/recommend", forNewcomer).text, c.post("/recommend", forNewcomer).text)
}

func TestNewWeightsInAnotherFileMakeAnotherONNXModel(t *testing.T) {
	c, folder := must(strewn.NewContext()), t.TempDir()
	must(0, must(strewn.LoadGraph(c, saveRoots(t))).Save(c, folder+"/model.onnx", strewn.MostInlineBytes(0)))
	before, weights := must(fingerprintONNX(folder+"/model.onnx")), must(filepath.Glob(folder + "/*.data"))[0]
	file := must(os.ReadFile(weights))
	file[len(file)/2]++
	write(t, weights, file)
	equal(t, must(fingerprintONNX(folder+"/model.onnx")) == before, false)
}
