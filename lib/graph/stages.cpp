#include "graph/stages.hpp"

#include <mutex>

#include "core/threads.hpp"
#include "graph/frame.hpp"
#include "graph/uses.hpp"

namespace stw::graph {
namespace {

// A fork and join takes 1 µs, and results then have to move between caches.
constexpr double kMinSaving = 3e-6;

using Lists = std::vector<std::vector<int32_t>>;

// For each node, the earlier ones that it must follow. Inputs may share their storage with anything
// outside the run, and a change there outlasts a failure, so it keeps its place among all nodes.
Lists find_dependencies(const Graph& graph) {
  const Uses uses(graph);
  Lists before(graph.nodes.size());
  Lists readers(graph.values.size());  // of each storage, since its last change
  std::vector<int32_t> writers(graph.values.size(), -1);
  int32_t barrier = -1;
  int32_t last_random = -1;
  for (int32_t place = 0; place < std::ssize(graph.nodes); ++place) {
    const Node& node = graph.nodes[place];
    const auto follow = [&](int32_t other) {
      if (other >= 0 && other != place) before[place].push_back(other);
    };
    follow(barrier);
    if (is_random(node)) follow(std::exchange(last_random, place));
    for (const ValueId input : node.inputs) {
      if (input == kAbsent) continue;
      follow(uses.producer(input));
      follow(writers[uses.storage(input)]);
      if (uses.is_changed(input)) readers[uses.storage(input)].push_back(place);
    }
    const ValueId mutated = mutated_value(node);
    if (mutated == kAbsent) continue;
    for (const int32_t reader : std::exchange(readers[uses.storage(mutated)], {})) follow(reader);
    writers[uses.storage(mutated)] = place;
    if (!uses.is_outside(mutated)) continue;
    for (int32_t other = std::exchange(barrier, place) + 1; other < place; ++other) follow(other);
  }
  return before;
}

}  // namespace

// A node carries on the strand that all its latest dependencies lie in, unless one of them has
// another dependent, which could then run beside it.
Stages::Stages(const Graph& graph, const Program& program) : program_(program) {
  const Lists before = find_dependencies(graph);
  std::vector<int32_t> last_dependent(before.size(), -1);
  std::vector<uint8_t> forks(before.size(), false);
  for (int32_t step = 0; step < std::ssize(before); ++step) {
    for (const int32_t other : before[step]) {
      const int32_t previous = std::exchange(last_dependent[other], step);
      if (previous >= 0 && previous != step) forks[other] = true;
    }
  }
  std::vector<Place> places(before.size());
  for (int32_t step = 0; step < std::ssize(before); ++step) {
    Place place = {-1, 0};
    for (const int32_t other : before[step]) {
      if (places[other].stage > place.stage) place = places[other];
    }
    const auto allows = [&](int32_t other) {
      return places[other].stage < place.stage ||
             (places[other].strand == place.strand && !forks[other]);
    };
    if (place.stage < 0 || !std::ranges::all_of(before[step], allows)) {
      if (++place.stage == std::ssize(stages_)) stages_.emplace_back();
      place.strand = static_cast<int32_t>(stages_[place.stage].strands.size());
      stages_[place.stage].strands.emplace_back();
    }
    stages_[place.stage].strands[place.strand].push_back(step);
    places[step] = place;
  }
  for (const Stage& stage : stages_) wide_.push_back(stage.strands.size() > 1);
  plan_releases(places);
}

void Stages::plan_releases(std::span<const Place> places) {
  struct LastUse {
    int32_t step = -1;
    bool shared = false;  // with another strand of that stage
  };
  const std::span<const Program::Step> steps = program_.steps();
  if (steps.empty()) return;
  std::vector<LastUse> last(steps.back().results + steps.back().result_count);
  for (int32_t step = 0; step < std::ssize(steps); ++step) {
    for (Slot i = 0; i < steps[step].result_count; ++i) last[steps[step].results + i].step = step;
    for (const Slot operand : steps[step].operands) {
      LastUse& use = last[operand];
      if (use.step < 0 || places[step].stage < places[use.step].stage) continue;
      use.shared = places[step].stage == places[use.step].stage &&
                   (use.shared || places[step].strand != places[use.step].strand);
      use.step = step;
    }
  }
  last_uses_.resize(steps.size());
  for (const Program::Step& step : steps) {
    for (const Slot slot : step.last_uses) {
      const LastUse& use = last[slot];
      (use.shared ? stages_[places[use.step].stage].last_uses : last_uses_[use.step])
          .push_back(slot);
    }
  }
}

Stages::Choice Stages::worth_sharing(std::span<const double> seconds) const {
  Choice choice;
  for (const Stage& stage : stages_) {
    double all = 0;
    double longest = 0;
    for (const Strand& strand : stage.strands) {
      double own = 0;
      for (const int32_t step : strand) own += seconds[step];
      all += own;
      longest = std::max(longest, own);
    }
    const double shared = std::max(longest, all / static_cast<double>(threads::budget()));
    choice.push_back(all - shared > kMinSaving);
  }
  return choice;
}

void Stages::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
                 const Choice& shared) const {
  Frame frame(program_, context, inputs);
  const auto run_strand = [&](const Strand& strand, Context& own) {
    for (const int32_t step : strand) {
      frame.execute(program_.steps()[step], own);
      frame.release(last_uses_[step]);
    }
  };
  const auto share = [&](const std::vector<Strand>& strands) {
    const Context start = context;
    std::mutex mutex;
    std::exception_ptr failure;
    int64_t first_failed = INT64_MAX;
    auto task = [&](int64_t strand) {
      Context own = start;
      try {
        run_strand(strands[strand], own);
      } catch (const std::exception&) {
        const std::lock_guard guard(mutex);
        if (strand < first_failed) failure = std::current_exception();
        first_failed = std::min(first_failed, strand);
      }
      // Random nodes follow one another, so a stage has them in one strand.
      if (own.seed != start.seed) context.seed = own.seed;
    };
    const auto call = [](void* closure, int64_t strand, int64_t /*worker*/) {
      (*static_cast<decltype(task)*>(closure))(strand);
    };
    threads::run_tasks(std::ssize(strands), std::ssize(strands), call, &task);
    if (failure) std::rethrow_exception(failure);
  };
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (shared[i]) {
      share(stages_[i].strands);
    } else {
      for (const Strand& strand : stages_[i].strands) run_strand(strand, context);
    }
    frame.release(stages_[i].last_uses);
  }
  frame.finish(outputs);
}

}  // namespace stw::graph
