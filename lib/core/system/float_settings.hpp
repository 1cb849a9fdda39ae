// A thread's rounding and denormal modes, which decide the bits of its results.
#pragma once

#if defined(_WIN32) && defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace stw::system {

#if defined(_WIN32) && defined(__x86_64__)

// MinGW's `fesetenv` leaves the vector unit's modes as they were.
using FloatSettings = unsigned;

inline FloatSettings float_settings() { return _mm_getcsr(); }
inline void adopt(FloatSettings settings) { _mm_setcsr(settings); }

#else

using FloatSettings = std::fenv_t;

inline FloatSettings float_settings() {
  FloatSettings settings;
  std::fegetenv(&settings);
  return settings;
}

inline void adopt(const FloatSettings& settings) { std::fesetenv(&settings); }

#endif

}  // namespace stw::system
