// Conversions to and from 16-bit floats and quantised codes.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/conversions.cpp"
#include <hwy/foreach_target.h>

#include "contract/rounding.hpp"
#include "cpu/simd/conversions.hpp"
#include "cpu/simd/cover-inl.hpp"
#include "cpu/simd/formats-inl.hpp"
#include "cpu/simd/pipeline-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class From, class To>
void convert_floats(const From* from, To* to, int64_t count) {
  for_each_vector<float>(
      count, [&](auto d, int64_t i) STW_INLINE { store(load(d, from + i), d, to + i); });
}

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  if (dtype == STW_F16) return convert_floats(static_cast<const Half*>(from), to, count);
  convert_floats(static_cast<const Bfloat*>(from), to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  if (dtype == STW_F16) return convert_floats(from, static_cast<Half*>(to), count);
  convert_floats(from, static_cast<Bfloat*>(to), count);
}

// Both are NaN if a value is not finite, and 0 if there is none.
struct Dim {
  float low, high;
};

HWY_INLINE Dim dim_of(const float* values, int64_t count) {
  if (count == 0) return {0, 0};
  const hn::ScalableTag<float> d;
  auto low = hn::Set(d, values[0]);
  auto high = low;
  auto flaws = hn::Zero(d);  // NaN from the first value that is not finite
  const auto take = [&](auto value) STW_INLINE {
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    flaws = hn::Or(flaws, value - value);
  };
  int64_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>) take(load(d, values + i));
  if (i < count) take(load_first(d, values + i, count - i, values[0]));
  if (!hn::AllTrue(d, flaws == hn::Zero(d))) return {NAN, NAN};
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

// codes[i] = (values[i] - bias) * factor, rounded to even and clamped to [0, most].
HWY_INLINE void encode_values(const float* values, int64_t count, float bias, float factor,
                              float most, uint8_t* codes) {
  for_each_vector<float>(count, [&]<class D>(D d, int64_t i) STW_INLINE {
    const auto scaled = hn::Mul(hn::Sub(load(d, values + i), hn::Set(d, bias)), hn::Set(d, factor));
    const auto clamped = hn::Min(hn::Max(scaled, hn::Zero(d)), hn::Set(d, most));
    // Adding 2^23 rounds to even, and leaves the code in the lowest byte.
    const auto sum = hn::BitCast(hn::Rebind<uint32_t, D>(), hn::Add(clamped, hn::Set(d, 0x1p23F)));
    const hn::Rebind<uint8_t, D> bytes;
    hn::StoreU(hn::TruncateTo(bytes, sum), bytes, codes + i);
  });
}

// Both follow PyTorch's arithmetic step by step, so that the bytes are the same. They return false
// for a row that cannot be packed.
HWY_INLINE bool pack_8_bits(const float* row, int64_t width, Dim dim, uint8_t* out) {
  const float range = dim.high - dim.low;
  if (!std::isfinite(range)) return false;
  encode_values(row, width, dim.low, 255 / (range + 1e-8F), 255, out);
  const float trailer[] = {range / 255, dim.low};
  std::memcpy(out + width, trailer, sizeof trailer);
  return true;
}

HWY_INLINE bool pack_4_bits(const float* row, int64_t width, Dim dim, uint8_t* out) {
  // Unlike `round_to_half`, a vector of one lane converts in hardware where the CPU can.
  const hn::CappedTag<float, 1> one;
  const auto round_into = [&](Half& half, float value) STW_INLINE {
    store(hn::Set(one, value), one, &half);
    return hn::GetLane(load(one, &half));
  };
  Half trailer[2];
  const float bias = round_into(trailer[1], dim.low);
  float scale = round_into(trailer[0], (dim.high - bias) / 15);
  if (!std::isfinite(bias) || !std::isfinite(scale)) return false;
  if (scale == 0) scale = round_into(trailer[0], 1);
  constexpr int64_t kAtOnce = 64;
  for (int64_t first = 0; first < width; first += kAtOnce) {
    uint8_t codes[kAtOnce] = {};
    const int64_t count = std::min(kAtOnce, width - first);
    encode_values(row + first, count, bias, 1 / scale, 15, codes);
    for (int64_t i = 0; i < (count + 1) / 2; ++i) {
      out[first / 2 + i] = static_cast<uint8_t>(codes[2 * i] | codes[2 * i + 1] << 4);
    }
  }
  std::memcpy(out + quantized_code_bytes(4, width), trailer, sizeof trailer);
  return true;
}

// The sizes of several rows come first, so that no row waits for its own.
int64_t encode(const Encoding& given) {
  constexpr int64_t kAtOnce = 8;
  const Encoding job = given;
  const auto row = [&](int64_t i) { return reinterpret_cast<const float*>(job.from.row(i)); };
  for (int64_t first = 0; first < job.count; first += kAtOnce) {
    const int64_t last = std::min(first + kAtOnce, job.count);
    Dim dims[kAtOnce];
    for (int64_t i = first; i < last; ++i) dims[i - first] = dim_of(row(i), job.width);
    for (int64_t i = first; i < last; ++i) {
      auto* out = reinterpret_cast<uint8_t*>(job.out.row(i));
      if (job.bits == 8 ? !pack_8_bits(row(i), job.width, dims[i - first], out)
                        : !pack_4_bits(row(i), job.width, dims[i - first], out)) {
        return i;
      }
    }
  }
  return job.count;
}

// `d` fits the whole bytes of a row, if there are any.
template <class Format, class D>
HWY_NOINLINE bool decode_fitted(const Decoding job, D d) {
  constexpr int64_t kPlanes = Format::kPlanes;
  const int64_t cells = job.width / kPlanes, code_bytes = divide_up(job.width, kPlanes);
  const int64_t row_bytes = code_bytes + Format::kTrailerBytes;
  const int64_t rest = cells % lanes_of(d);
  const RowPrefetcher fetch(job.from, std::min(row_bytes, kLongestPrefetch));
  const auto decode_row = [&](int64_t i) STW_INLINE {
    if (static_cast<uint64_t>(job.rows[i]) >= job.limit) return false;
    const char* codes = job.from.row(job.rows[i]);
    auto* out = reinterpret_cast<float*>(job.out.row(i));
    const auto trailer = Format::trailer(codes + code_bytes);
    const auto scaled = [&](auto tag, auto code) STW_INLINE {
      return hn::MulAdd(code, hn::Set(tag, trailer.scale), hn::Set(tag, trailer.bias));
    };
    const auto value = [&](auto tag, int64_t cell, int64_t plane) STW_INLINE {
      return scaled(tag, Format::read(tag, codes + cell, plane));
    };
    const auto write = [&](auto tag, int64_t cell) STW_INLINE {
      if constexpr (kPlanes == 2 && kLanes<float> == 8 && lanes_of(decltype(tag)()) >= 4) {
        const hn::ScalableTag<float> full;
        for (int64_t at = cell; at < cell + lanes_of(tag); at += 4)
          store(scaled(full, Format::read_eight(full, codes + at)), full, out + at * kPlanes);
      } else {
        const hn::Vec<decltype(tag)> planes[] = {value(tag, cell, 0), value(tag, cell, 1)};
        Format::write(tag, planes, out + cell * kPlanes);
      }
    };
    const auto write_last = [&](auto tag) STW_INLINE { write(tag, cells - lanes_of(tag)); };
    if constexpr (lanes_of(D()) == kLanes<float>) {
      if (HWY_UNLIKELY(job.out_is_far))
        prefetch(reinterpret_cast<char*>(out) + kInOrderAhead, 4 * job.width);
      int64_t cell = 0;
      for (; cell + 2 * lanes_of(d) <= cells; cell += 2 * lanes_of(d)) {
        write(d, cell);
        write(d, cell + lanes_of(d));
      }
      if (cell + lanes_of(d) <= cells) write(d, cell);
      if (rest > 0) with_tail_vector<float>(rest, write_last);
    } else {
      if (cells > 0) write(d, 0);
      if (rest > 0) write_last(d);
    }
    if (kPlanes > 1 && cells < code_bytes)
      out[job.width - 1] = hn::GetLane(value(hn::CappedTag<float, 1>(), cells, 0));
    return true;
  };
  const auto fetch_row = [&](int64_t i) STW_INLINE { fetch(job.rows[i]); };
  const bool is_near = job.table_bytes <= kSecondLevelBytes;
  return pipeline(job.count, is_near ? 0 : rows_ahead(2 * row_bytes, job.table_bytes), fetch_row,
                  decode_row) == job.count;
}

bool decode(const Decoding& job) {
  bool took_all = false;
  with_fitting_vector<float>(std::max<int64_t>(job.width * job.bits / 8, 1),
                             [&](auto d) STW_INLINE {
                               took_all = job.bits == 8 ? decode_fitted<Quantized<8>>(job, d)
                                                        : decode_fitted<Quantized<4>>(job, d);
                             });
  return took_all;
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void widen_halves(const void* from, stw_dtype dtype, float* to, int64_t count) {
  STW_DISPATCH(widen_halves)(from, dtype, to, count);
}

void round_to_halves(const float* from, void* to, stw_dtype dtype, int64_t count) {
  STW_DISPATCH(round_to_halves)(from, to, dtype, count);
}

int64_t encode(const Encoding& job) { return STW_DISPATCH(encode)(job); }
bool decode(const Decoding& job) { return STW_DISPATCH(decode)(job); }

}  // namespace stw::cpu::simd
#endif
