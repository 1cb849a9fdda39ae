// Stands in for core/threads.cpp, in a build that starts no threads.

#include "core/threads.hpp"

namespace stw::threads {

int64_t budget() { return 1; }

void set_budget(int64_t /*count*/) {}

void run_tasks(int64_t count, int64_t /*workers*/, stw_task task, void* closure) {
  for (int64_t i = 0; i < count; ++i) task(closure, i, 0);
}

}  // namespace stw::threads
