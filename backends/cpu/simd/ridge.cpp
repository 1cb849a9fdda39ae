#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/ridge.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/ridge.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Members ahead whose rows are prefetched, which covers a miss at some nanoseconds a member.
constexpr int64_t kMembersAhead = 12;

// `kWidth` is the job's width, so that the vectors stay in registers, or 0 for any.
template <int64_t kWidth>
void solve_rows(const Ridge job, RidgeTotals& totals) {
  const hn::CappedTag<float, kRidgeWidthStep> d;
  using V = hn::Vec<decltype(d)>;
  constexpr int64_t kStep = lanes_of(decltype(d)());
  constexpr int64_t kMaxVectors = (kWidth ? kWidth : kMaxRidgeWidth) / kStep;
  const int64_t width = kWidth ? kWidth : job.width;
  const auto each = [&](const auto& use) STW_INLINE {
    for (int64_t v = 0; v < width / kStep; ++v) use(v);
  };
  const auto at = [&](const float* values, int64_t v)
                      STW_INLINE { return hn::LoadU(d, values + v * kStep); };
  // In every lane.
  const auto total = [&](const auto& term) STW_INLINE {
    V sum = term(0);
    for (int64_t v = 1; v < width / kStep; ++v) sum = hn::Add(sum, term(v));
    return hn::SumOfLanes(d, sum);
  };

  V x[kMaxVectors], penalty[kMaxVectors], inverse[kMaxVectors], residual[kMaxVectors],
      direction[kMaxVectors], product[kMaxVectors];
  const auto penalized = [&]() STW_INLINE {
    return total([&](int64_t v) STW_INLINE { return hn::Mul(penalty[v], hn::Mul(x[v], x[v])); });
  };
  const auto scaled_residual = [&](int64_t v)
                                   STW_INLINE { return hn::Mul(residual[v], inverse[v]); };
  const auto residual_norm = [&]() STW_INLINE {
    return total([&](int64_t v) STW_INLINE { return hn::Mul(residual[v], scaled_residual(v)); });
  };
  // It keeps a row that is already solved from dividing 0 by 0.
  const V tiny = hn::Set(d, 1e-20F);
  const int64_t last_member = job.offsets[job.rows] - 1;

  for (int64_t row = 0; row < job.rows; ++row) {
    const int64_t first = job.offsets[row], last = job.offsets[row + 1];
    if (first == last) continue;
    float* solution = job.solutions + row * width;
    each([&](int64_t v) STW_INLINE {
      x[v] = at(solution, v);
      residual[v] = inverse[v] = hn::Zero(d);
    });
    V mass = hn::Zero(d), objective = hn::Zero(d);
    for (int64_t member = first; member < last; ++member) {
      const float* ahead =
          job.table + job.ids[std::min(member + kMembersAhead, last_member)] * width;
      for (int64_t column = 0; column < width; column += kRidgeWidthStep)
        __builtin_prefetch(ahead + column);
      const float* y = job.table + job.ids[member] * width;
      const V weight = hn::Set(d, job.weights[member]);
      const V guess = total([&](int64_t v) STW_INLINE { return hn::Mul(x[v], at(y, v)); });
      const V error = hn::Sub(hn::Set(d, job.targets[member]), guess);
      each([&](int64_t v) STW_INLINE {
        const V weighted = hn::Mul(weight, at(y, v));
        residual[v] = hn::MulAdd(error, weighted, residual[v]);
        inverse[v] = hn::MulAdd(at(y, v), weighted, inverse[v]);
      });
      objective = hn::MulAdd(hn::Mul(weight, error), error, objective);
      mass = hn::Add(mass, weight);
    }
    each([&](int64_t v) STW_INLINE {
      penalty[v] = hn::MulAdd(mass, at(job.penalty_by_mass, v), at(job.penalty, v));
      const auto is_fixed = hn::Eq(hn::Iota(d, static_cast<float>(v * kStep)),
                                   hn::Set(d, static_cast<float>(job.fixed)));
      inverse[v] =
          hn::IfThenZeroElse(is_fixed, hn::Div(hn::Set(d, 1.0F), hn::Add(inverse[v], penalty[v])));
      residual[v] = hn::NegMulAdd(penalty[v], x[v], residual[v]);
      direction[v] = scaled_residual(v);
    });
    objective = hn::Add(objective, penalized());

    V norm = residual_norm();
    for (int64_t step = 0; step < job.steps; ++step) {
      each([&](int64_t v) STW_INLINE { product[v] = hn::Mul(penalty[v], direction[v]); });
      for (int64_t member = first; member < last; ++member) {
        const float* y = job.table + job.ids[member] * width;
        const V along =
            hn::Mul(hn::Set(d, job.weights[member]),
                    total([&](int64_t v) STW_INLINE { return hn::Mul(direction[v], at(y, v)); }));
        each([&](int64_t v) STW_INLINE { product[v] = hn::MulAdd(along, at(y, v), product[v]); });
      }
      const V curvature =
          total([&](int64_t v) STW_INLINE { return hn::Mul(direction[v], product[v]); });
      const V length = hn::Div(norm, hn::Add(curvature, tiny));
      objective = hn::NegMulAdd(length, norm, objective);
      each([&](int64_t v) STW_INLINE {
        x[v] = hn::MulAdd(length, direction[v], x[v]);
        residual[v] = hn::NegMulAdd(length, product[v], residual[v]);
      });
      if (step + 1 == job.steps) break;
      const V before = std::exchange(norm, residual_norm());
      const V kept = hn::Div(norm, hn::Add(before, tiny));
      each([&](int64_t v)
               STW_INLINE { direction[v] = hn::MulAdd(kept, direction[v], scaled_residual(v)); });
    }

    totals.squared_error += hn::GetLane(hn::Sub(objective, penalized()));
    ++totals.rows;
    each([&](int64_t v) STW_INLINE {
      const auto add = [&](float* plain, float* by_mass, V value) STW_INLINE {
        hn::StoreU(hn::Add(value, at(plain, v)), d, plain + v * kStep);
        hn::StoreU(hn::MulAdd(mass, value, at(by_mass, v)), d, by_mass + v * kStep);
      };
      add(totals.square, totals.square_by_mass, hn::Mul(x[v], x[v]));
      add(totals.inverse_precision, totals.inverse_precision_by_mass, inverse[v]);
      hn::StoreU(x[v], d, solution + v * kStep);
    });
  }
}

void solve_ridge(const Ridge& job, RidgeTotals& totals) {
  if constexpr (kLanes<float> >= 8) {
    if (job.width == kRidgeWidthStep) return solve_rows<kRidgeWidthStep>(job, totals);
    if (job.width == 2 * kRidgeWidthStep) return solve_rows<2 * kRidgeWidthStep>(job, totals);
  }
  solve_rows<0>(job, totals);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void stw::cpu::simd::solve_ridge(const Ridge& job, RidgeTotals& totals) {
  STW_DISPATCH(solve_ridge)(job, totals);
}
#endif
