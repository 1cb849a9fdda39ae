// The process's one thread pool, and its budget.
#pragma once

#include "contract/backend.h"

namespace stw::threads {

constexpr int64_t kMaxThreads = 1024;

int64_t budget();
void set_budget(int64_t count);  // 0: the cores available

// Implements `stw_host::run_tasks`. The calling thread runs tasks too. Callers share the
// workers, and a task may be a caller itself.
void run_tasks(int64_t count, int64_t workers, stw_task task, void* closure);

}  // namespace stw::threads
