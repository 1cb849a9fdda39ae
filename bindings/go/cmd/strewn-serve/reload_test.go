package main

import (
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAReloadDropsARecommendersFeedbackOnlyWhenTold(t *testing.T) {
	model, retrained := place(t, shopFile(t)), fileOf(t, newShop(1))
	const question = `{"user": "customer-03"}`
	c := startWithDefaults(t, model)
	c.post("/feedback", purchase)
	learned := c.post("/recommend", forNewcomer).text
	equal(t, c.post("/reload", "").text, `{"version":2,"replaced":false,"dropped":0}`)

	for message, file := range map[string][]byte{"the old model stays": retrained[:len(retrained)/2], "is no recommender now": notesFile(t)} {
		write(t, model, file)
		c.refuses(c.request("/reload", `{"discard": true}`), http.StatusInternalServerError, message)
	}
	write(t, model, retrained)
	c.refuses(c.request("/reload", ""), http.StatusConflict, "1 changes")
	equal(t, c.post("/recommend", forNewcomer).text, learned)

	killed := asKilled(t, model)
	failsToStart(t, "-discard", killed)
	write(t, killed, shopFile(t))
	resumed := startWithDefaults(t, killed)
	equal(t, resumed.post("/recommend", forNewcomer).text, learned)
	resumed.stop()
	write(t, killed, retrained)

	equal(t, c.post("/reload", `{"discard": true}`).text, `{"version":3,"replaced":true,"dropped":1}`)
	equal(t, filesWith(model+".state", "newcomer"), nil)
	want := startWithDefaults(t, "-read-only", model).post("/recommend", question).Scores
	for _, c := range []client{c, startWithDefaults(t, asKilled(t, model)), startWithDefaults(t, "-discard", killed)} {
		r := c.post("/recommend", question)
		equal(t, r.Scores, want)
		equal(t, r.Version, 3)
	}
}

func TestASavedCopyMayTakeTheFilesPlace(t *testing.T) {
	model := place(t, shopFile(t))
	c := startWithDefaults(t, "-save", model+".saved", model)
	c.post("/feedback", purchase)
	c.post("/save", "")
	c.post("/feedback", purchase)
	must(0, os.Rename(model+".saved", model))
	want := c.post("/recommend", forNewcomer).text
	equal(t, startWithDefaults(t, asKilled(t, model)).post("/recommend", forNewcomer).text, want)
	equal(t, c.post("/reload", "").Version, 3)
}

func TestAnONNXModelsReloadSaysWhatItDropsAndKeepsItAside(t *testing.T) {
	model := place(t, must(os.ReadFile(exported)))
	c := startWithDefaults(t, model)
	c.post("/feedback", taught)
	killed := asKilled(t, model)
	r := c.post("/reload", "")
	equal(t, []any{r.Dropped, r.KeptIn}, []any{1, model + ".state/replaced"})
	c.predicts(pyTorch[0].Scores)
	c.post("/reload", "")
	startWithDefaults(t, asKilled(t, model)).predicts(pyTorch[0].Scores)

	state := t.TempDir()
	must(0, os.Rename(r.KeptIn, state+"/current"))
	start(t, "-state", state, model).predicts(pyTorch[1].Scores)

	write(t, killed, must(os.ReadFile(normalized)))
	startWithDefaults(t, killed).post("/predict", `{"inputs": {"x": [[1, 2]]}}`)
	equal(t, len(filesWith(killed+".state/replaced", taught)), 1)
}

func TestNoRequestIsDroppedWhileFilesAreCopiedInAndReloaded(t *testing.T) {
	files := [][]byte{shopFile(t), fileOf(t, newShop(1))}
	model := place(t, files[0])
	c := startWithDefaults(t, "-discard", "-checkpoint-interval", "5ms", model)
	var clients sync.WaitGroup
	var done atomic.Bool
	for _, request := range [][2]string{{"/recommend", forNewcomer}, {"/similar", `{"item": "tea1"}`}, {"/feedback", purchase}, {"/forget", `{"users": "newcomer"}`}} {
		clients.Add(1)
		go func(path, body string) {
			defer clients.Done()
			for last := 0; !done.Load() && !t.Failed(); {
				version := c.post(path, body).Version
				if version < last {
					t.Errorf("version %d came after %d", version, last)
				}
				last = version
			}
		}(request[0], request[1])
	}
	for i := 1; i <= 10; i++ {
		write(t, model, files[i%2])
		c.post("/reload", "")
	}
	done.Store(true)
	clients.Wait()
	last := c.post("/recommend", forNewcomer).text
	c.stop()
	equal(t, startWithDefaults(t, model).post("/recommend", forNewcomer).text, last)
}
