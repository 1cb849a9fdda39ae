// Package load puts strewn-serve under a mixed load of recommendations and feedback, kills it in the
// middle of that, and checks that it comes back with all that it acknowledged.
package load

import (
	"fmt"
	"math/rand"
	"os/exec"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// A Plan says what to run. All traffic is on loopback.
type Plan struct {
	Command       func() *exec.Cmd // starts the server on the Data's model, with the same state each time
	Data          *Data
	Clients       int     // each sends its next request once the last is answered
	FeedbackShare float64 // of the requests
	Kills         int
	// Enough says when to kill the server, given what it has done since it started.
	Enough func(elapsed time.Duration, acknowledged int) bool
}

// A Report adds up all the lives of the server.
type Report struct {
	Elapsed             time.Duration // under load
	Recommend, Feedback Latencies     // of the requests that were answered
	Failed              int           // requests that were refused, or that got no answer before a kill
	Checkpoints         int
	LongestRestart      time.Duration
	Lost                int // acknowledged events that the last server lacks
	Surplus             int // changes that it counts beyond those that were sent
}

// Latencies are how long requests took.
type Latencies []time.Duration

// Percentile returns the least time within which that percentage of the requests were answered. It sorts l.
func (l Latencies) Percentile(percent int) time.Duration {
	if len(l) == 0 {
		return 0
	}
	sort.Slice(l, func(i, j int) bool { return l[i] < l[j] })
	return l[(len(l)*percent+99)/100-1]
}

type run struct {
	Plan
	sent atomic.Int64 // how many events were drawn

	mutex        sync.Mutex
	report       Report
	acknowledged []event
}

// Run carries out the plan.
func Run(plan Plan) (Report, error) {
	r := &run{Plan: plan}
	for life := 0; ; life++ {
		start := time.Now()
		s, err := startServer(plan.Command(), plan.Clients)
		if err != nil {
			return r.report, err
		}
		if took := time.Since(start); life > 0 && took > r.report.LongestRestart {
			r.report.LongestRestart = took
		}
		if life == plan.Kills {
			defer s.kill()
			return r.finish(s)
		}
		if err := r.loadAndKill(s, int64(life)); err != nil {
			return r.report, err
		}
	}
}

func (r *run) loadAndKill(s *server, life int64) error {
	var clients sync.WaitGroup
	var killed atomic.Bool
	start := time.Now()
	earlier, _ := r.tally()
	for i := 0; i < r.Clients; i++ {
		clients.Add(1)
		go func(random *rand.Rand) {
			defer clients.Done()
			for !killed.Load() {
				r.sendOne(s, random, &killed)
			}
		}(rand.New(rand.NewSource(life<<32 + int64(i))))
	}
	for acknowledged, failed := earlier, 0; failed == 0 && !r.Enough(time.Since(start), acknowledged-earlier); {
		time.Sleep(5 * time.Millisecond)
		acknowledged, failed = r.tally()
	}
	checkpoints, err := s.metric("strewn_checkpoints_total")
	killed.Store(true)
	s.kill()
	elapsed := time.Since(start)
	clients.Wait()
	r.report.Elapsed += elapsed
	r.report.Checkpoints += checkpoints
	return err
}

func (r *run) tally() (acknowledged, failed int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.acknowledged), r.report.Failed
}

func (r *run) sendOne(s *server, random *rand.Rand, killed *atomic.Bool) {
	var e event
	path, body := "/recommend", fmt.Sprintf(`{"user":%d,"k":10}`, r.Data.randomUser(random))
	isFeedback := random.Float64() < r.FeedbackShare
	if isFeedback {
		e = r.Data.feedback(int(r.sent.Add(1) - 1))
		path, body = "/feedback", fmt.Sprintf(`{"users":[%d],"items":[%d],"ratings":[%g]}`, e.user, e.item, e.rating)
	}
	start := time.Now()
	_, err := s.post(path, body)
	took := time.Since(start)

	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case err != nil && !killed.Load():
		r.report.Failed++
	case err != nil:
	case isFeedback:
		r.report.Feedback, r.acknowledged = append(r.report.Feedback, took), append(r.acknowledged, e)
	default:
		r.report.Recommend = append(r.report.Recommend, took)
	}
}

func (r *run) finish(s *server) (report Report, err error) {
	report, sent := r.report, int(r.sent.Load())
	if control, err := countMissing(s, []event{r.Data.feedback(sent)}); err != nil || control != 1 {
		return report, fmt.Errorf("the check does not miss an event that was never sent (error: %v)", err)
	}
	if report.Lost, err = countMissing(s, r.acknowledged); err != nil {
		return report, err
	}
	version, err := s.metric("strewn_model_version")
	if changes := version - 1; changes > sent {
		report.Surplus = changes - sent
	}
	return report, err
}

// countMissing offers each user the items of their events. A model recommends none that the user has.
func countMissing(s *server, events []event) (missing int, err error) {
	itemsOf := map[int64][]int64{}
	for _, e := range events {
		itemsOf[e.user] = append(itemsOf[e.user], e.item)
	}
	for user, items := range itemsOf {
		recommended, err := s.recommendAmong(user, items)
		if err != nil {
			return 0, err
		}
		missing += len(recommended)
	}
	return missing, nil
}
