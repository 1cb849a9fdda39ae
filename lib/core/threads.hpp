// The process's one thread pool, and its budget.
#pragma once

#include "contract/backend.h"

namespace stw::threads {

constexpr int64_t kMaxThreads = 1024;

int64_t budget();
void set_budget(int64_t count);  // 0: the cores available

// Implements `stw_host::run_tasks`. The calling thread runs tasks too, and runs all of them if
// another caller is using the pool.
void run_tasks(int64_t count, int64_t workers, stw_task task, void* closure);

}  // namespace stw::threads
