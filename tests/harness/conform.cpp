#include "harness/conform.hpp"

#include "harness/captured.hpp"
#include "harness/experiment.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kSmallTrials = 500;
constexpr int64_t kTypesPerWidth = 4;
constexpr int64_t kTrialsPerGraph = 11;  // a prime, so that every type has its turn
constexpr int kMostReports = 3;
constexpr int kSparsestSample = 20;  // leaves some 30 trials of each operator

constexpr std::array kLargeSizes{
    Sizes{.rows = 150'001, .count = 140'003, .width = 1},
    Sizes{.rows = 50'021, .count = 70'001, .width = 2},
    Sizes{.rows = 5, .count = 50'003, .width = 3},
    Sizes{.rows = 20'011, .count = 3'001, .width = 16},
    Sizes{.rows = 2'003, .count = 2'503, .width = 67},
    Sizes{.rows = 151, .count = 203, .width = 1'031},
};

struct Plan {
  stw_dtype dtype;
  Scale scale;
  Sizes sizes;
};

// The first type is the one that matters most, and gets every width and half of the large trials.
std::vector<Plan> plan_trials(std::span<const stw_dtype> types, Draw& draw) {
  const int64_t type_count = std::ssize(types);
  int64_t turn = draw.below(type_count);
  const auto next_other = [&] {
    return types[type_count == 1 ? 0 : 1 + turn++ % (type_count - 1)];
  };
  std::vector<Plan> plans;
  plans.reserve(kSmallTrials);
  for (int64_t i = 0; i < kSmallTrials; ++i)
    plans.push_back({types[i % type_count], Scale::kSmall, {}});
  for (const int64_t width : kWidths) {
    for (int64_t i = 0; i < kTypesPerWidth; ++i) {
      plans.push_back({i == 0 ? types[0] : next_other(), Scale::kWide, {.width = width}});
    }
  }
  bool first_type = draw.one_in(2);
  for (const Sizes& sizes : kLargeSizes) {
    plans.push_back({first_type ? types[0] : next_other(), Scale::kLarge, sizes});
    first_type = !first_type;
  }
  return plans;
}

// A device has no use for threads, so there a second run shows that the bits repeat.
Shape thread_counts(const Context& context, Scale scale, const Implementation& implementation) {
  if (scale != Scale::kLarge) return {2};
  if (context.device() != "cpu") return {1, 2};
  return implementation.target == nullptr && implementation.provider == nullptr ? Shape{1, 2, 3, 8}
                                                                                : Shape{1, 5};
}

Case seeded(Case example) {
  if (!example.seed) return example;
  example.call = [call = example.call, seed = *example.seed](const Operands& operands) {
    operands.context.set_seed(seed);
    return call(operands);
  };
  return example;
}

// Returns the report of what went wrong, or nothing.
std::string run_trial(Trial& trial, const Case& example) {
  const Context context = device_context();
  context.set_index_base(trial.base);
  implementations()[0].select(context);
  std::string stage = "in f64";
  try {
    Experiment experiment(context, example, trial, trial.small());
    for (const Implementation& implementation : implementations()) {
      implementation.select(context);
      std::vector<Bytes> first;
      for (const int64_t threads : thread_counts(context, trial.scale, implementation)) {
        stage = implementation.name() + ", " + std::to_string(threads) + " threads, " +
                experiment.input_strides();
        context.check(stw_set_num_threads(context.get(), threads));
        std::vector<Bytes> bytes = experiment.run();
        if (!first.empty() && bytes != first) throw Mismatch("the bits depend on the thread count");
        first = std::move(bytes);
      }
      experiment.check_bad_index(trial);
    }
    experiment.check_inputs_intact();
  } catch (const std::runtime_error& error) {
    return std::string(error.what()) + "\n" + stage + ", index base " + std::to_string(trial.base) +
           "\n" + describe(example);
  }
  return {};
}

}  // namespace

bool is_sampled(uint64_t seed) {
  const char* one_in = std::getenv("STREWN_TEST_ONE_IN");
  return one_in == nullptr || seed % std::clamp(std::stoi(one_in), 1, kSparsestSample) == 0;
}

void conform(std::span<const stw_dtype> types, const std::function<Case(Trial&)>& draw_case) {
  const CleanProcess clean;
  uint64_t seed = Catch::rngSeed();
  for (const char letter : Catch::getResultCapture().getCurrentTestName())
    seed = seed * 131 + letter;
  Draw seeds(seed);
  int reports = 0;
  int64_t count = 0;
  const std::vector<Plan> plans = plan_trials(types, seeds);
  // Only large trials use threads, so every sample has one.
  const Plan& always = plans[plans.size() - 1 - seed % kLargeSizes.size()];
  for (const Plan& plan : plans) {
    const uint64_t trial_seed = seeds.bits();
    if (&plan != &always && !is_sampled(trial_seed)) continue;
    Trial trial(trial_seed, plan.dtype, plan.scale, plan.sizes);
    const Case example = draw_case(trial);
    std::string report = run_trial(trial, seeded(example));
    if (report.empty() && count++ % kTrialsPerGraph == 0) {
      report = run_trial(trial, seeded(through_graphs(example)));
    }
    INFO(report);
    CHECK(report.empty());
    if (!report.empty() && ++reports == kMostReports) return;
  }
}

}  // namespace strewn::tests
