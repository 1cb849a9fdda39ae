// POSIX threads, as many as Linux lets the process use.

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "contract/affinity.hpp"
#include "core/system.hpp"
#include "core/system/posix/cpu_quota.hpp"

#ifdef __linux__
// Null unless the host had an OpenMP runtime when this library was loaded.
extern "C" {
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}
#endif

namespace stw::system {
namespace {

#ifdef __linux__

// With OpenMP thread binding, the host's runtime narrows the main thread's affinity mask to one
// place, before or after this library is loaded. These are the cores that the process had until
// then.
cpu_set_t unbound_cores;

[[gnu::constructor]] void note_unbound_cores() {
  if (!openmp_binds_threads()) return;
  const AffinityGuard guard;
  sched_getaffinity(getpid(), sizeof unbound_cores, &unbound_cores);
  if (!omp_get_num_places) return;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    int ids[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; ++i) CPU_SET(ids[i], &unbound_cores);
  }
}

int64_t allowed_cores() {
  if (const int count = CPU_COUNT(&unbound_cores)) return count;
  cpu_set_t mask;
  const bool known = sched_getaffinity(getpid(), sizeof mask, &mask) == 0;
  return known ? CPU_COUNT(&mask) : int64_t{std::thread::hardware_concurrency()};
}

// A new thread has the mask of the one that starts it.
int create_unbound(pthread_t* thread, void* (*main)(void*), void* argument) {
  if (CPU_COUNT(&unbound_cores) == 0) return pthread_create(thread, nullptr, main, argument);
  const AffinityGuard guard;
  sched_setaffinity(0, sizeof unbound_cores, &unbound_cores);
  return pthread_create(thread, nullptr, main, argument);
}

#else

int64_t allowed_cores() { return std::thread::hardware_concurrency(); }

int create_unbound(pthread_t* thread, void* (*main)(void*), void* argument) {
  return pthread_create(thread, nullptr, main, argument);
}

#endif

}  // namespace

int64_t available_cores() { return std::max<int64_t>(1, std::min(allowed_cores(), quota_cores())); }

bool start_thread(void* (*main)(void*), void* argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const bool started = create_unbound(&thread, main, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

}  // namespace stw::system
