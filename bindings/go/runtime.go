package strewn

import (
	"fmt"
	"sync"
	"unsafe"

	"strewn/internal/raw"
)

// Version returns that of the loaded library, as "major.minor.patch".
func Version() string { return raw.Version().String() }

var library struct {
	checked sync.Once
	err     error
}

// checkLibrary catches a program that runs with an older library than it was built with.
func checkLibrary() error {
	library.checked.Do(func() {
		var major, minor int
		_, err := fmt.Sscanf(Version(), "%d.%d", &major, &minor)
		if err != nil || major != raw.VERSION_MAJOR || minor < raw.VERSION_MINOR {
			library.err = refusal(ErrVersion, "version", "libstrewn", fmt.Sprintf(
				"is %s, and this program needs %d.%d or a later %[2]d.x. Install that with 'meson install', "+
					"then run ldconfig or put its folder first on LD_LIBRARY_PATH",
				Version(), raw.VERSION_MAJOR, raw.VERSION_MINOR))
		}
	})
	return library.err
}

// NumThreads returns how many threads one operator may use.
func NumThreads() int { return int(raw.NumThreads()) }

// SetNumThreads sets that for the process. 0 restores the default, which follows the affinity mask and
// the container's quota. Results do not depend on it.
func SetNumThreads(count int) error {
	return callAlone("set_num_threads", nil, func(context raw.Context) raw.Status {
		return raw.SetNumThreads(context, int64(count))
	})
}

// MemoryStats count the library's host memory, but for what is borrowed or mapped.
type MemoryStats struct {
	LiveBytes         int64 // in use now
	PeakBytes         int64 // the most in use since the start or ResetPeakMemory
	CachedBytes       int64 // released, and kept for reuse
	LiveTensors       int64 // with those that are held for gradients
	SystemAllocations int64 // how often the system was asked for a block
}

// ReadMemoryStats returns the counters as they are now.
func ReadMemoryStats() MemoryStats {
	return MemoryStats{
		LiveBytes:         raw.MemoryCount(raw.LIVE_BYTES),
		PeakBytes:         raw.MemoryCount(raw.PEAK_BYTES),
		CachedBytes:       raw.MemoryCount(raw.CACHED_BYTES),
		LiveTensors:       raw.MemoryCount(raw.LIVE_TENSORS),
		SystemAllocations: raw.MemoryCount(raw.SYSTEM_ALLOCATIONS),
	}
}

// ResetPeakMemory starts PeakBytes again from the live bytes.
func ResetPeakMemory() { raw.MemoryResetPeak() }

// MemoryLimit returns the cap on live and cached bytes together, or 0 for none.
func MemoryLimit() int64 { return raw.MemoryLimit() }

// SetMemoryLimit sets that cap. A call that needs more fails with [ErrMemory].
func SetMemoryLimit(bytes int64) error {
	return callAlone("memory_set_limit", nil, func(context raw.Context) raw.Status {
		return raw.MemorySetLimit(context, bytes)
	})
}

// TrimMemory collects discarded tensors, and returns all cached memory to the system and to each
// device.
func TrimMemory() {
	collectAll()
	raw.MemoryTrim()
}

// SIMDTargets lists the instruction sets that both the library and this CPU have, best first.
func SIMDTargets() []string { return listNames(raw.SIMDTargetName) }

// SIMDTarget returns the one in use.
func SIMDTarget() string { return raw.SIMDTarget().String() }

// SetSIMDTarget chooses one, while no operator runs. "" restores the best.
func SetSIMDTarget(name string) error {
	return callAlone("set_simd_target", operands{text("name", name)}, func(context raw.Context) raw.Status {
		return raw.SetSIMDTarget(context, textOrNull(name))
	})
}

// Backends lists those that are built in, loaded or beside the library, "cpu" first.
func Backends() []string { return listNames(raw.BackendName) }

// LoadBackend loads a module from an absolute path.
func LoadBackend(path string) error {
	return callAlone("backend_load", operands{text("path", path)}, func(context raw.Context) raw.Status {
		return raw.BackendLoad(context, raw.NewText(path))
	})
}

// RegisterBackend adds one that is linked into the program: the result of C's stw_NAME_backend.
func RegisterBackend(backend unsafe.Pointer) error {
	return callAlone("backend_register", nil, func(context raw.Context) raw.Status {
		return raw.BackendRegister(context, raw.Backend(backend))
	})
}
