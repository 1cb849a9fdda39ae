// With one of OpenMP's binding variables set, its runtime pins a thread to one core: GCC's when it
// is loaded, and LLVM's at the thread's first call.
#pragma once

#include <cstdlib>

#ifdef __linux__
#include <sched.h>
#endif

namespace stw {

inline bool openmp_binds_threads() {
  static const bool binds = std::getenv("OMP_PROC_BIND") || std::getenv("OMP_PLACES") ||
                            std::getenv("GOMP_CPU_AFFINITY") || std::getenv("KMP_AFFINITY");
  return binds;
}

// Restores the calling thread's affinity mask at the end of a scope.
class AffinityGuard {
 public:
  AffinityGuard() = default;
  AffinityGuard(const AffinityGuard&) = delete;
  AffinityGuard& operator=(const AffinityGuard&) = delete;

#ifdef __linux__
  ~AffinityGuard() {
    if (known_) sched_setaffinity(0, sizeof cores_, &cores_);
  }

 private:
  cpu_set_t cores_{};
  bool known_ = sched_getaffinity(0, sizeof cores_, &cores_) == 0;
#else
  ~AffinityGuard() {}  // NOLINT(modernize-use-equals-default): a guard is not an unused variable
#endif
};

}  // namespace stw
