// `critical-path JOB FILE THREADS` makes one call of a job on the operands in FILE, for callgrind
// to count. It is linked from the library's own objects, but for `threads::run_tasks`: that runs
// the tasks one by one here, so no thread spins and the counts are the same on any number of cores.
//
// Each call of `end_of_stretch` makes callgrind write a count. The program then prints what each
// stretch was, one to a line, and last a hash of the result. harness/instructions.py reads both.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <strewn/strewn.hpp>
#include <string_view>

#include "core/threads.hpp"

namespace {

// A task has the number of workers that its region asked for.
constexpr int64_t kSerial = 0;
constexpr int64_t kUncounted = -1;
// So that the list never grows while it is counted.
constexpr size_t kReservedStretches = 1 << 16;

std::vector<int64_t> stretches;
bool counting = false;

}  // namespace

extern "C" [[gnu::noinline]] void end_of_stretch() { asm volatile("" ::: "memory"); }

namespace {

void finish(int64_t stretch) {
  if (!counting) return;
  end_of_stretch();
  stretches.push_back(stretch);
}

using strewn::Context, strewn::Tensor;
using Operands = std::function<Tensor(const char* name)>;
// Does what is not to be counted, and gives the counted call.
using Job = std::function<Tensor()> (*)(const Context&, const Operands&);

std::function<Tensor()> lookup_backward(const Context& context, const Operands& operand) {
  const Tensor table = strewn::parameter(context, operand("table"));
  const Tensor rows = strewn::take(context, table, operand("ids"), 0);
  return [&context, table, rows, gradient = operand("gradient")] {
    return strewn::grad(context, rows, {table}, gradient)[0];
  };
}

template <stw_algorithm kAlgorithm>
std::function<Tensor()> bag_step(const Context& context, const Operands& operand) {
  Tensor table = strewn::parameter(context, operand("table"));
  const strewn::Optimizer optimizer(context, {table}, strewn::optimizer_options(kAlgorithm));
  auto step = [&context, table, optimizer, ids = operand("ids"), offsets = operand("offsets"),
               gradient = operand("gradient")] {
    const Tensor bags = strewn::embedding_bag(context, table, ids, offsets, {}, STW_REDUCE_SUM);
    strewn::backward(context, bags, gradient);
    optimizer.step(context);
    return table;
  };
  step();  // makes the optimizer's state
  return step;
}

std::function<Tensor()> search(const Context& context, const Operands& operand) {
  return [&context, table = operand("table"), query = operand("query")] {
    return strewn::search(context, table, query, {}, {}, {}, {}, 10).positions;
  };
}

Job job_named(const std::string& name) {
  const std::map<std::string, Job> jobs = {
      {"lookup backward", lookup_backward},
      {"SGD step", bag_step<STW_SGD>},
      {"Adagrad step", bag_step<STW_ADAGRAD>},
      {"search", search},
  };
  return jobs.at(name);
}

}  // namespace

// A task gets the worker that the pool would offer it to first: each has a run of neighbours. A
// region inside a task is part of that task, as it is in the pool.
void stw::threads::run_tasks(int64_t count, int64_t workers, stw_task task, void* closure) {
  static bool in_region = false;
  workers = std::min({workers, count, budget()});
  if (workers <= 1 || in_region) {
    for (int64_t index = 0; index < count; ++index) task(closure, index, 0);
    return;
  }
  finish(kSerial);
  in_region = true;
  for (int64_t index = 0; index < count; ++index) {
    task(closure, index, index * workers / count);
    finish(workers);
  }
  in_region = false;
}

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: critical-path JOB FILE THREADS");
  const Context context;
  context.check(stw_set_num_threads(context.get(), std::stoll(argv[3])));
  const auto archive = strewn::Archive::load(context, argv[2]);
  // Copies, since a step would keep the old rows of a table that the archive still holds.
  const auto call = job_named(argv[1])(context, [&](const char* name) {
    return strewn::copy(context, archive.tensor(context, name));
  });
  stretches.reserve(kReservedStretches);

  counting = true;
  finish(kUncounted);
  const Tensor result = call();
  finish(kSerial);
  counting = false;

  for (const int64_t stretch : stretches) std::cout << stretch << '\n';
  const std::string_view bytes(static_cast<const char*>(result.data()),
                               result.size() * stw_dtype_size(result.dtype()));
  std::cout << std::hash<std::string_view>{}(bytes) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
