package main

import (
	"fmt"
	"net/http"
	"sort"
	"strconv"
	"sync"
	"time"

	"strewn"
)

type health struct {
	Status  string `json:"status"`
	Version int64  `json:"version"`
}

// health takes no lock, so that it answers during a reload.
func (s *service) health() health {
	if s.diskFailing.Load() {
		return health{"degraded", s.version.Load()}
	}
	return health{"ok", s.version.Load()}
}

// An exposition is metrics in Prometheus's text format.
type exposition []byte

const expositionType = "text/plain; version=0.0.4; charset=utf-8"

func (e *exposition) printf(format string, values ...any) { *e = fmt.Appendf(*e, format, values...) }

func (e *exposition) declare(name, kind, help string) {
	e.printf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func (e *exposition) single(name, kind, help string, value int64) {
	e.declare(name, kind, help)
	e.printf("%s %d\n", name, value)
}

func (h *handler) metrics() (e exposition) {
	s := h.service
	h.requests.expose(&e, append(h.paths(), otherRoute))
	e.single("strewn_requests_in_progress", "gauge", "Requests that count against -max-concurrent.", int64(len(h.slots[ordinary])+len(h.slots[privileged])))
	e.single("strewn_model_version", "gauge", "The version that is served.", s.version.Load())
	e.single("strewn_checkpoint_version", "gauge", "The version in the checkpoint, or 0.", s.checkpointed.Load())
	e.single("strewn_checkpoints_total", "counter", "Checkpoints written.", s.checkpoints.Load())
	e.single("strewn_disk_failures_total", "counter", "Failures to write the log or a checkpoint.", s.diskFailures.Load())
	e.single("strewn_tensor_bytes", "gauge", "The memory that tensors take.", strewn.ReadMemoryStats().LiveBytes)
	return e
}

// Unknown paths share one label, so that clients cannot add series.
const otherRoute = "other"

var latencyBounds = [...]float64{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}

type routeMetrics struct {
	sync.Mutex
	statuses map[int]int64
	buckets  [len(latencyBounds) + 1]int64
	seconds  float64
}

type requestMetrics map[string]*routeMetrics

func newRequestMetrics(paths []string) requestMetrics {
	m := requestMetrics{}
	for _, path := range append(paths, otherRoute) {
		m[path] = &routeMetrics{statuses: map[int]int64{http.StatusOK: 0}}
	}
	return m
}

func (m requestMetrics) observe(path string, status int, took time.Duration) {
	route, known := m[path]
	if !known {
		route = m[otherRoute]
	}
	route.Lock()
	defer route.Unlock()
	route.statuses[status]++
	route.buckets[sort.SearchFloat64s(latencyBounds[:], took.Seconds())]++
	route.seconds += took.Seconds()
}

const (
	requestsMetric = "strewn_requests_total"
	latencyMetric  = "strewn_request_duration_seconds"
)

func (m requestMetrics) expose(e *exposition, paths []string) {
	var latencies exposition
	e.declare(requestsMetric, "counter", "Requests answered.")
	latencies.declare(latencyMetric, "histogram", "The time from a request's header to its answer.")
	for _, path := range paths {
		m[path].expose(e, &latencies, path)
	}
	*e = append(*e, latencies...)
}

func (route *routeMetrics) expose(requests, latencies *exposition, path string) {
	route.Lock()
	defer route.Unlock()
	for status, count := range route.statuses {
		requests.printf("%s{route=%q,status=\"%d\"} %d\n", requestsMetric, path, status, count)
	}
	var total int64
	for i, count := range route.buckets {
		bound := "+Inf"
		if total += count; i < len(latencyBounds) {
			bound = strconv.FormatFloat(latencyBounds[i], 'f', -1, 64)
		}
		latencies.printf("%s_bucket{route=%q,le=%q} %d\n", latencyMetric, path, bound, total)
	}
	latencies.printf("%s_sum{route=%q} %g\n%[1]s_count{route=%[2]q} %[4]d\n", latencyMetric, path, route.seconds, total)
}
