#include <algorithm>
#include <cmath>

#include "commands.hpp"
#include "inputs.hpp"
#include "made_up.hpp"
#include "model.hpp"
#include "stopwatch.hpp"
#include "text.hpp"

namespace command {
namespace {

using strewn::Context, strewn::Graph, strewn::Tensor;

// The first runs make the plan, choose a schedule and fill the allocator's cache.
constexpr double kWarmUpSeconds = 0.2;
constexpr double kLatencySeconds = 1;
constexpr int64_t kMinRuns = 10;
constexpr int64_t kMaxProfiledRuns = 200;

double time_run(const Context& context, const Graph& graph, const std::vector<Tensor>& inputs) {
  const tools::Stopwatch run;
  graph.run(context, inputs);
  context.synchronize();
  return run.seconds();
}

// By the nearest rank, so that it is a time that was measured.
double percentile(const std::vector<double>& sorted, size_t percent) {
  return sorted[std::max<size_t>((sorted.size() * percent + 99) / 100, 1) - 1];
}

void print_latency(std::vector<double> times) {
  std::ranges::sort(times);
  Rows rows;
  for (const auto& [name, percent] : std::initializer_list<std::pair<const char*, size_t>>{
           {"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}}) {
    rows.push_back({name, seconds_text(percentile(times, percent))});
  }
  print_section("Latency of " + std::to_string(times.size()) + " runs", rows);
}

// Each node counts with its median, so that one interruption makes no operator look slow.
void print_profile(const Context& context, const Graph& graph, const std::vector<Tensor>& inputs,
                   int64_t runs) {
  const std::vector<Graph::Node> plan = graph.plan(context);
  std::vector<std::vector<double>> times(plan.size());
  for (int64_t run = 0; run < runs; ++run) {
    const std::vector<double> seconds = graph.profile(context, inputs);
    for (size_t node = 0; node < times.size(); ++node) times[node].push_back(seconds[node]);
  }
  struct Share {
    std::string name;
    int64_t nodes = 0;
    double seconds = 0;
  };
  std::vector<Share> shares;
  double total = 0;
  for (int64_t node = 0; node < std::ssize(times); ++node) {
    const std::string& name = plan[node].op;
    auto share = std::ranges::find(shares, name, &Share::name);
    if (share == shares.end()) share = shares.insert(share, {name});
    std::ranges::sort(times[node]);
    ++share->nodes;
    share->seconds += percentile(times[node], 50);
    total += percentile(times[node], 50);
  }
  std::ranges::sort(shares, std::greater(), &Share::seconds);
  Rows rows;
  for (const auto& [name, nodes, seconds] : shares) {
    rows.push_back({name, std::to_string(nodes) + (nodes == 1 ? " node" : " nodes"),
                    seconds_text(seconds),
                    std::to_string(std::lround(100 * seconds / total)) + "%"});
  }
  print_section("Time by operator, of " + seconds_text(total), rows);
}

}  // namespace

void bench(const Context& context, const Arguments& arguments) {
  const tools::Stopwatch opening;
  const Graph graph = open_model(context, arguments.file, arguments.mapped);
  const double opening_seconds = opening.seconds();
  std::vector<Tensor> inputs = read_inputs(context, graph, arguments.inputs);
  const Rows input_rows = make_up_inputs(context, graph, arguments.batch, inputs);

  const double first_seconds = time_run(context, graph, inputs);
  print_rows({{"device", context.device()},
              {"threads", std::to_string(stw_num_threads())},
              {"opening", seconds_text(opening_seconds)},
              {"first run", seconds_text(first_seconds)}});
  print_section("Inputs", input_rows);

  for (const tools::Stopwatch warming; warming.seconds() < kWarmUpSeconds;)
    time_run(context, graph, inputs);
  std::vector<double> times;
  const tools::Stopwatch timing;
  while (arguments.runs > 0 ? std::ssize(times) < arguments.runs
                            : std::ssize(times) < kMinRuns || timing.seconds() < kLatencySeconds) {
    times.push_back(time_run(context, graph, inputs));
  }
  print_latency(times);
  print_profile(context, graph, inputs, std::min<int64_t>(std::ssize(times), kMaxProfiledRuns));
}

}  // namespace command
