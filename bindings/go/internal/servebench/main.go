// Servebench measures strewn-serve on a MovieLens model, under recommendations and feedback, with
// checkpoints and two kills. It builds the server, so run it within the module. It fails if a request is
// refused, or if anything that was acknowledged is lost.
//
// Usage:
//
//	go run ./internal/servebench [flags] ratings.csv
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"strewn/internal/load"
)

const kills = 2

var (
	clients  = flag.Int("clients", 16, "requests in progress")
	share    = flag.Float64("feedback", 0.1, "the share of the requests that are feedback")
	duration = flag.Duration("duration", 15*time.Second, "the time under load")
	interval = flag.Duration("checkpoint-interval", 2*time.Second, "the server's time between checkpoints")
	parent   = flag.String("folder", os.TempDir(), "where to keep the state meanwhile: on a disk, since tmpfs has no fsync to wait for")
)

func measure(ratings string) (report load.Report, err error) {
	folder, err := os.MkdirTemp(*parent, "servebench-")
	if err != nil {
		return report, err
	}
	defer os.RemoveAll(folder)
	if folder, err = filepath.Abs(folder); err != nil {
		return report, err
	}
	server, model := filepath.Join(folder, "strewn-serve"), filepath.Join(folder, "movies.safetensors")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", server, "strewn/cmd/strewn-serve").CombinedOutput(); err != nil {
		return report, fmt.Errorf("cannot build the server: %w\n%s", err, output)
	}
	data, err := load.ReadMovieLens(ratings, math.MaxInt)
	if err == nil {
		err = data.SaveModel(model)
	}
	if err != nil {
		return report, err
	}
	return load.Run(load.Plan{
		Command: func() *exec.Cmd {
			return exec.Command(server, "-listen", "127.0.0.1:0", "-checkpoint-interval", interval.String(), model)
		},
		Data: data, Clients: *clients, FeedbackShare: *share, Kills: kills,
		Enough: func(elapsed time.Duration, _ int) bool { return elapsed >= *duration/kills },
	})
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func printTable(r load.Report) {
	fmt.Println("| Request | A second | Median | 99th percentile |\n|---|---|---|---|")
	row := func(name string, times load.Latencies) {
		fmt.Printf("| %s | %.0f | %.1f ms | %.1f ms |\n", name, float64(len(times))/r.Elapsed.Seconds(),
			milliseconds(times.Percentile(50)), milliseconds(times.Percentile(99)))
	}
	row("Recommend 10 items", r.Recommend)
	row("Feedback, on disk", r.Feedback)
	row("Both", append(append(load.Latencies{}, r.Recommend...), r.Feedback...))
	fmt.Printf("\n%d checkpoints and %d kills. Of %d acknowledged ratings, %d were lost. A restart took at most %.0f ms.\n",
		r.Checkpoints, kills, len(r.Feedback), r.Lost, milliseconds(r.LongestRestart))
}

func run() error {
	if flag.Parse(); flag.NArg() != 1 {
		return errors.New("give MovieLens's ratings.csv, after the flags; -help lists those")
	}
	report, err := measure(flag.Arg(0))
	if err != nil {
		return err
	}
	printTable(report)
	if report.Failed+report.Lost+report.Surplus > 0 {
		return fmt.Errorf("%d requests failed, %d ratings were lost, and %d changes were never sent", report.Failed, report.Lost, report.Surplus)
	}
	return nil
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
