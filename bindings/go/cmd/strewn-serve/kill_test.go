package main

import (
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"strewn/internal/load"
)

const asServer = "STREWN_TEST_AS_SERVER"

// TestMain lets this program be the server too, so that a test can kill one without building it.
func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		main()
		return
	}
	os.Unsetenv(tokenVariable)
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

func TestNothingAcknowledgedIsLostToAKillUnderLoad(t *testing.T) {
	data := must(load.ReadMovieLens(os.Getenv("STREWN_TEST_DATA")+"/movielens-latest-small/ratings.csv", 3000))
	model := filepath.Join(t.TempDir(), "movies.safetensors")
	must(0, data.SaveModel(model))
	// The first life is on default settings. The others are killed among checkpoints.
	flags := []string{model}
	report := must(load.Run(load.Plan{
		Command: func() *exec.Cmd {
			server := exec.Command(must(os.Executable()), append([]string{"-listen", "127.0.0.1:0"}, flags...)...)
			server.Env, flags = append(os.Environ(), asServer+"=1"), []string{"-checkpoint-interval", "5ms", model}
			return server
		},
		Data: data, Clients: 8, FeedbackShare: 0.5, Kills: 3,
		Enough: func(_ time.Duration, acknowledged int) bool { return acknowledged >= 100 },
	}))
	if report.Failed+report.Lost+report.Surplus > 0 || len(report.Feedback) < 300 {
		t.Errorf("of %d ratings, %d were lost; %d were in surplus, and %d requests failed", len(report.Feedback), report.Lost, report.Surplus, report.Failed)
	}
}
