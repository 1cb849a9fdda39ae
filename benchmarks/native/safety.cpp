// Calls whose cost shows what the safety checks take. It uses only the C API of version 0.1, so
// that it can be loaded a second time over that library.
#include <sched.h>
#include <strewn/strewn.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "version_0_1.hpp"

// A table with sets of ids. For steps it has an optimizer and an incoming gradient.
struct Job {
  stw_context* context = nullptr;
  stw_tensor* table = nullptr;
  std::vector<stw_tensor*> ids;
  stw_tensor* gradient = nullptr;
  stw_optimizer* optimizer = nullptr;
  stw_graph* graph = nullptr;
};

namespace {

stw_status bag(stw_context* context, const Job& job, const stw_tensor* ids, stw_tensor** out) {
  return stw_embedding_bag(context, job.table, ids, nullptr, nullptr, STW_REDUCE_SUM, nullptr, out);
}

bool call(stw_context* context, const Job& job, stw_tensor* ids) {
  stw_tensor* out = nullptr;
  bool done = false;
  if (job.optimizer) {
    done = bag(context, job, ids, &out) == STW_OK &&
           stw_backward(context, out, job.gradient) == STW_OK &&
           stw_optimizer_step(context, job.optimizer) == STW_OK;
  } else if (job.graph) {
    done = stw_graph_run(context, job.graph, &ids, 1, &out, 1) == STW_OK;
  } else {
    done = stw_take(context, job.table, ids, 0, nullptr, &out) == STW_OK;
  }
  stw_tensor_release(out);
  return done;
}

bool calls(stw_context* context, const Job& job, int64_t first, int64_t count) {
  size_t set = first % job.ids.size();
  for (int64_t done = 0; done < count; ++done) {
    if (!call(context, job, job.ids[set])) return false;
    if (++set == job.ids.size()) set = 0;
  }
  return true;
}

// The system can leave a new thread on its parent's core for longer than a turn lasts.
void move_to_core(int64_t place) {
  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&one);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && place-- == 0) CPU_SET(core, &one);
  }
  sched_setaffinity(0, sizeof one, &one);
}

}  // namespace

// Over the caller's table. `ids` holds `sets` arrays of `bags` by `bag_size`.
STW_API Job* bench_job(float* table, int64_t rows, int64_t width, const int64_t* ids, int64_t sets,
                       int64_t bags, int64_t bag_size, int64_t threads) {
  auto* job = new Job;
  stw_context_create(&job->context);
  stw_set_num_threads(job->context, threads);
  const int64_t table_shape[] = {rows, width}, id_shape[] = {bags, bag_size};
  stw_tensor_borrow(job->context, STW_F32, table_shape, 2, nullptr, table, nullptr, &job->table);
  for (int64_t set = 0; set < sets; ++set) {
    stw_tensor_create(job->context, STW_I64, id_shape, 2, ids + set * bags * bag_size,
                      &job->ids.emplace_back());
  }
  return job;
}

// Makes its calls training steps on sums of bags.
STW_API void bench_job_train(Job* job, stw_algorithm algorithm) {
  const int64_t shape[] = {stw_tensor_shape(job->ids[0])[0], stw_tensor_shape(job->table)[1]};
  stw_random_uniform(job->context, STW_F32, shape, 2, -1, 1, &job->gradient);
  stw_tensor_set_requires_grad(job->context, job->table, 1);
  stw_optimizer_options options;
  stw_optimizer_options_init(&options, kOptionsOfVersion01, algorithm);
  stw_optimizer_create(job->context, &job->table, 1, &options, &job->optimizer);
}

// Makes its calls runs of a graph that sums bags.
STW_API void bench_job_capture(Job* job) {
  stw_tensor* out = nullptr;
  stw_capture_begin(job->context);
  stw_capture_input(job->context, "ids", job->ids[0], nullptr);
  bag(job->context, *job, job->ids[0], &out);
  stw_capture_output(job->context, "sums", out);
  stw_capture_end(job->context, &job->graph);
  stw_tensor_release(out);
}

STW_API void bench_job_release(Job* job) {
  stw_graph_release(job->graph);
  stw_optimizer_release(job->optimizer);
  stw_tensor_release(job->gradient);
  std::ranges::for_each(job->ids, stw_tensor_release);
  stw_tensor_release(job->table);
  stw_context_release(job->context);
  delete job;
}

// Seconds for `count` calls from set `first`; negative if one fails.
STW_API double bench_job_time(const Job* job, int64_t first, int64_t count) {
  const auto start = std::chrono::steady_clock::now();
  if (!calls(job->context, *job, first, count)) return -1;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Likewise where each of the jobs makes `count` calls on the first one's table, in its own thread.
STW_API double bench_jobs_time(Job* const* jobs, int64_t job_count, int64_t count) {
  std::vector<char> done(job_count);
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads;
    threads.reserve(job_count);
    for (int64_t i = 0; i < job_count; ++i) {
      threads.emplace_back([&, i] {
        move_to_core(i);
        const Job own = {.table = jobs[0]->table, .ids = jobs[i]->ids, .graph = jobs[0]->graph};
        done[i] = calls(jobs[i]->context, own, 0, count) ? 1 : 0;
      });
    }
  }
  if (std::ranges::count(done, 0) > 0) return -1;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
