// An optimizer's step. All that can fail, a bad index or gradient or a lack of memory, comes before
// the first write.

#include "cuda/kernels/groups.hpp"
#include "cuda/kernels/step_checks.hpp"
#include "cuda/kernels/team.hpp"
#include "cuda/kernels/update.hpp"

namespace stw::cuda {
namespace {

// One parameter, with its gradient grouped by row.
struct Plan {
  template <class Visit>
  void with_gradient(const Visit& visit) const {
    with_floating_format(groups.members.table, columns, [&]<class Format>(Format) {
      visit(Gradient<Format>{{groups.members,
                              {1, update->width},
                              STW_REDUCE_SUM,
                              groups.chunks,
                              static_cast<Sum<Format>*>(chunk_totals)},
                             groups.runs});
    });
  }

  const stw_update* update;
  Groups groups;
  int64_t columns;
  void* chunk_totals;
};

std::vector<Term> terms_of(const stw_update& update) {
  if (update.dense)
    return {{.values = Table::contiguous(update.dense, update.parameter.dtype, update.width)}};
  std::vector<Term> terms;
  for (const stw_row_gradient& term :
       std::span(update.terms, static_cast<size_t>(update.term_count))) {
    terms.push_back({term.indices, Table(term.values), term.sources, term.scales, term.winners,
                     term.value_rows});
  }
  return terms;
}

int64_t columns_of(const stw_update& update, std::span<const Term> terms) {
  const Table parameter(update.parameter, update.column_stride);
  const auto state = [&](const void* data) {
    return Table::contiguous(data, compute_type(parameter.dtype), update.width);
  };
  int64_t columns =
      widest_columns(update.width, {parameter, state(update.first), state(update.second)});
  for (const Term& term : terms) columns = widest_columns(columns, {term.values});
  return columns;
}

bool needs_sort(const stw_update& update) {
  return !update.dense && !(update.term_count == 1 && update.terms[0].aligned);
}

std::vector<Plan> plan_updates(Stream& stream, std::span<const stw_update> updates) {
  std::vector<Plan> plans;
  std::vector<TableTerms> unsorted;
  for (const stw_update& update : updates) {
    if (update.rows * update.width == 0) continue;
    std::vector<Term> terms = terms_of(update);
    plans.push_back({&update, Groups::one_each(terms[0].values, update.rows, terms[0].indices.data),
                     columns_of(update, terms)});
    if (needs_sort(update)) unsorted.push_back({std::move(terms), update.rows, update.width});
  }
  const std::vector<Groups> sorted = Groups::sort(stream, unsorted);
  auto next = sorted.begin();
  Batch(stream, plans, [&](Batch& batch, Plan& plan) {
    if (!needs_sort(*plan.update)) return;
    plan.groups = *next++;
    plan.with_gradient([&](auto gradient) {
      merge_long_runs(batch, gradient);
      plan.chunk_totals = gradient.chunk_totals;
    });
  }).run();
  return plans;
}

// The sum of the squares of each row's gradient. With `squares` it goes there, in units of
// 1 / `unit`, at the row's first member. Otherwise it is adjusted, and its mean joins the row's
// accumulator.
template <class Format>
void sum_squares(Batch& batch, const Gradient<Format>& gradient, const stw_update& update,
                 const double* scale, double* squares, double unit = 1) {
  using Real = typename Format::Real;
  const Update<Format> rule(update, scale, nullptr);
  auto* accumulators = static_cast<Real*>(update.second);
  const auto width = static_cast<double>(update.width);
  for_each_row(batch, gradient.runs.length.most, gradient.lanes.count(),
               [=] __device__(const Team& team, int64_t place) {
                 const Run run =
                     place < gradient.runs.length.get() ? gradient.runs[place] : Run{-1};
                 if (run.row < 0) return;
                 const double sum = team.sum(gradient.lanes.count(), [&](int64_t number) {
                   const Lane lane = gradient.lanes[number];
                   Values<Format> values = gradient.total_of(run, lane);
                   if (!squares)
                     values = rule.adjusted(values, rule.parameter(run.row, lane.column));
                   double part = 0;
                   unrolled<Format::kColumns>(
                       [&](int i) { part += (unit * values[i]) * (unit * values[i]); });
                   return part;
                 });
                 if (team.lane != 0) return;
                 if (squares) {
                   squares[run.first] = sum;
                 } else {
                   accumulators[run.row] += static_cast<Real>(sum / width);
                 }
               });
}

// Of all gradients, each multiplied by `unit`.
double* squared_norm(Stream& stream, std::span<const Plan> plans, double unit) {
  int64_t members = 0;
  for (const Plan& plan : plans) members += plan.groups.member_count;
  double* squares = stream.scratch<double>(members);
  set_bytes(stream, squares, 0, members * int64_t{sizeof(double)});
  double* next = squares;
  Batch(stream, plans, [&](Batch& batch, const Plan& plan) {
    plan.with_gradient([&](const auto& gradient) {
      sum_squares(batch, gradient, *plan.update, nullptr, next, unit);
    });
    next += plan.groups.member_count;
  }).run();
  double* total = stream.scratch<double>(1);
  run(stream, stw_sum_args{STW_F64, 1, members, 1, 1, squares, total});
  return total;
}

// The factor that brings the norm of all gradients down to `clip_norm`.
const double* clipping_scale(Stream& stream, std::span<const Plan> plans, double clip_norm) {
  const bool any_f64 = std::ranges::any_of(
      plans, [](const Plan& plan) { return plan.update->parameter.dtype == STW_F64; });
  const double* huge = any_f64 ? squared_norm(stream, plans, kHugeNormUnit) : nullptr;
  double* scale = squared_norm(stream, plans, 1);
  for_each(stream, 1, [=] __device__(int64_t) {
    const double ratio = huge && std::isinf(*scale) ? clip_norm / std::sqrt(*huge) * kHugeNormUnit
                                                    : clip_norm / (std::sqrt(*scale) + 1e-6);
    *scale = ratio > 1 ? 1 : ratio;
  });
  return scale;
}

struct Counter {
  int64_t* steps;
  double beta1, beta2;
};

// Advances the counters, many to a launch, and works out Adam's corrections once for all threads.
void count_steps(Stream& stream, std::span<const stw_update> updates, Corrections* corrections) {
  constexpr size_t kAtOnce = 32;
  for (size_t first = 0; first < updates.size(); first += kAtOnce) {
    std::array<Counter, kAtOnce> counters = {};
    int64_t count = 0;
    for (size_t i = 0; i < kAtOnce && first + i < updates.size(); ++i) {
      const stw_update& update = updates[first + i];
      if (!update.steps) continue;
      counters[i] = {update.steps, update.options.beta1, update.options.beta2};
      count = static_cast<int64_t>(i) + 1;
    }
    for_each(stream, count, [=, out = corrections + first] __device__(int64_t i) {
      const Counter& counter = counters[static_cast<size_t>(i)];
      if (counter.steps) out[i] = correct(counter.beta1, counter.beta2, ++*counter.steps);
    });
  }
}

void count_row_steps(Batch& batch, const RunList& runs, int64_t* row_steps) {
  for_each_listed(batch, runs.length, 1, [=] __device__(int64_t number) {
    const int64_t row = runs[number].row;
    if (row >= 0) ++row_steps[row];
  });
}

template <class Format>
void update_rows(Batch& batch, const Gradient<Format>& gradient, const stw_update& update,
                 const double* scale, const Corrections* corrections) {
  if (update.options.algorithm == STW_ROWWISE_ADAGRAD)
    sum_squares(batch, gradient, update, scale, nullptr);
  if (update.row_steps) count_row_steps(batch, gradient.runs, update.row_steps);
  const Update<Format> rule(update, scale, corrections);
  for_each_listed<Gradient<Format>::kLean>(
      batch, gradient.runs.length, gradient.lanes.count(), [=] __device__(int64_t item) {
        const auto [number, lane] = gradient.lanes.split(item);
        const Run run = gradient.runs[number];
        if (run.row < 0) return;
        rule.prefetch(run.row, lane.column);
        rule.apply(run.row, lane.column, gradient.total_of(run, lane));
      });
}

}  // namespace

void run(Stream& stream, const stw_step_args& args) {
  const std::span updates(args.updates, static_cast<size_t>(args.count));
  const std::vector<Plan> plans = plan_updates(stream, updates);
  const double* scale =
      args.clip_norm > 0 ? clipping_scale(stream, plans, args.clip_norm) : nullptr;
  const int* doubt = find_doubt(stream, args);
  Batch(stream, plans, [&](Batch& batch, const Plan& plan) {
    plan.with_gradient([&](const auto& gradient) {
      check_gradient(batch, gradient, *plan.update, doubt, scale, args.base);
    });
  }).run();
  if (args.check_only) return;

  Corrections* corrections = stream.scratch<Corrections>(args.count);
  count_steps(stream, updates, corrections);
  Batch(stream, plans, [&](Batch& batch, const Plan& plan) {
    plan.with_gradient([&](const auto& gradient) {
      update_rows(batch, gradient, *plan.update, scale, corrections + (plan.update - args.updates));
    });
  }).run();
}

}  // namespace stw::cuda
