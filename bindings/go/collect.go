package strewn

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"strewn/internal/raw"
)

// The collector does not see the library's memory, and would let discarded tensors fill the machine.
// So it is run whenever that memory has grown by half of all that is live, Go's heap included, which
// keeps its cost in proportion.

const (
	leastGrowth = 64 << 20
	// Another package's finalizer may block the goroutine that runs them all.
	longestWait = 100 * time.Millisecond
)

var pacing struct {
	sync.Mutex
	floor  atomic.Int64 // the library's least live bytes since the last collection
	goHeap atomic.Int64 // what was live after it
}

func hasGrown() bool {
	live, floor := raw.MemoryCount(raw.LIVE_BYTES), pacing.floor.Load()
	if live < floor {
		pacing.floor.Store(live)
	}
	return live-floor > leastGrowth && live-floor > (floor+pacing.goHeap.Load())/2
}

func collectIfGrown() {
	if !hasGrown() {
		return
	}
	pacing.Lock()
	defer pacing.Unlock()
	if !hasGrown() {
		return
	}
	collect()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	pacing.goHeap.Store(int64(heap.HeapAlloc))
	pacing.floor.Store(raw.MemoryCount(raw.LIVE_BYTES))
}

// collect returns once the finalizers have begun to run. Their order is not defined.
func collect() {
	done := make(chan struct{})
	runtime.SetFinalizer(new(watcher), func(*watcher) { close(done) })
	runtime.GC()
	timer := time.NewTimer(longestWait)
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
	}
}

// collectAll also waits for the rest of them.
func collectAll() {
	collect()
	collect()
}
