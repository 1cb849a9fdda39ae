// Sums of f32 terms that arrive in any order, and still have the same bits on every run.
//
// One launch notes each sum's largest exponent. A second adds the same terms as 64-bit integers, in
// a unit that follows from that exponent. Neither a maximum nor an integer sum depends on the
// order, and the unit lies far below the last bit of the sum's own largest term.
#pragma once

#include <cmath>

#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

class FixedPointSums {
 public:
  // Until the results replace them, `out` holds the exponents.
  FixedPointSums(Stream& stream, float* out, int64_t count, int64_t most_terms)
      : peaks_(reinterpret_cast<unsigned*>(out)),
        totals_(stream.scratch<Total>(count)),
        guard_bits_(63 - kDigits -
                    static_cast<int>(std::bit_width(static_cast<uint64_t>(most_terms)))) {
    set_bytes(stream, peaks_, 0, count * int64_t{sizeof *peaks_});
    set_bytes(stream, totals_, 0, count * int64_t{sizeof *totals_});
  }

  __device__ void note(int64_t sum, float term) const { atomicMax(peaks_ + sum, exponent(term)); }

  __device__ void add(int64_t sum, float term) const {
    const unsigned peak = peaks_[sum];
    const Total units = peak == kNotFinite ? infinities(term) : in_units(term, peak);
    if (units != 0) atomicAdd(totals_ + sum, units);
  }

  // Says whether the sum had a term. One that had none is 0 already.
  __device__ bool finish(int64_t sum) const {
    const unsigned peak = peaks_[sum];
    if (peak != 0) peaks_[sum] = std::bit_cast<unsigned>(value(totals_[sum], peak));
    return peak != 0;
  }

 private:
  using Total = unsigned long long;
  using Limits = std::numeric_limits<float>;
  static constexpr int kDigits = Limits::digits;
  static constexpr int kBias = Limits::max_exponent - 1;
  static constexpr unsigned kNotFinite = 0xff;
  static constexpr Total kMinusInfinity = Total{1} << 32;

  // Biased, and 1 for zero and the subnormal numbers, whose unit is that of the least normal ones.
  __device__ static unsigned exponent(float term) {
    return std::max(std::bit_cast<unsigned>(term) >> (kDigits - 1) & kNotFinite, 1U);
  }

  __device__ Total in_units(float term, unsigned peak) const {
    const unsigned own = exponent(term);
    const Total digits = std::bit_cast<unsigned>(std::abs(term)) - ((own - 1) << (kDigits - 1));
    const Total magnitude = digits << guard_bits_ >> std::min(peak - own, 63U);
    return term < 0 ? -magnitude : magnitude;
  }

  // A sum that is not finite counts the infinities of each sign instead, and a NaN as both.
  __device__ static Total infinities(float term) {
    return (term <= Limits::max() ? 0 : 1) + (term >= Limits::lowest() ? 0 : kMinusInfinity);
  }

  __device__ float value(Total total, unsigned peak) const {
    if (peak == kNotFinite) {
      return (total % kMinusInfinity != 0 ? Limits::infinity() : 0) -
             (total / kMinusInfinity != 0 ? Limits::infinity() : 0);
    }
    return std::ldexp(static_cast<float>(static_cast<int64_t>(total)),
                      static_cast<int>(peak) - kBias - (kDigits - 1) - guard_bits_);
  }

  unsigned* peaks_;
  Total* totals_;
  int guard_bits_;
};

}  // namespace stw::cuda
