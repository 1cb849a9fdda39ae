// Integer sums along the quantised rows of a search's tile, which are read where they lie. Highway
// includes this once for each target.
#if defined(STREWN_SIMD_SEARCH_CODES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_SEARCH_CODES_INL
#undef STREWN_SIMD_SEARCH_CODES_INL
#else
#define STREWN_SIMD_SEARCH_CODES_INL
#endif

#include "cpu/simd/byte_dots-inl.hpp"
#include "cpu/simd/search_lanes-inl.hpp"

#if STW_HAS_BYTE_DOTS
HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// A *centred* code is less this, which makes it a signed byte.
constexpr int32_t middle_code(int64_t bits) { return bits == 8 ? 128 : 8; }

// The codes of a vector of a row's bytes, one to a byte. At 4 bits part 0 has the even columns, and
// part 1 the odd.
template <int64_t kBits, bool kCentred>
HWY_INLINE Words codes_of(Words bytes, int64_t part) {
  const hn::ScalableTag<int32_t> d;
  const hn::ScalableTag<uint8_t> each;
  if constexpr (kBits == 4) {
    bytes = hn::And(part == 0 ? bytes : hn::ShiftRight<4>(bytes), hn::Set(d, 0x0f0f0f0f));
  }
  const auto middle = hn::Set(each, kCentred ? middle_code(kBits) : 0);
  return hn::BitCast(d, hn::Sub(hn::BitCast(each, bytes), middle));
}

template <class Dots, int64_t kBits>
class CodeRows {
  static constexpr hn::ScalableTag<int32_t> d{};
  static constexpr hn::ScalableTag<uint8_t> bytes{};
  static constexpr int64_t kParts = 8 / kBits;

 public:
  // Each row's dot product with a query's factors. The codes are centred if `Dots` needs that.
  static HWY_NOINLINE void multiply(const Screening& job, const int32_t* factors, int32_t* dots) {
    const int64_t ahead = job.ahead;
    for (int64_t first = 0; first < kTileRows; first += kScoredAtOnce) {
      const char* const* rows = job.rows + first;
      Words totals[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      for (int64_t byte = 0; byte * kParts < job.format.width; byte += kLanes<uint8_t>) {
        STW_UNROLL
        for (int64_t part = 0; part < kParts; ++part) {
          const Words wanted = factors_at(factors + byte * kParts / 4, part);
          STW_UNROLL
          for (int64_t i = 0; i < kScoredAtOnce; ++i) {
            if (part == 0) __builtin_prefetch(Table{rows[i] + byte, 1}.row(ahead));
            const Words codes = codes_of<kBits, Dots::kSignedCodes>(read(rows[i] + byte), part);
            totals[i] = Dots::add(totals[i], codes, wanted);
          }
        }
      }
      store_sums(d, totals, dots + first);
    }
  }

  // Each row's sums of its centred codes and of their squares.
  static HWY_NOINLINE void add_up(const Screening& job, int32_t* sums, int32_t* squares) {
    const Words ones = hn::Set(d, 0x01010101);
    for (int64_t first = 0; first < kTileRows; first += kScoredAtOnce) {
      const char* const* rows = job.rows + first;
      Words totals[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      Words lengths[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      for (int64_t part = 0; part < kParts; ++part) {
        const int64_t count = (job.format.width + kParts - 1 - part) / kParts;
        for (int64_t byte = 0; byte < count; byte += kLanes<uint8_t>) {
          const auto left = static_cast<size_t>(std::min(count - byte, kLanes<uint8_t>));
          const Words valid = hn::BitCast(d, hn::VecFromMask(bytes, hn::FirstN(bytes, left)));
          STW_UNROLL
          for (int64_t i = 0; i < kScoredAtOnce; ++i) {
            const Words codes = hn::And(codes_of<kBits, true>(read(rows[i] + byte), part), valid);
            totals[i] = Dots::add(totals[i], ones, codes);
            lengths[i] = Dots::add_squares(lengths[i], codes);
          }
        }
      }
      store_sums(d, totals, sums + first);
      store_sums(d, lengths, squares + first);
    }
  }

 private:
  static HWY_INLINE Words read(const char* from) {
    return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
  }

  static HWY_INLINE Words factors_at(const int32_t* factors, int64_t part) {
    const Words low = hn::LoadU(d, factors);
    if constexpr (kBits == 8) return low;
    const Words high = hn::LoadU(d, factors + kLanes<int32_t>);
    return part == 0 ? hn::ConcatEven(d, high, low) : hn::ConcatOdd(d, high, low);
  }
};

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
