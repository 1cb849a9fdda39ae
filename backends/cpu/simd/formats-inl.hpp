// The ways that a table stores its rows. A format reads a row as *cells*: elements, or the bytes of
// a quantised row. A cell holds one column in each of kPlanes planes. Highway includes this once
// for each target.
#if defined(STREWN_SIMD_FORMATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_FORMATS_INL
#undef STREWN_SIMD_FORMATS_INL
#else
#define STREWN_SIMD_FORMATS_INL
#endif

#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

template <class T>
struct Plain {
  using Real = Compute<T>;
  static constexpr int64_t kPlanes = 1;
  static constexpr int64_t kCellBytes = sizeof(T);
  static constexpr int64_t kTrailerBytes = 0;
  static constexpr int64_t kSpareCells = 0;  // which may be read past a row's last

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const char* cells, int64_t /*plane*/) {
    return load(d, reinterpret_cast<const T*>(cells));
  }

  template <class D, class Out>
  static HWY_INLINE void write(D d, const hn::Vec<D>* planes, Out* out) {
    store(planes[0], d, out);
  }
};

// In place of a plane of a 4-bit row: both its codes, as one number.
constexpr int64_t kWholeBytes = 2;

// It reads the codes. A value is `code * scale + bias`.
template <int64_t kBits>
struct Quantized {
  using Real = float;
  static constexpr int64_t kPlanes = 8 / kBits;
  static constexpr int64_t kCellBytes = 1;
  static constexpr int64_t kTrailerBytes = kBits;
  static constexpr int64_t kSpareCells = kBits == 8 ? kTrailerBytes : 0;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const char* cells, int64_t plane) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, D>(), reinterpret_cast<const uint8_t*>(cells));
    return codes_in(d, hn::PromoteTo(hn::Rebind<int32_t, D>(), bytes), plane);
  }

#if HWY_ARCH_ARM_A64
  // The first or second vector of two. NEON widens in steps, and these share the first.
  static HWY_INLINE hn::Vec128<float> read_of_two(const char* cells, bool second, int64_t plane) {
    const uint16x8_t both = vmovl_u8(vld1_u8(reinterpret_cast<const uint8_t*>(cells)));
    const uint32x4_t bytes = second ? vmovl_high_u16(both) : vmovl_u16(vget_low_u16(both));
    return codes_in(hn::Full128<float>(), hn::Vec128<int32_t>(vreinterpretq_s32_u32(bytes)), plane);
  }
#endif

  // Eight 4-bit codes in the order of their columns. On AVX2 that beats interleaving two planes.
  template <class D>
  static HWY_INLINE hn::Vec<D> read_eight(D d, const char* cells) {
    const hn::RebindToSigned<D> words;
    int32_t word;
    std::memcpy(&word, cells, sizeof word);
    return codes_in(d, hn::Set(words, word) >> hn::ShiftLeft<2>(hn::Iota(words, 0)), 0);
  }

  template <class D, class Bytes>
  static HWY_INLINE hn::Vec<D> codes_in(D d, Bytes bytes, int64_t plane) {
    if (kBits == 4 && plane == 0) bytes = hn::And(bytes, hn::Set(hn::DFromV<Bytes>(), 15));
    if (kBits == 4 && plane == 1) bytes = hn::ShiftRight<4>(bytes);
    return hn::ConvertTo(d, bytes);
  }

  template <class D>
  static HWY_INLINE void write(D d, const hn::Vec<D>* planes, float* out) {
    if constexpr (kPlanes == 2) {
#if HWY_MAX_BYTES == 64
      // Two shuffles, where Highway's interleaving takes six.
      if constexpr (lanes_of(D()) == 16) {
        const hn::RebindToSigned<D> words;
        const auto lane = hn::Iota(words, 0);
        const auto low = hn::ShiftRight<1>(lane) + hn::ShiftLeft<4>(lane & hn::Set(words, 1));
        const auto high = low + hn::Set(words, 8);
        _mm512_storeu_ps(out, _mm512_permutex2var_ps(planes[0].raw, low.raw, planes[1].raw));
        _mm512_storeu_ps(out + 16, _mm512_permutex2var_ps(planes[0].raw, high.raw, planes[1].raw));
        return;
      }
#endif
      hn::StoreInterleaved2(planes[0], planes[1], d, out);
    } else {
      store(planes[0], d, out);
    }
  }

  struct Trailer {
    float scale, bias;
  };

  static HWY_INLINE Trailer trailer(const char* at) {
#if STW_NATIVE_HALVES
    if constexpr (kBits == 4) {
      Half halves[2];
      std::memcpy(halves, at, sizeof halves);
      const auto both = load(hn::CappedTag<float, 2>(), halves);
      return {hn::GetLane(both), hn::GetLane(hn::Broadcast<1>(both))};
    }
#endif
    std::conditional_t<kBits == 8, float, Half> scale, bias;
    std::memcpy(&scale, at, sizeof scale);
    std::memcpy(&bias, at + sizeof scale, sizeof bias);
    return {widen(scale), widen(bias)};
  }
};

// Calls `visit` with the format of rows of that type, or of that many bits unless it is 0.
template <class Visit>
HWY_INLINE auto with_format(stw_dtype dtype, int64_t bits, const Visit& visit) {
  if (bits == 8) return visit(Quantized<8>());
  if (bits == 4) return visit(Quantized<4>());
  return with_floating_type(dtype, [&]<class T>(T) { return visit(Plain<T>()); });
}

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
